"""What both stores promise."""

import json
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from dolencia_core.cpus import usable_cpus
from dolencia_core.errors import InputError, ReleaseError
from dolencia_core.records import Annotation
from dolencia_core.terminology import Alias, Name
from linker.index import DENSE, NGRAM, PHRASE
from linker.stores import open_store

STALLING_LOADER = """
import sys
from dolencia_core.terminology import Entry, Name, Source
from linker.building.load import load
from linker.stores import open_store

def stall_at_the_last_step(frame, event, argument):
    if frame.f_code.co_name in ("record", "rename") and frame.f_back.f_code.co_name == "publish":
        print("stalled", flush=True)
        sys.stdin.read()

sys.settrace(stall_at_the_last_step)
source = Source("tiny", "gazetteer", [Entry("killed-0", (Name("asma"),))])
load(open_store(sys.argv[1]), [source], name="killed", force=True)
"""


def names(store):
    return [manifest.name for manifest in store.releases()]


def hits(release, term, k=32):
    [retrieved] = release.retriever.retrieve([term], k)
    return {hit.alias.text: hit for hit in retrieved.hits}


def test_an_empty_store_has_nothing(store):
    assert (store.active(), store.releases()) == (None, [])
    with pytest.raises(ReleaseError, match="no release 'one'"):
        store.open("one")
    with pytest.raises(InputError, match="cannot name a release"):
        store.open("*")


def test_a_release_comes_back_whole(store, store_location, load_tiny, best_code):
    manifest = load_tiny(store, "v1.0", {"ward": [Annotation("n1", 0, 5, "pitos", codes=("v1.0-0",))]})
    other = open_store(store_location)
    assert (other.active(), other.releases()) == ("v1.0", [manifest])
    release = other.open("v1.0")
    assert release.concepts["v1.0-1"].display == "neumonía"
    assert [best_code(release, term) for term in ("Pulmonia", "pitos")] == ["v1.0-1", "v1.0-0"]
    with other.files("v1.0") as folder:
        assert {"aliases.jsonl.gz", "vectors.npy", "sources"} <= {path.name for path in folder.iterdir()}


def test_one_search_gives_both_lists_and_the_phrases(store, load_tiny):
    load_tiny(store, "one")
    release = store.open("one")

    exact = hits(release, "estenosis de las vias biliares", k=1)["estenosis de las vías biliares"]
    assert exact.alias == Alias("one-3", exact.alias.text, "estenosis de las vias biliares", "es", "tiny", False)
    assert (exact.found_by, exact.ngram, exact.dense) == (NGRAM | DENSE | PHRASE, pytest.approx(1), pytest.approx(1))
    assert hits(release, "pneumonia", k=1)["pneumonia"].found_by == DENSE
    assert hits(release, "pneumonia", k=1)["neumonía"].found_by == NGRAM
    assert hits(release, "asma y estenosis de las vías biliares", k=1)["asma"].found_by == PHRASE
    assert hits(release, "fisura de año")["fisura de ano"].found_by & PHRASE == 0
    assert {hit.found_by for hit in hits(release, "漢字", k=2).values()} == {DENSE}


def test_a_name_that_many_concepts_share_crowds_no_list_out(store, load_tiny):
    load_tiny(store, "one", more=[(Name("con"),)] * 40 + [(Name("fracturas femorales"),)])
    found = hits(store.open("one"), "fractura de femur con", k=2)
    assert {text for text, hit in found.items() if hit.found_by & NGRAM} == {"fractura de fémur", "fracturas femorales"}


def test_no_result_depends_on_its_batch_thread_or_process(store, load_tiny):
    load_tiny(store, "one")
    retrieve = store.open("one").retriever.retrieve
    terms = ["asma grave", "neumonía basal", 'fisura "de" *:* OR {ano}', "DM " * 300] * 4
    expected = retrieve(terms)
    with ThreadPoolExecutor(16) as pool:
        assert [one for [one] in pool.map(retrieve, ([term] for term in terms))] == expected

    with warnings.catch_warnings(action="ignore"):  # Later Pythons warn of any fork beside threads.
        if (child := os.fork()) == 0:
            try:
                os._exit(any(retrieve(terms[:1]) != expected[:1] for _ in range(10)))
            finally:
                os._exit(2)
    assert all(retrieve(terms[1:2]) == expected[1:2] for _ in range(10))
    assert os.waitpid(child, 0)[1] == 0


def test_the_command_s_workers_answer_as_one_process_does(store, store_location, load_tiny, cli, tmp_path):
    load_tiny(store, "one")
    notes = [{"id": f"n{n}", "text": f"Ingresa por neumonía hace {n} días."} for n in range(33 * usable_cpus())]
    (path := tmp_path / "notes.jsonl").write_text("".join(f"{json.dumps(note)}\n" for note in notes))
    command = ["annotate", str(path), "--store", store_location, "--format", "tsv", "--quiet", "--workers"]
    forked = subprocess.run([sys.executable, "-m", "dolencia", *command, "2"], capture_output=True, check=True)
    assert forked.stdout == cli(*command, "1").stdout_bytes
    assert forked.stdout.count(b"one-1") == len(notes)


def test_an_open_release_outlives_a_switch_and_only_an_inactive_one_can_go(store, load_tiny, best_code):
    load_tiny(store, "one")
    first = store.open("one")
    load_tiny(store, "two")
    assert (store.active(), names(store), best_code(first, "asma")) == ("two", ["one", "two"], "one-0")
    with store.lock():
        with pytest.raises(ReleaseError, match="is active"):
            store.delete("two")
        store.activate("two")
        store.delete("one")
        with pytest.raises(ReleaseError, match="no release 'one'"):
            store.activate("one")
    assert (store.active(), names(store)) == ("two", ["two"])


def test_requests_go_on_through_a_refresh_and_a_rollback(store, store_location, load_tiny, steady_requests):
    load_tiny(store, "one")
    with steady_requests(store_location) as wait_for:
        wait_for("one")
        load_tiny(store, "two")
        wait_for("two")
        store.activate("one")
        wait_for("one")


def test_requests_go_on_beside_a_second_loader_and_a_killed_one(
    store, store_location, load_tiny, steady_requests, request
):
    load_tiny(store, "one")
    command, variables = [sys.executable, "-c", STALLING_LOADER, store_location], {"DOLENCIA_ES_LEASE": "4"}
    with steady_requests(store_location) as wait_for:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=os.environ | variables, **pipes) as loader:
            try:
                assert loader.stdout.readline() == b"stalled\n"
                with pytest.raises(ReleaseError, match="Another load"):
                    load_tiny(store, "refused")
            finally:
                loader.kill()
        wait_for("one")
        assert names(store) == ["one"]
        load_tiny(store, "two")
        wait_for("two")

    assert names(store) == ["one", "two"]
    assert not list(store.workspace().glob("fetched-*"))
    if store_location.startswith("http"):
        indices = request.getfixturevalue("elastic_client").indices.get(index=f"{os.environ['DOLENCIA_ES_PREFIX']}*")
        assert len(indices) == 5
        assert not any("killed" in index for index in indices)
