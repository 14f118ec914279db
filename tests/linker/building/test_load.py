import os
import resource
from pathlib import Path

import numpy as np
import pytest

from dolencia_core.errors import InputError, ModelError, ReleaseError
from dolencia_core.records import Annotation
from dolencia_core.terminology import Entry, Name, Source
from linker.building import vectors
from linker.building.load import load
from linker.encoder import ExportedEncoder, load_encoder
from linker.release_files import ReleaseFiles
from linker.stores import open_store


def gazetteer(numbers):
    return [Source("gazetteer", "gazetteer", [Entry(f"L{n}", (Name(f"mal inventado {n}"),)) for n in numbers])]


@pytest.fixture
def store(tmp_path):
    store = open_store(tmp_path)
    load(store, gazetteer(range(10)), name="one")
    return store


@pytest.fixture
def encoded(store, monkeypatch):
    """The strings that the real encoder is given. It is interrupted once, when it has had six."""
    seen, encode = [], ExportedEncoder.encode_aliases

    def watched(self, terms):
        if len(seen) == 6:
            seen.append("interruption")
            raise KeyboardInterrupt
        seen.extend(terms)
        return encode(self, terms)

    monkeypatch.setattr(ExportedEncoder, "encode_aliases", watched)
    monkeypatch.setattr(vectors, "_STRINGS_A_SHARD", 3)
    return seen


def test_only_new_strings_are_encoded_and_an_interrupted_load_resumes(store, encoded):
    with pytest.raises(KeyboardInterrupt):
        load(store, gazetteer(range(20)), name="two")
    assert ([manifest.name for manifest in store.releases()], store.active()) == (["one"], "one")
    load(store, gazetteer(range(20)), name="two")
    assert sorted(encoded) == ["interruption", *(f"mal inventado {n}" for n in range(10, 20))]
    assert list(store.workspace().iterdir()) == []
    with store.files("two") as folder:
        files = ReleaseFiles(folder)
        expected = ExportedEncoder(folder / "encoder").encode([alias.text for alias in files.aliases()])
        assert np.array_equal(files.vectors(), expected)


def test_resuming_gets_past_a_damaged_shard_and_more_shards_than_can_be_open(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "_STRINGS_A_SHARD", 1)
    encoder, texts = load_encoder("bundled"), [f"mal {n}" for n in range(60)]
    expected = vectors.encode_missing(encoder, texts, [], tmp_path)
    (tmp_path / "7.npy").write_bytes(b"")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(list(Path("/dev/fd").iterdir())) + 30, limits[1]))
    try:
        assert np.array_equal(vectors.encode_missing(encoder, texts, [], tmp_path), expected)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(list(tmp_path.glob("*.npy"))) == 61


def test_other_users_can_read_a_release_but_not_its_annotations(store):
    umask = os.umask(0o022)
    try:
        load(store, annotations={"ward": [Annotation("n1", 0, 5, "pitos", codes=("L0",))]}, name="two")
    finally:
        os.umask(umask)
    with store.files("two") as folder:
        modes = {path.name: path.stat().st_mode & 0o777 for path in folder.rglob("*.*")}
    closed = {name: mode for name, mode in modes.items() if mode != 0o644}
    assert closed == dict.fromkeys(["annotations.jsonl.gz", "memory.jsonl.gz", "memory-vectors.npy"], 0o640)


@pytest.mark.parametrize("location", ["localhost:9200", "user:secret@es.example.org:9200/", "es://host"])
def test_an_address_is_not_taken_for_a_folder(location):
    with pytest.raises(InputError, match=r"^The store looks like a server's address. Start it with http"):
        open_store(location)


def test_losing_over_a_tenth_needs_force(store):
    with pytest.raises(ReleaseError, match="lose 2 of the active release's 10"):
        load(store, gazetteer(range(2, 30)))
    assert load(store, gazetteer(range(9))).concepts == 9
    assert load(store, gazetteer(range(2)), force=True).concepts == 2


def test_a_second_loader_is_refused(store, tmp_path):
    with store.lock(), pytest.raises(ReleaseError, match="Another load"):
        load(open_store(tmp_path), gazetteer(range(11)))
    assert store.active() == "one"


def test_a_swapped_encoder_is_refused_until_one_is_named(store):
    with store.files("one") as folder, (folder / "encoder/tokenizer.json").open("a") as file:
        file.write("\n")
    for use in (lambda: store.open("one"), lambda: load(store, gazetteer(range(11)))):
        with pytest.raises(ModelError, match="built with another encoder"):
            use()
    assert len(store.open(load(store, encoder="bundled").name).concepts) == 10


@pytest.mark.parametrize("file", ["aliases.jsonl.gz", "vectors.npy", "manifest.json", "rules.json"])
def test_a_fresh_load_gets_past_a_damaged_release(store, file):
    with store.files("one") as folder:
        (folder / file).write_bytes((folder / file).read_bytes()[:40])
    with pytest.raises(ReleaseError, match=r"'one' cannot be read.*--fresh"):
        load(store, gazetteer(range(11)))
    assert load(store, gazetteer(range(11)), fresh=True).name == store.active()


def test_a_manifest_without_its_fields_hides_no_other_release(store):
    load(store, gazetteer(range(11)), name="two")
    with store.files("one") as folder:
        (folder / "manifest.json").write_text("{}")
    assert [manifest.name for manifest in store.releases()] == ["two"]
    with pytest.raises(ReleaseError, match="'one' cannot be read"):
        store.open("one")
