"""Gives Kibana, the loader and the service each a user of its own. It runs as ``elastic``, and can run again."""

import os
from functools import partial

from elasticsearch import Elasticsearch

from linker.stores.elastic.cluster import Cluster
from linker.stores.elastic.settings import Settings

USERS = (  # A name, its password's variable, and its privileges on the cluster and on the store's indices.
    ("dolencia_service", "SERVICE_PASSWORD", (), ("read", "view_index_metadata")),
    ("dolencia_loader", "LOADER_PASSWORD", ("monitor",), ("read", "manage", "write")),
)


def create_users(client: Elasticsearch, prefix: str) -> None:
    client.security.change_password(username="kibana_system", password=os.environ["KIBANA_PASSWORD"])
    for user, variable, on_cluster, on_indices in USERS:
        indices = [{"names": [f"{prefix}-*"], "privileges": on_indices}]
        client.security.put_role(name=user, cluster=on_cluster, indices=indices)
        client.security.put_user(username=user, password=os.environ[variable], roles=[user])


if __name__ == "__main__":
    settings = Settings.read(os.environ["DOLENCIA_STORE"])
    Cluster(settings).write(partial(create_users, prefix=settings.prefix))
