import json
import threading
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import es_mappings


@pytest.fixture
def kibana():
    """A stand-in for Kibana's import route."""
    state = SimpleNamespace(status=200, reply={"success": True})

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            [state.part] = message_from_bytes(self.headers.as_bytes() + body).get_payload()
            state.path, state.headers = self.path, self.headers
            self.send_response(state.status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(state.reply).encode())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield state
        server.shutdown()


def test_the_objects_refer_to_each_other_the_alias_and_real_fields(cli, tmp_path):
    cli("kibana", "-o", tmp_path / "objects.ndjson", env={"DOLENCIA_ES_PREFIX": "ward"})
    objects = [json.loads(line) for line in (tmp_path / "objects.ndjson").read_text().splitlines()]
    view, search, *charts, dashboard = objects
    assert (view["type"], view["attributes"]["title"]) == ("index-pattern", "ward-concepts")
    referred = {(reference["type"], reference["id"]) for saved in objects for reference in saved["references"]}
    assert referred == {(saved["type"], saved["id"]) for saved in objects[:-1]}

    layers = [chart["attributes"]["state"]["datasourceStates"]["formBased"]["layers"]["layer"] for chart in charts]
    charted = {layer["columns"]["group"]["sourceField"] for layer in layers}
    assert charted == {"semantic_tag", "language", "source", "alias_count"}
    fields = es_mappings.definition("concepts")["mappings"]["properties"]
    assert charted | set(search["attributes"]["columns"]) <= set(fields)
    panels = json.loads(dashboard["attributes"]["panelsJSON"])
    assert [(f"{panel['panelIndex']}:{panel['panelRefName']}", panel["type"]) for panel in panels] == [
        (reference["name"], reference["type"]) for reference in dashboard["references"]
    ]


def test_an_import_sends_what_is_printed(cli, kibana):
    result = cli("kibana", "--url", f"{kibana.url}/s/ward/", env={"DOLENCIA_ES_API_KEY": "a2V5"})
    assert f"{kibana.url}/s/ward/app/dashboards#/view/dolencia-dashboard" in result.stdout
    assert kibana.path == "/s/ward/api/saved_objects/_import?overwrite=true"
    assert (kibana.headers["kbn-xsrf"], kibana.headers["authorization"]) == ("true", "ApiKey a2V5")
    assert kibana.part.get_param("name", header="content-disposition") == "file"
    assert kibana.part.get_filename().endswith(".ndjson")
    assert kibana.part.get_payload() == cli("kibana").stdout


@pytest.mark.parametrize(
    ("status", "reply", "message"),
    [
        (200, {"success": False, "errors": [{"id": "x", "error": {"type": "conflict"}}]}, "x (conflict)"),
        (401, {}, "did not accept the credentials"),
        (400, {}, "not Elasticsearch's"),
    ],
)
def test_a_failed_import_says_why(cli, kibana, status, reply, message):
    kibana.status, kibana.reply = status, reply
    result = cli("kibana", "--url", kibana.url.replace("//", "//ana:hunter2@"))
    assert result.exit_code == 1
    assert message in result.stderr
    assert "hunter2" not in result.output


def test_a_kibana_that_is_down_is_named(cli, unused_port):
    result = cli("kibana", "--url", f"http://127.0.0.1:{unused_port()}")
    assert result.exit_code == 1
    assert "cannot answer" in result.stderr
