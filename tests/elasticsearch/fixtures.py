"""Fixtures on one real Elasticsearch a session, with security and TLS on.

To use a throwaway server that is already up, set TEST_ELASTICSEARCH_URL, and for one with security also
TEST_ELASTICSEARCH_PASSWORD and TEST_ELASTICSEARCH_CA_FILE.
"""

import os
import secrets
import shutil

import pytest

from tests.elasticsearch.server import RunningServer, Server, free_port

_NO_JAVA = "Elasticsearch needs a JDK and Maven (javac and mvn), which are not installed"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Report all of these skips from one place, so that they fold into one line."""
    report = yield
    if report.skipped and _NO_JAVA in str(report.longrepr):
        report.longrepr = (__file__, 1, _NO_JAVA)
    return report


@pytest.fixture(scope="session")
def new_server():
    """The class of servers, for a test that needs its own."""
    if not (shutil.which("javac") and shutil.which("mvn")):
        (pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip)(_NO_JAVA)
    return Server


@pytest.fixture(scope="session")
def elastic_server(request):
    if url := os.environ.get("TEST_ELASTICSEARCH_URL"):
        yield RunningServer(url, *(os.environ.get(f"TEST_ELASTICSEARCH_{name}") for name in ("PASSWORD", "CA_FILE")))
        return
    with request.getfixturevalue("new_server")(password=secrets.token_hex(8)) as server:
        server.wait()
        yield server


@pytest.fixture
def elastic_client(elastic_server):
    """The official client, with every privilege."""
    with elastic_server.client() as client:
        yield client


@pytest.fixture
def elastic_url(elastic_server, elastic_client, monkeypatch):
    """The URL of an empty store. Its prefix and credentials are in the environment, which subprocesses inherit."""
    prefix = f"test{secrets.token_hex(4)}"
    monkeypatch.setenv("DOLENCIA_ES_PREFIX", prefix)
    monkeypatch.setenv("DOLENCIA_ES_PASSWORD", elastic_server.password or "")
    monkeypatch.setenv("DOLENCIA_ES_CA_FILE", elastic_server.ca_file or "")
    yield elastic_server.url
    if indices := list(elastic_client.indices.get_alias(index=f"{prefix}*", expand_wildcards="all")):
        elastic_client.indices.delete(index=indices)


@pytest.fixture(params=["embedded", "elasticsearch"])
def store_location(request, tmp_path):
    """An empty store of each kind, as ``--store`` takes it."""
    return str(tmp_path / "store") if request.param == "embedded" else request.getfixturevalue("elastic_url")


@pytest.fixture
def unused_port():
    """Gives a loopback port on which nothing listens."""
    return free_port
