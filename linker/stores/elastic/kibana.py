"""Imports the saved objects into Kibana, which takes the same credentials as its cluster."""

import urllib3

import es_mappings
from dolencia_core.errors import InputError, StoreUnavailableError
from linker.stores.elastic.settings import Settings

_TIMEOUT = urllib3.Timeout(connect=10, read=120)


def import_objects(location: str) -> str:
    """Add the objects to the Kibana at ``location``, or replace them there. Returns the dashboard's address."""
    settings = Settings.read(location)
    url = settings.urls[0]
    try:
        with urllib3.PoolManager(ca_certs=settings.ca_file, timeout=_TIMEOUT, retries=False) as pool:
            reply = pool.request(
                "POST",
                f"{url}/api/saved_objects/_import?overwrite=true",
                headers={"kbn-xsrf": "true", **settings.headers},
                fields={"file": ("dolencia.ndjson", es_mappings.kibana_objects(settings.prefix), "application/ndjson")},
            )
    except urllib3.exceptions.HTTPError as error:
        raise StoreUnavailableError(
            f"Kibana at {url} cannot answer ({type(error).__name__}). Check that it is running, and for TLS that "
            "DOLENCIA_ES_CA_FILE names its certificate authority."
        ) from None
    if reply.status in (401, 403):
        raise InputError(
            "Kibana did not accept the credentials. Set DOLENCIA_ES_API_KEY, or DOLENCIA_ES_USER and "
            "DOLENCIA_ES_PASSWORD, for a user who may manage saved objects."
        )
    if reply.status != 200 or "json" not in reply.headers.get("content-type", ""):
        raise InputError(
            f"{url} did not take the import (HTTP {reply.status}). Check that this is Kibana's URL, not "
            "Elasticsearch's, and that it has finished starting."
        )
    if not (result := reply.json()).get("success"):
        failed = ", ".join(f"{item['id']} ({item['error']['type']})" for item in result.get("errors", []))
        raise InputError(f"Kibana refused these objects: {failed}. Check that it is version 8.19 or later.")
    return f"{url}/app/dashboards#/view/{settings.prefix}-dashboard"
