"""Replies that a healthy server cannot be made to give, from a scripted one."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from dolencia_core.errors import StoreUnavailableError
from linker.index import Query
from linker.stores.elastic.aliases import ElasticIndex
from linker.stores.elastic.cluster import Cluster
from linker.stores.elastic.settings import Settings

QUERY = Query({"asm": 1.0}, np.ones(4, np.int8), ("asma",))
WHOLE = {"status": 200, "timed_out": False, "_shards": {"failed": 0}}
REJECTED = {"status": 429, "error": {"type": "es_rejected_execution_exception"}}


@pytest.fixture
def scripted(monkeypatch):
    """An index whose server gives each reply in turn, then repeats the last; and the pauses that its client takes."""
    replies, pauses = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            status, body = replies.pop(0) if len(replies) > 1 else replies[0]
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("x-elastic-product", "Elasticsearch")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    monkeypatch.setattr("time.sleep", pauses.append)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield ElasticIndex(Cluster(Settings.read(f"http://127.0.0.1:{server.server_port}")), "index"), replies, pauses
        server.shutdown()


def test_a_busy_cluster_is_asked_again_after_growing_pauses(scripted):
    index, replies, pauses = scripted
    replies += [(429, REJECTED), (200, {"responses": [WHOLE, REJECTED]}), (502, {}), (200, {"responses": [WHOLE] * 2})]
    assert [found.aliases for found in index.search([QUERY] * 2, 5)] == [[], []]
    assert len(pauses) == 3
    assert pauses == sorted(pauses)


@pytest.mark.parametrize("item", [WHOLE | {"timed_out": True}, WHOLE | {"_shards": {"failed": 1}}, REJECTED])
def test_a_partial_reply_is_never_a_shorter_list(scripted, item):
    index, replies, _ = scripted
    replies.append((200, {"responses": [WHOLE, item]}))
    with pytest.raises(StoreUnavailableError):
        index.search([QUERY] * 2, 5)


def test_a_cluster_that_is_down_fails_without_a_pause(scripted, unused_port):
    _, _, pauses = scripted
    with pytest.raises(StoreUnavailableError, match="no connection"):
        ElasticIndex(Cluster(Settings.read(f"http://127.0.0.1:{unused_port()}")), "index").search([QUERY], 5)
    assert not pauses
