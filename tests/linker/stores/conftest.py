import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from dolencia_core.terminology import Entry, Name, Source
from linker.building.load import load
from linker.stores import open_store

_NAMES = [
    (Name("asma"), Name("asthma", "en")),
    (Name("neumonía"), Name("pulmonía"), Name("pneumonia", "en")),
    (Name("fractura de fémur"),),
    (Name("estenosis de las vías biliares"),),
    (Name("fisura de ano"),),
    (Name("diabetes mellitus"), Name("DM")),
]


@pytest.fixture(scope="session")
def tiny_encoder():
    return str(Path(__file__).parent / "saved/format-1/embedded/dolencia-releases/saved/encoder")


@pytest.fixture
def store(store_location):
    return open_store(store_location)


@pytest.fixture
def load_tiny(tiny_encoder):
    """Load a release whose codes start with its name, so that every result tells which release gave it."""

    def run(store, name, annotations=None, more=()):
        entries = [Entry(f"{name}-{n}", names, names[0], "disorder") for n, names in enumerate([*_NAMES, *more])]
        sources = [Source("tiny", "gazetteer", entries)]
        return load(store, sources, annotations, encoder=tiny_encoder, name=name, fresh=True, force=True)

    return run


@pytest.fixture
def best_code():
    def link(release, term):
        [retrieved] = release.retriever.retrieve([term])
        return release.rules.rank(retrieved, release.concepts).codes[0]

    return link


@pytest.fixture
def steady_requests():
    """While the block runs, ask as a service does. Any error, or any result from another release, fails the test."""

    @contextmanager
    def run(location):
        store, served, errors, stop = open_store(location), [], [], threading.Event()

        def ask():
            release = None
            while not stop.wait(0.05):
                try:
                    if (name := store.active()) != (release and release.manifest.name):
                        release = store.open(name)
                    results = release.retriever.retrieve(["asma", "neumonía"])
                    assert {hit.alias.code for result in results for hit in result.hits} <= set(release.concepts)
                    assert [result.hits[0].alias.code for result in results] == [f"{name}-0", f"{name}-1"]
                    served.append(name)
                except Exception as error:
                    errors.append(error)

        def wait_for(name, requests=5):
            start, deadline = len(served), time.monotonic() + 120
            while served[start:].count(name) < requests:
                assert not errors
                assert time.monotonic() < deadline
                time.sleep(0.02)

        clients = [threading.Thread(target=ask) for _ in range(2)]
        for client in clients:
            client.start()
        try:
            yield wait_for
        finally:
            stop.set()
            for client in clients:
                client.join()
        assert not errors

    return run
