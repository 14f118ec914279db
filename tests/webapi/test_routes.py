import json
import re
from dataclasses import replace

import pytest
from fhirclient.models.bundle import Bundle
from fhirclient.models.operationoutcome import OperationOutcome

from dolencia_core import limits
from webapi import create_app, replies
from webapi.logs import JsonFormatter

NOTE = "Varón con asma. No presenta neumonía."
ASTHMA = "195967001"
MARKER = "Zqxmarker"


@pytest.fixture(scope="module")
def client(annotator):
    return create_app(annotator).test_client()


@pytest.fixture(scope="module")
def keyed(annotator):
    return create_app(annotator, api_key="s3cret").test_client()


def test_a_note_gets_the_librarys_answer(client, annotator):
    reply = client.post("/v1/annotate", json={"id": "n1", "text": NOTE})
    assert reply.json == {
        "release": "starter",
        "tagger": annotator.tagger.name,
        "documents": [annotator.annotate(NOTE, id="n1").to_dict()],
    }
    [document] = replies.Annotated.model_validate(reply.json).documents
    assert [(m.text, m.assertion.negated) for m in document.mentions] == [("asma", False), ("neumonía", True)]
    assert reply.headers["Cache-Control"] == "no-store"


def test_each_bad_document_gets_one_error_in_its_place(client):
    documents = [
        {"id": "good", "text": NOTE, "ward": "ignored"},
        {"id": "number", "text": 5},
        MARKER,
        {"id": [MARKER], "text": MARKER},
        {"id": "span", "text": MARKER, "mentions": [{"start": 2, "end": 99}]},
        {"id": "long", "text": MARKER * limits.NOTE_CHARACTERS},
        {"id": "surrogate", "text": MARKER + "\ud83d"},
        {"id": "\ud83d", "text": MARKER},
        {"id": 77, "text": ""},
    ]
    reply = client.post("/v1/annotate", json={"documents": documents})
    replies.Annotated.model_validate(reply.json)
    found = reply.json["documents"]
    assert [d["id"] for d in found] == ["good", "number", "3", "4", "span", "long", "surrogate", "8", "77"]
    assert ["error" in d for d in found] == [False, *[True] * 7, False]
    assert MARKER not in reply.text


@pytest.mark.parametrize("charset", ["utf-8", "ISO-8859-1", "windows-1252", "utf-16"])
def test_plain_text_in_its_charset_with_settings_in_the_query(client, charset):
    plain = client.post(
        "/v1/annotate?id=n1&top_k=1", data=NOTE.encode(charset), content_type=f"text/plain; charset={charset}"
    )
    assert plain.json == client.post("/v1/annotate", json={"id": "n1", "text": NOTE, "top_k": 1}).json
    assert [len(mention["candidates"]) for mention in plain.json["documents"][0]["mentions"]] == [1, 1]


def test_utf16_offsets_in_and_out(client):
    note = {"text": "😀😀 No presenta asma.", "mentions": [{"start": 17, "end": 21}]}
    for body in (note, {"documents": [note]}):
        [mention] = client.post("/v1/annotate", json=body | {"offsets": "utf16"}).json["documents"][0]["mentions"]
        assert (mention["text"], mention["start"], mention["end"], mention["cues"][0]["start"]) == ("asma", 17, 21, 5)


def test_link_and_min_confidence(client):
    def codes(**settings):
        reply = replies.Linked.model_validate(client.post("/v1/link", json={"terms": ["asma", ""], **settings}).json)
        return [[concept.code for concept in term.concepts] for term in reply.terms]

    assert codes() == [[ASTHMA], []]
    assert codes(min_confidence=1) == [[], []]


def test_concepts(client):
    found = replies.Matches.model_validate(client.get("/v1/concepts?q=asma&limit=3").json).concepts
    assert (len(found), found[0].code, found[0].alias, found[0].model_written) == (3, ASTHMA, "asma", True)
    assert replies.ReleasedConcept.model_validate(client.get(f"/v1/concepts/{ASTHMA}").json).display == "asma"


def test_fhir(client):
    reply = client.post("/v1/fhir?patient=Patient/7", data=f"{NOTE} Madre con asma.", content_type="text/plain")
    found = [entry.resource for entry in Bundle(reply.json).entry]
    assert reply.mimetype == "application/fhir+json"
    assert [condition.verificationStatus.coding[0].code for condition in found[:2]] == ["unconfirmed", "refuted"]
    assert (found[2].relationship.coding[0].code, found[2].patient.reference) == ("MTH", "Patient/7")


def test_fhir_errors_are_operation_outcomes(client, keyed):
    for reply, status, kind in [
        (client.post("/v1/fhir", json={"text": NOTE, "patient": f"{MARKER} Pérez"}), 422, "invalid"),
        (client.get("/v1/fhir"), 405, "not-supported"),
        (keyed.post("/v1/fhir"), 401, "login"),
    ]:
        assert (reply.status_code, OperationOutcome(reply.json).issue[0].code) == (status, kind)
        assert MARKER not in reply.text


