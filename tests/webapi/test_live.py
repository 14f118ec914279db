"""Following a store. The cluster's outage is played by a store and an index that can be switched off."""

from dataclasses import replace

import pytest

from dolencia import Annotator
from dolencia_core.errors import StoreUnavailableError
from dolencia_core.terminology import Entry, Name, Source
from linker.building.load import load
from linker.stores import open_store
from webapi import create_app
from webapi.live import LiveAnnotator


class Switched:
    def __init__(self, real):
        self.real, self.on, self.calls = real, True, 0

    def __getattr__(self, name):
        self.calls += 1
        if not self.on:
            raise StoreUnavailableError("down")
        return getattr(self.real, name)


def release(folder, name):
    load(open_store(folder), [Source("local", "gazetteer", [Entry("195967001", (Name("asma"),))])], name=name)


@pytest.fixture
def first(tmp_path):
    release(tmp_path, "one")
    return Annotator.load(tmp_path)


def test_a_damaged_release_leaves_the_last_one_serving(first, tmp_path, caplog):
    live = LiveAnnotator(first)
    release(tmp_path, "two")
    (tmp_path / "dolencia-releases/two/concepts.jsonl.gz").write_bytes(b"torn")
    live.poll()
    live.poll()
    assert live.current() is first
    assert [record.message for record in caplog.records].count("refresh failed") == 1
    open_store(tmp_path).activate("one")
    release(tmp_path, "three")
    live.poll()
    assert live.current().provenance.release == "three"


@pytest.mark.parametrize("names_answer", [False, True])
def test_with_the_store_down_requests_get_503_without_asking_it_and_then_recover(first, names_answer):
    store, retriever = Switched(first.store), Switched(first.release.retriever)
    live = LiveAnnotator(replace(first, store=store, release=replace(first.release, retriever=retriever)))
    client = create_app(live).test_client()
    live.poll()

    store.on, retriever.on = names_answer, False
    assert client.get("/v1/concepts?q=asma").status_code == 503
    live.poll()
    calls = retriever.calls
    refused = [client.get("/v1/concepts?q=asma"), client.post("/v1/annotate", json={"text": ""}), client.get("/readyz")]
    assert [(reply.status_code, reply.headers["Retry-After"]) for reply in refused] == [(503, "2")] * 3
    assert retriever.calls == calls
    assert client.get("/healthz").status_code == 200

    store.on = retriever.on = True
    live.poll()
    assert [client.get(path).status_code for path in ("/readyz", "/v1/concepts?q=asma")] == [200, 200]
