import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from benchmarks.running import Service
from dolencia import Annotator
from dolencia.cli import main

pytest_plugins = ["tests.elasticsearch.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("train"):
        pytest.importorskip("torch", reason="This test needs the train extra", exc_type=ImportError)


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """No test sees or changes the user's store or settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("DOLENCIA_")]:
            patch.delenv(name)
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def annotator(_own_home):
    """The product as installed."""
    return Annotator.load()


@pytest.fixture
def cli():
    """Run ``dolencia`` in this process. A traceback fails the test."""
    return lambda *args, **kwargs: CliRunner().invoke(main, [str(a) for a in args], catch_exceptions=False, **kwargs)


@pytest.fixture(scope="session")
def shared_data():
    """The public corpora, which are not part of the repository."""
    if not (folder := os.environ.get("PUBLIC_DATA")):
        pytest.skip("PUBLIC_DATA does not name the folder of the public corpora")
    return Path(folder)


@pytest.fixture(scope="session")
def serve(_own_home, tmp_path_factory):
    """``serve(*arguments, **environment)`` starts ``dolencia serve`` on a free port, and gives its ``Service``."""
    services = []

    def start(*arguments, **environment):
        services.append(Service(tmp_path_factory.mktemp("service") / "log", *arguments, **environment))
        return services[-1]

    yield start
    for service in services:
        service.stop()
