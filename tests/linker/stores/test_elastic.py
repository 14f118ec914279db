"""What is particular to Elasticsearch."""

import json
import os
import random
import shutil

import pytest

import es_mappings
from dolencia_core.errors import ReleaseError, StoreUnavailableError
from dolencia_core.records import Annotation
from dolencia_core.terminology import Source
from linker.building.load import load
from linker.bundled import STARTER_TSV
from linker.index import DENSE, NGRAM, PHRASE
from linker.release import Release
from linker.stores.elastic import ElasticStore
from linker.stores.elastic.cluster import Cluster
from linker.stores.elastic.settings import Settings
from loaders.starter import read_starter


@pytest.fixture
def store(elastic_url):
    return ElasticStore(elastic_url)


@pytest.fixture
def prefix(elastic_url):
    return os.environ["DOLENCIA_ES_PREFIX"]


@pytest.fixture
def indices(elastic_client, prefix):
    return lambda pattern="": sorted(elastic_client.indices.get(index=f"{prefix}-{pattern}*"))


def test_it_finds_what_an_exact_search_finds(store):
    entries = read_starter(STARTER_TSV).entries
    load(store, [Source("starter", "starter", entries[:600])], name="one")
    with store.files("one") as folder:
        exact = Release.open(folder)
    elastic = store.open("one")
    names = [name.text for entry in entries[:750] for name in entry.names]
    terms = [f"{name[:-1]} grave" for name in random.Random(0).sample(names, 100)]
    pairs = list(zip(exact.retriever.retrieve(terms), elastic.retriever.retrieve(terms), strict=True))

    for search, least in ((DENSE, 0.97), (NGRAM, 0.97), (PHRASE, 1)):
        wanted, found = (
            {(n, hit) for n, pair in enumerate(pairs) for hit in _found(pair[side], search)} for side in (0, 1)
        )
        assert len(wanted & found) >= least * len(wanted | found) > 0
    codes = [[exact.rules.rank(term, exact.concepts).codes for term in pair] for pair in pairs]
    assert sum(ours == theirs for ours, theirs in codes) >= 98


def test_a_load_of_many_blocks_ends_with_one_graph(store, elastic_client, indices, monkeypatch):
    monkeypatch.setattr("linker.stores.elastic.aliases._ALIASES_A_BULK", 500)
    load(store, [Source("starter", "starter", read_starter(STARTER_TSV).entries[:600])], name="one")
    release, [index] = store.open("one"), indices("concepts")
    [vector] = release.retriever.encoder.encode(["absceso"]).tolist()
    nearest = {"field": "vector", "query_vector": vector, "k": 5, "num_candidates": 5}
    [shard] = elastic_client.search(index=index, knn=nearest, profile=True)["profile"]["shards"]
    assert 0 < shard["dfs"]["knn"][0]["vector_operations_count"] < release.manifest.aliases / 4


def _found(retrieved, search):
    return [hit.alias for hit in retrieved.hits if hit.found_by & search]


def test_kibana_sees_the_active_aliases_and_no_annotation(store, load_tiny, elastic_client, prefix):
    load_tiny(store, "one")
    load_tiny(store, "two", {"ward": [Annotation("n1", 0, 13, "pitos de Rosa", codes=("two-0",))]})

    def search(**query):
        reply = elastic_client.search(index=f"{prefix}-concepts", query=query, size=100)
        return [hit["_source"] for hit in reply["hits"]["hits"]]

    assert len(everything := search(match_all={})) == 10
    assert "pitos" not in json.dumps(everything)
    assert len(search(term={"first_alias": True})) == 6
    assert search(match={"alias": "PULMONIA"}) == search(match_phrase={"alias.ngram": "ulmon"})
    assert search(match={"alias": "PULMONIA"}) == [
        {"code": "two-1", "display": "neumonía", "semantic_tag": "disorder", "alias_count": 3, "first_alias": False}
        | {"alias": "pulmonía", "language": "es", "source": "tiny", "preferred": False}
    ]


