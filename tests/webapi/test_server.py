"""The real service, on gunicorn."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from dolencia_core import limits
from dolencia_core.terminology import Entry, Name, Source
from linker.building.load import load
from linker.stores import open_store
from webapi.server import fit

MARKER = "Zqxmarker"
DISEASES = ["asma", "neumonía", "diabetes mellitus", "hipertensión arterial"]
CODES = {"one": "195967001", "two": "233604007"}


@pytest.fixture(scope="module")
def service(serve):
    running = serve("--workers", 2)
    yield running
    running.stop()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def metric(service, name, **labels):
    samples = [s for family in text_string_to_metric_families(service.call("/metrics")[1]) for s in family.samples]
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def begin(service):
    """A request that stays in progress until ``finish``."""
    held = metric(service, "dolencia_requests_in_progress")
    connection = service.connect()
    connection.request("POST", "/v1/annotate", b"Tiene ", {"Content-Type": "text/plain", "Content-Length": "11"})
    until(lambda: metric(service, "dolencia_requests_in_progress") > held)
    return connection


def finish(connection):
    with closing(connection):
        connection.send(b"asma.")
        return json.load(connection.getresponse())["documents"][0]["mentions"][0]["text"]


def holder(service, connection):
    port = connection.sock.getsockname()[1]
    [worker] = [w for w in service.workers() if any(c.raddr and c.raddr.port == port for c in w.net_connections())]
    return worker


def test_sixteen_clients_get_the_serial_answers_and_are_counted_across_workers(service, annotator):
    notes = [f"Paciente de {age} años con {DISEASES[age % 4]}. Niega {DISEASES[age % 3]}." for age in range(64)]
    before = metric(service, "dolencia_documents_total", outcome="annotated")
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda note: service.call("/v1/annotate", {"id": "text", "text": note}), notes))
    assert [reply["documents"] for _, reply in replies] == [[annotator.annotate(note).to_dict()] for note in notes]
    assert {metric(service, "dolencia_documents_total", outcome="annotated") - before for _ in range(8)} == {64}


def test_a_killed_worker_loses_only_its_own_requests(service):
    connections = {}

    def both_workers_hold_one():
        connection = begin(service)
        if connections.setdefault(holder(service, connection), connection) is not connection:
            finish(connection)
        return len(connections) == 2

    until(both_workers_hold_one)
    (victim, lost), (_, kept) = connections.items()
    victim.kill()
    assert [service.call("/v1/link", {"terms": ["asma"]})[0] for _ in range(10)] == [200] * 10
    assert finish(kept) == "asma"
    with pytest.raises(ConnectionError):
        finish(lost)
    until(lambda: victim not in service.workers() and len(service.workers()) == 2)
    until(lambda: metric(service, "dolencia_requests_in_progress") == 0)


def test_a_marker_is_in_no_log_metric_or_error(service):
    assert service.call("/v1/annotate", {"id": MARKER, "text": f"{MARKER} con asma"}, {"X-Request-ID": "r-1"})[0] == 200
    assert service.call(f"/v1/concepts?q={MARKER}")[0] == 200
    errors = [service.call(path)[1] for path in (f"/{MARKER}?{MARKER}", f"/v1//concepts/{MARKER}", f"/docs/{MARKER}")]
    for head, status in [
        (f"GET /v1/concepts?q={MARKER} con asma HTTP/1.1\r\nHost: localhost", b"400"),
        (f"GET /v1/concepts?q={MARKER * 1000} HTTP/1.1\r\nHost: localhost", b"414"),
        (f"GET /healthz HTTP/1.1\r\nHost: localhost\r\n{MARKER} con asma", b"400"),
        (f"{MARKER.upper()} /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close", b"405"),
        (
            "POST /v1/annotate HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
            f"Transfer-Encoding: chunked\r\n\r\n{MARKER} con asma",
            b"400",
        ),
    ]:
        with socket.create_connection(("127.0.0.1", service.port), 60) as raw, raw.makefile("rb") as reply:
            raw.sendall(f"{head}\r\n\r\n".encode())
            errors.append(reply.read())
        assert errors[-1].split()[1] == status
    assert MARKER.lower() not in f"{errors}{service.call('/metrics')}{service.log.read_text()}".lower()
    [line] = [line for line in map(json.loads, service.log.read_text().splitlines()) if line.get("request_id") == "r-1"]
    assert (line["route"], line["status"], line["release"]) == ("/v1/annotate", 200, "starter")


def test_a_chunked_body_is_read_whole_or_refused(service):
    for padding, status in [(10, 200), (limits.REQUEST_BYTES, 413)]:
        with closing(service.connect()) as connection:
            chunks = iter([b'{"text": "asma"}', b" " * padding])
            connection.request("POST", "/v1/annotate", chunks, {"Content-Type": "application/json"})
            assert connection.getresponse().status == status


def test_past_capacity_is_a_503_and_a_shutdown_lets_requests_end(serve):
    service = serve("--workers", 1, "--capacity", 2)
    first, second = begin(service), begin(service)
    with closing(service.connect()) as connection:
        connection.request("GET", "/v1/concepts?q=asma")
        refusal = connection.getresponse()
        assert (refusal.status, refusal.getheader("Retry-After")) == (503, "1")
    assert [service.call(path)[0] for path in ("/healthz", "/readyz")] == [200, 200]
    assert finish(first) == "asma"
    assert service.call("/v1/concepts?q=asma")[0] == 200

    [worker] = service.workers()
    service.process.terminate()
    until(lambda: "Handling signal: term" in service.log.read_text())
    assert finish(second) == "asma"
    assert service.process.wait(60) == 0
    assert not psutil.pid_exists(worker.pid)
    assert {json.loads(line)["level"] for line in service.log.read_text().splitlines()} == {"info"}


def test_it_follows_a_load_and_a_rollback_and_never_mixes_releases(serve, tmp_path):
    store, key = open_store(tmp_path), {"Authorization": "Bearer s3cret"}

    def release(name):
        load(store, [Source("local", "gazetteer", [Entry(CODES[name], (Name("asma"),))])], name=name, force=True)

    def answering():
        documents = [{"text": "asma", "mentions": [{"start": 0, "end": 4}]}] * 40
        status, reply = service.call("/v1/annotate", {"documents": documents}, key)
        assert status == 200
        assert {d["mentions"][0]["candidates"][0]["code"] for d in reply["documents"]} == {CODES[reply["release"]]}
        return reply["release"]

    release("one")
    service = serve("--store", tmp_path, "--workers", 1, DOLENCIA_API_KEY="s3cret")
    assert (service.call("/metrics")[0], answering()) == (401, "one")
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(release, "two")
        until(lambda: answering() == "two")
        loading.result()
    service.workers()[0].kill()
    assert answering() == "two", "a new worker must catch up before it answers"
    store.activate("one")
    until(lambda: answering() == "one")
    service.stop()


@pytest.mark.slow
def test_it_answers_503_while_elasticsearch_is_down_and_then_recovers(serve, new_server):
    def answers():
        asked = [("/readyz", None), ("/v1/concepts?q=asma", None), ("/v1/annotate", {"text": "Tiene asma."})]
        return [service.call(path, body) for path, body in asked]

    with new_server() as server:
        server.wait()
        load(open_store(server.url), [Source("local", "gazetteer", [Entry(CODES["one"], (Name("asma"),))])], name="one")
        service = serve("--store", server.url, "--workers", 1)
        before, workers = answers(), service.workers()
        assert [status for status, _ in before] == [200] * 3

        server.kill()
        until(lambda: service.call("/readyz")[0] == 503)
        assert [status for status, _ in answers()] == [503] * 3
        assert service.call("/healthz")[0] == 200

        server.start()
        server.wait()
        until(lambda: service.call("/readyz")[0] == 200)
        assert (answers(), service.workers()) == (before, workers)
        service.stop()


def test_what_cannot_be_served_is_refused_before_serving(cli, service, tmp_path):
    for arguments, environment, hint in [
        (["--host", "0.0.0.0", "--store", tmp_path], {}, "Set DOLENCIA_API_KEY"),
        (["--host", "0.0.0.0", "--store", tmp_path], {"DOLENCIA_API_KEY": ""}, "Set DOLENCIA_API_KEY"),
        (["--store", tmp_path], {"DOLENCIA_API_KEY": "two words"}, "no spaces"),
        (["--store", tmp_path], {}, "no active release"),
        (["--port", service.port], {}, "another --host or --port"),
    ]:
        result = cli("serve", *arguments, env=environment)
        assert result.exit_code == 1
        assert hint in result.output


@pytest.mark.parametrize(
    ("cpus", "workers", "fitted"), [(1, None, (1, 1)), (2, None, (1, 2)), (8, None, (3, 3)), (8, 1, (1, 8))]
)
def test_workers_and_threads_fit_the_cpus(cpus, workers, fitted):
    assert fit(cpus, workers) == fitted
