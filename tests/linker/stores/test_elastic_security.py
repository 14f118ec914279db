"""Credentials and TLS, and that neither a secret nor a mention reaches an error or a log."""

import logging
import os
import subprocess
import sys
import traceback
from pathlib import Path
from urllib.parse import quote

import pytest

import es_mappings
from dolencia_core.errors import DolenciaError, InputError, ReleaseError, StoreUnavailableError
from linker.stores.elastic import ElasticStore
from linker.stores.elastic.settings import Settings

DOCKER = Path(__file__).parents[3] / "docker"
SECRET = "hunter2,@:/ñ#"


@pytest.fixture
def url(elastic_url, elastic_server):
    if not elastic_server.password:
        pytest.skip("The server in TEST_ELASTICSEARCH_URL has no security")
    return elastic_url


def with_credentials(url, user, password):
    return url.replace("://", f"://{user}:{quote(password, safe='')}@")


def failure(caplog, kind, action):
    """All that an error shows: its traceback and the most detailed log."""
    with caplog.at_level(logging.DEBUG), pytest.raises(kind) as raised:
        action()
    return "".join(traceback.format_exception(raised.value)) + caplog.text


def test_an_api_key_reads_and_may_not_write(url, elastic_client, load_tiny, best_code, monkeypatch):
    load_tiny(ElasticStore(url), "one")
    indices = [{"names": [f"{os.environ['DOLENCIA_ES_PREFIX']}-*"], "privileges": ["read", "view_index_metadata"]}]
    key = elastic_client.security.create_api_key(name="reader", role_descriptors={"reader": {"indices": indices}})
    monkeypatch.setenv("DOLENCIA_ES_API_KEY", key["encoded"])
    monkeypatch.delenv("DOLENCIA_ES_PASSWORD")
    store = ElasticStore(url)
    assert best_code(store.open(store.active()), "asma") == "one-0"
    with pytest.raises(StoreUnavailableError, match="A loader also needs manage and write"):
        store.activate("one")


def test_the_compose_files_users_can_do_their_jobs_and_no_more(url, tiny_encoder, best_code, monkeypatch):
    passwords = dict.fromkeys(("KIBANA_PASSWORD", "LOADER_PASSWORD", "SERVICE_PASSWORD"), SECRET)
    variables = os.environ | passwords | {"DOLENCIA_STORE": url}
    subprocess.run([sys.executable, DOCKER / "create_users.py"], env=variables, check=True)
    monkeypatch.setenv("DOLENCIA_ES_USER", "dolencia_loader")
    monkeypatch.setenv("DOLENCIA_ES_PASSWORD", SECRET)
    loader = ElasticStore(url)
    loader.publish(Path(tiny_encoder).parent)
    loader.activate("saved")

    service = ElasticStore(with_credentials(url, "dolencia_service", SECRET))
    release = service.open(service.active())
    assert release.concepts[best_code(release, "asma")].display == "asma"
    with pytest.raises(StoreUnavailableError, match="may not"):
        service.activate("saved")


def test_a_wrong_password_is_named_and_not_shown(url, caplog):
    store = ElasticStore(with_credentials(url, "elastic", SECRET))
    shown = failure(caplog, StoreUnavailableError, store.active)
    assert "did not accept the credentials" in shown
    assert "hunter2" not in shown
    assert Settings.read(with_credentials(url, "elastic", SECRET)).authorization[6:] not in shown


def test_an_unknown_certificate_is_refused(url, monkeypatch):
    monkeypatch.delenv("DOLENCIA_ES_CA_FILE")
    with pytest.raises(StoreUnavailableError, match=r"TLS failed.*DOLENCIA_ES_CA_FILE"):
        ElasticStore(url).active()


def test_an_error_that_echoes_the_query_is_not_passed_on(elastic_url, elastic_client, load_tiny, caplog):
    load_tiny(store := ElasticStore(elastic_url), "one")
    retrieve, terms = store.open("one").retriever.retrieve, ["marcador"]
    [index] = elastic_client.indices.get(index=f"{os.environ['DOLENCIA_ES_PREFIX']}-concepts")
    body = es_mappings.concepts_definition(32)
    body["mappings"]["properties"]["spanish"] = {"type": "long"}  # The server's reason then quotes the phrase.
    elastic_client.indices.delete(index=index)
    elastic_client.indices.create(index=index, **body)
    shown = failure(caplog, ReleaseError, lambda: retrieve(terms))
    assert "refused a request" in shown
    assert "marcador" not in shown


@pytest.mark.parametrize(
    "template",
    [
        "http://elastic:hunter2@127.0.0.1:{}",
        "http://elastic:hunter2,x@127.0.0.1:{}",
        "http://elastic:hunter2/x@127.0.0.1:{}",
        "http://localhost:{}/hunter2@127.0.0.1",
        "http://elastic:hunter2#x@127.0.0.1:{}",
        "http://elastic:hunter2[@127.0.0.1:{}",
        "http://127.0.0.1:{}/?key=hunter2",
    ],
)
def test_no_error_shows_a_urls_password(template, unused_port, caplog):
    location = template.format(unused_port())
    shown = failure(caplog, DolenciaError, lambda: ElasticStore(location).active())
    assert "hunter2" not in shown


def test_urls_are_read_without_their_credentials():
    settings = Settings.read("https://ana:a%40b@127.0.0.1:9201/es/, https://[::1],https://127.0.0.1:9201/es")
    assert settings.urls == ("https://127.0.0.1:9201/es", "https://[::1]:443")
    assert settings.authorization == "Basic YW5hOmFAYg=="
    assert "YW5h" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("API_KEY", "a\nb"),
        ("PREFIX", "a*"),
        ("REPLICAS", "-1"),
        ("TIMEOUT", "0"),
        ("LEASE", "x"),
        ("CA_FILE", __file__),
    ],
)
def test_a_bad_setting_is_named(name, value, monkeypatch):
    monkeypatch.setenv(f"DOLENCIA_ES_{name}", value)
    with pytest.raises(InputError, match=f"DOLENCIA_ES_{name} must"):
        Settings.read("http://127.0.0.1:9200")
