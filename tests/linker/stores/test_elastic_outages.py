"""Servers that die. These start their own, so they run only when asked for: ``pytest -m slow``."""

import signal
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack

import pytest

from dolencia_core.errors import StoreUnavailableError
from linker.stores.elastic import ElasticStore

pytestmark = pytest.mark.slow


def test_no_request_fails_when_one_node_of_three_is_killed(new_server, unused_port, load_tiny, steady_requests):
    ports = {name: unused_port() for name in ("n1", "n2", "n3")}
    together = {
        "discovery.type": "multi-node",
        "discovery.seed_hosts": ",".join(f"127.0.0.1:{port}" for port in ports.values()),
        "cluster.initial_master_nodes": ",".join(ports),
    }
    with ExitStack() as stack:
        nodes = {
            name: stack.enter_context(new_server(together | {"node.name": name, "transport.port": port}))
            for name, port in ports.items()
        }
        for node in nodes.values():
            node.wait(nodes=3)
        location = ",".join(node.url for node in nodes.values())
        load_tiny(store := ElasticStore(location), "one")
        with nodes["n1"].client() as client:
            shards = client.cat.shards(index="dolencia-concepts", format="json")
        assert [shard["state"] for shard in shards] == ["STARTED"] * 2

        with ExitStack() as clients:
            waits = [clients.enter_context(steady_requests(location)) for _ in range(4)]
            for wait_for in waits:
                wait_for("one")
            nodes[next(shard["node"] for shard in shards if shard["prirep"] == "p")].kill()
            for wait_for in waits:
                wait_for("one", requests=50)
            load_tiny(store, "two")
            for wait_for in waits:
                wait_for("two")


def test_a_cluster_that_hangs_or_dies_is_unavailable_until_it_is_back(new_server, load_tiny, best_code, monkeypatch):
    with new_server() as server:
        server.wait()
        load_tiny(ElasticStore(server.url), "one")
        monkeypatch.setenv("DOLENCIA_ES_TIMEOUT", "5")
        store = ElasticStore(server.url)
        release = store.open("one")

        server.signal(signal.SIGSTOP)
        with pytest.raises(StoreUnavailableError, match="no reply in time"):
            best_code(release, "asma")
        with ThreadPoolExecutor(4) as pool:
            finished = as_completed([pool.submit(best_code, release, "asma") for _ in range(4)])
            assert all(isinstance(next(finished).exception(), StoreUnavailableError) for _ in range(3))
            server.signal(signal.SIGCONT)
            assert next(finished).result() == "one-0"  # Only this one was waiting on the cluster.

        server.kill()
        for request in (store.active, lambda: best_code(release, "asma")):
            with pytest.raises(StoreUnavailableError, match="no connection"):
                request()
        server.start()
        server.wait()
        assert (store.active(), best_code(release, "asma")) == ("one", "one-0")