def test_look_alike_indices_and_other_stores_are_left_alone(
    store, load_tiny, elastic_client, elastic_url, prefix, indices, monkeypatch
):
    load_tiny(store, "one")
    [concepts], [files] = indices("concepts"), indices("files")
    elastic_client.indices.create(index=f"{prefix}-concepts-two-0123456789ab")
    elastic_client.indices.create(index=f"{prefix}-files-odd", mappings={"_meta": {"dolencia": "ours"}})
    elastic_client.indices.clone(index=files, target=f"{files}-backup")
    with monkeypatch.context() as patch:
        patch.setenv("DOLENCIA_ES_PREFIX", f"{prefix}-files")
        load_tiny(ElasticStore(elastic_url), "theirs")
    others = set(indices()) - {concepts, files, f"{prefix}-lock"}

    load_tiny(store, "two")
    store.delete("one")
    assert [manifest.name for manifest in store.releases()] == ["two"]
    assert len(others) == 6
    assert others <= set(indices())
    assert not {concepts, files} & set(indices())


@pytest.mark.parametrize(
    ("name", "as_alias"), [("lock", False), ("lock", True), ("concepts", False), ("concepts", True)]
)
def test_a_name_that_is_taken_is_refused(store, load_tiny, elastic_client, prefix, name, as_alias):
    index = f"{prefix}-concepts-x-0123456789ab" if as_alias else f"{prefix}-{name}"
    elastic_client.indices.create(index=index, aliases={f"{prefix}-{name}": {}} if as_alias else {})
    before = elastic_client.indices.get(index=index).body
    with pytest.raises(ReleaseError, match=r"did not create.*DOLENCIA_ES_PREFIX"):
        load_tiny(store, "one")
    assert elastic_client.indices.get(index=index).body == before


def test_a_wrong_count_leaves_the_store_as_it_was(store, load_tiny, indices, tmp_path):
    load_tiny(store, "one")
    before = indices()
    with store.files("one") as folder:
        shutil.copytree(folder, tmp_path / "short")
    manifest = tmp_path / "short/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"name": "short", "aliases": 11}))
    with pytest.raises(ReleaseError, match="10 documents where 11 were expected"):
        store.publish(manifest.parent)
    assert (store.active(), indices()) == ("one", before)


def test_a_service_fetches_only_what_it_needs_and_notices_damage(store, load_tiny, elastic_client, indices):
    load_tiny(store, "one")
    [files] = indices("files")
    elastic_client.indices.put_settings(index=files, settings={"blocks.write": False})
    elastic_client.delete(index=files, id="vectors.npy:0")
    assert len(store.open("one").concepts) == 6
    elastic_client.index(index=files, id="rules.json:0", document={"chunk": "e30="})
    with pytest.raises(ReleaseError, match=r"'rules\.json' in the index .* is damaged"):
        store.open("one")


def test_a_failed_item_is_an_error(elastic_url, elastic_client, prefix):
    elastic_client.indices.create(index=f"{prefix}-strict", **es_mappings.definition("files"))
    with pytest.raises(ReleaseError, match="strict_dynamic_mapping_exception"):
        Cluster(Settings.read(elastic_url)).bulk(f"{prefix}-strict", [("1", {"chunk": "e30="}), ("2", {"other": 1})])


def test_a_missing_shard_or_index_is_an_error(store, load_tiny, elastic_client, indices, best_code):
    load_tiny(store, "one")
    release, [index] = store.open("one"), indices("concepts")
    elastic_client.indices.delete(index=index)
    with pytest.raises(StoreUnavailableError, match="deleted while it was in use"):
        best_code(release, "asma")

    body = es_mappings.concepts_definition(32)
    body["settings"]["routing.allocation.require._name"] = "no-such-node"
    elastic_client.indices.create(index=index, wait_for_active_shards=0, **body)
    with pytest.raises(StoreUnavailableError, match="cannot answer"):
        best_code(release, "asma")


def test_a_writer_that_lost_its_lease_changes_nothing(store, load_tiny, elastic_client, prefix):
    load_tiny(store, "one")
    load_tiny(store, "two")
    with store.lock():
        elastic_client.index(index=f"{prefix}-lock", id="writer", document={"holder": "another", "seconds": 30})
        for change in (store.activate, store.delete):
            with pytest.raises(ReleaseError, match="another took over"):
                change("one")
    assert (store.active(), len(store.releases())) == ("two", 2)
    assert elastic_client.get(index=f"{prefix}-lock", id="writer")["_source"]["holder"] == "another"


def test_a_dead_node_among_the_urls_is_passed_over(elastic_url, unused_port):
    for _ in range(8):
        assert ElasticStore(f"http://127.0.0.1:{unused_port()}, {elastic_url}").active() is None
