"""A package upgrade never breaks a release: each store must open those that earlier formats saved."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from elasticsearch.helpers import bulk

from dolencia_core.records import Annotation
from linker.building.load import load
from linker.release_files import FORMAT
from linker.stores import open_store

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(params=range(1, FORMAT + 1))
def saved_store(request, store_location, monkeypatch):
    folder = SAVED / f"format-{request.param}"
    if not store_location.startswith("http"):
        shutil.copytree(folder / "embedded", store_location)
        yield open_store(store_location)
        return
    client = request.getfixturevalue("elastic_client")
    monkeypatch.setenv("DOLENCIA_ES_PREFIX", "saved")
    for index, body in json.loads(gzip.decompress((folder / "elasticsearch.json.gz").read_bytes())).items():
        documents = body.pop("documents")
        client.indices.create(index=index, **body)
        bulk(client, ({"_index": index, "_id": key, "_source": source} for key, source in documents), refresh=True)
    yield open_store(store_location)
    client.indices.delete(index=list(client.indices.get(index="saved-*")))


def test_a_saved_release_links_and_can_be_added_to(saved_store, best_code):
    def displays(name, *terms):
        release = saved_store.open(name)
        return [release.concepts[best_code(release, term)].display for term in terms]

    assert saved_store.active() == "saved"
    assert displays("saved", "NEUMONIA", "diabetes melitus", "pitos de Rosa") == [
        "neumonía",
        "diabetes mellitus",
        "asma",
    ]

    code = best_code(saved_store.open("saved"), "migraña")
    load(saved_store, annotations={"clinic": [Annotation("n2", 0, 7, "lo suyo", codes=(code,))]}, name="next")
    assert displays("next", "anemia", "pitos de Rosa", "lo suyo") == ["anemia", "asma", "migraña"]