REFUSED = [
    ("/v1/annotate", {"data": "{" + MARKER, "content_type": "application/json"}, 400, "line 1, column 2"),
    ("/v1/annotate", {"data": "[" * 100_000, "content_type": "application/json"}, 400, "too deep"),
    ("/v1/annotate", {"data": NOTE.encode("latin-1"), "content_type": "text/plain"}, 400, "charset"),
    ("/v1/annotate", {"data": NOTE, "content_type": f"text/plain; charset={MARKER}"}, 415, "charset"),
    ("/v1/annotate", {"data": NOTE, "content_type": f"text/{MARKER}"}, 415, "text/plain"),
    ("/v1/annotate", {"json": [MARKER]}, 422, "object"),
    ("/v1/annotate", {"json": {}}, 422, "text: Field required"),
    ("/v1/annotate", {"json": {"text": "", MARKER: 1}}, 422, "min_confidence"),
    ("/v1/annotate", {"json": {"text": "", "top_k": limits.TOP_K + 1}}, 422, "top_k"),
    (f"/v1/annotate?top_k={MARKER}", {"json": {"text": ""}}, 422, "top_k"),
    ("/v1/annotate", {"json": {"text": MARKER, "mentions": [{"start": 3, "end": 2}]}}, 422, "offsets"),
    ("/v1/annotate", {"json": {"text": "a" * (limits.NOTE_CHARACTERS + 1)}}, 413, "1000000"),
    ("/v1/annotate", {"json": {"documents": [{}] * (limits.BATCH_DOCUMENTS + 1)}}, 413, "documents"),
    ("/v1/annotate", {"data": b" " * (limits.REQUEST_BYTES + 2), "content_type": "application/json"}, 413, "bytes"),
    ("/v1/link", {"json": {"terms": ["asma", MARKER * limits.MENTION_CHARACTERS]}}, 422, "terms.1"),
    ("/v1/concepts", {}, 422, "q: Field required"),
    (f"/v1/concepts/{MARKER}", {}, 404, "no concept"),
    (f"/{MARKER}", {}, 404, "not found"),
    ("/healthz", {"headers": {"Host": f"{MARKER}.example"}}, 403, "localhost"),
    ("/healthz", {"headers": {"Host": "127.0.0.1.example"}}, 403, "localhost"),
]


@pytest.mark.parametrize(("path", "request_", "status", "hint"), REFUSED, ids=range(len(REFUSED)))
def test_a_problem_says_why_and_quotes_nothing(client, path, request_, status, hint):
    reply = client.open(path, method="POST" if {"data", "json"} & request_.keys() else "GET", **request_)
    problem = replies.Problem.model_validate(reply.json)
    assert (reply.status_code, problem.status, reply.mimetype) == (status, status, "application/problem+json")
    assert hint in problem.detail
    assert problem.request_id == reply.headers["X-Request-ID"]
    assert MARKER not in reply.text


def test_a_dropped_file_counts_against_capacity(client, annotator):
    assert client.post("/page/text", data=NOTE.encode("cp1252")).json == {"text": NOTE}
    refusal = create_app(annotator, capacity=0).test_client().post("/page/text", data=NOTE)
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "1")


def test_an_unforeseen_exception_is_logged_without_its_message(annotator, caplog):
    class Faulty:
        name = "faulty"

        def tag(self, text, threads):
            raise KeyError(text)

    client = create_app(replace(annotator, tagger=Faulty())).test_client()
    reply = client.post("/v1/annotate", json={"text": MARKER}, headers={"X-Request-ID": "job-7"})
    logged = JsonFormatter().format(caplog.records[0])
    assert reply.status_code == 500
    assert (json.loads(logged)["exception"], json.loads(logged)["request_id"]) == ("KeyError", "job-7")
    assert MARKER not in reply.text + logged


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_a_keyless_service_answers_to_loopback_names(client, host):
    assert client.get("/readyz", headers={"Host": host}).json["release"] == "starter"


@pytest.mark.parametrize("path", ["/v1/concepts?q=asma", "/metrics", "/openapi.json", "/docs"])
def test_the_key_guards(keyed, path):
    for wrong in ("", "Bearer", "Bearer s3cre", "Bearer ñ", "s3cret", "Basic !"):
        reply = keyed.get(path, headers={"Authorization": wrong})
        assert reply.status_code == 401
        assert any(challenge.startswith("Bearer") for challenge in reply.headers.getlist("WWW-Authenticate"))
    assert keyed.get(path, headers={"Authorization": "Bearer s3cret", "Host": "nlp.example"}).status_code == 200


def test_what_needs_no_bearer_token(keyed):
    for path in ("/", "/healthz", "/readyz"):
        with keyed.get(path) as reply:
            assert reply.status_code == 200
    assert [keyed.get(path, auth=("", "s3cret")).status_code for path in ("/docs", "/metrics")] == [200, 401]


def test_the_docs_load_only_their_own_files(client):
    page = client.get("/docs").text
    files = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert files
    assert "://" not in page
    for path in files:
        with client.get(path) as reply:
            assert reply.status_code == 200
