import csv
import io
import json
import os
from pathlib import Path

import pytest

from dolencia import Annotator

NOTE = "Varón de 58 años con diabetes mellitus tipo 2 e insuficiencia cardíaca."
CODES = ["44054006", "84114007"]
EXAMPLES = Path(__file__).parents[3] / "docs/examples"


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_note(tmp_path, monkeypatch, annotator):
    """The models are loaded once, except where a test names a store."""
    load = Annotator.load
    monkeypatch.setattr(Annotator, "load", lambda store=None, **_: load(store) if store else annotator)
    monkeypatch.chdir(tmp_path)
    Path("notas").mkdir()
    Path("notas/n1.txt").write_text(NOTE, encoding="utf-8")


def codes(document):
    return [concept["code"] for mention in document["mentions"] for concept in mention["concepts"]]


def documents(result):
    return list(map(json.loads, result.stdout.splitlines()))


def test_a_note_is_coded_as_in_the_library(cli, annotator):
    result = cli("annotate", "--text", NOTE, "--format", "json", "--top-k", 2)
    reply = json.loads(result.stdout)
    assert (result.exit_code, result.stderr) == (0, "")
    assert (reply["release"], reply["tagger"]) == (annotator.provenance.release, annotator.provenance.tagger)
    assert reply["documents"] == [annotator.annotate(NOTE, top_k=2).to_dict()]
    assert codes(reply["documents"][0]) == CODES


def test_the_example_note_shows_each_assertion(cli):
    lines = cli("annotate", EXAMPLES / "nota.txt").stdout.splitlines()
    for code, kind in {"59282003": "negated", "84114007": "uncertain", "254837009": "family", "13645005": ""}.items():
        assert any(code in line and kind in line for line in lines), code


@pytest.mark.parametrize(
    ("options", "piped", "id"),
    [
        ([], NOTE.encode("cp1252"), "text"),
        ([], json.dumps({"id": "n7", "text": NOTE}).encode(), "n7"),
        ([], f"id;text\nn7;{NOTE}\n".encode(), "n7"),
        (["--id-column", "k", "--text-column", "v"], f"v,k\n{NOTE},n7\n".encode(), "n7"),
    ],
)
def test_standard_input(cli, options, piped, id):
    [document] = documents(cli("annotate", "-", "--format", "jsonl", *options, input=piped))
    assert (document["id"], codes(document)) == (id, CODES)


def test_a_bad_file_is_named_and_the_run_goes_on(cli):
    Path("alta.docx").write_bytes(b"PK\x03\x04")
    result = cli("annotate", "nope.txt", "alta.docx", "notas", "--format", "jsonl")
    assert result.exit_code == 1
    assert [(d["id"], "error" in d) for d in documents(result)] == [("nope", True), ("alta", True), ("n1", False)]
    for message in ("nope.txt: No such file", "alta.docx is a Word", "1 annotated, 2 failed"):
        assert message in result.stderr


def test_an_empty_note(cli):
    result = cli("annotate", "--text", "", "--format", "jsonl")
    assert (result.exit_code, documents(result)) == (0, [{"id": "text", "mentions": []}])
    assert "the note is empty" in result.stderr


def test_given_mentions_skip_the_tagger(cli):
    Path("m.tsv").write_text("filename\toff0\toff1\nes-n1\t21\t38\nn9\t0\t4\n")
    result = cli("annotate", "notas", "--mentions", "m.tsv", "--format", "tsv")
    assert result.stdout.splitlines()[1:] == ["n1\tT1\tENFERMEDAD\t21\t38\tdiabetes mellitus\t73211009"]
    assert "no note, such as n9" in result.stderr


def test_each_note_keeps_its_patient(cli):
    table = ["annotate", EXAMPLES / "notas.csv", "--patient-column", "patient", "--format"]
    rows = csv.DictReader(io.StringIO(cli(*table, "csv").stdout))
    assert {row["id"]: row["patient"] for row in rows} == {
        "n1": "Patient/101",
        "n2": "Patient/101",
        "n3": "Patient/202",
    }
    bundles = cli(*table, "fhir").stdout.splitlines()
    assert [("Patient/101" in line, "Patient/202" in line) for line in bundles] == [(True, False)] * 2 + [(False, True)]
    assert "Patient/9" in cli("annotate", "notas", "--patient", "Patient/9", "--format", "fhir").stdout


@pytest.mark.parametrize(("name", "opening"), [("a.csv", "id,"), ("a.jsonl", '{"id"'), ("new/a.html", "<!doctype")])
def test_the_suffix_chooses_the_format(cli, name, opening):
    assert cli("annotate", "notas", "-o", name).exit_code == 0
    output = Path(name).read_text(encoding="utf-8")
    assert output.lower().startswith(opening)
    assert CODES[0] in output
    assert not Path(f"{name}.partial").exists()


def test_a_patient_that_fhir_cannot_name_fails_one_note(cli):
    Path("n.csv").write_text("id,nhc,text\nn1,sin número,Asma.\nn2,42,Tiene asma.\n", encoding="utf-8")
    result = cli("annotate", "n.csv", "--patient-column", "nhc", "--format", "fhir")
    [bundle] = documents(result)
    assert bundle["entry"][0]["resource"]["subject"] == {"reference": "Patient/42"}
    assert result.exit_code == 1
    assert "n1: The patient is not a FHIR reference" in result.stderr


def test_brat_stays_in_its_folder(cli):
    Path("n.jsonl").write_text(json.dumps({"id": "../x", "text": NOTE + "\r\n"}))
    assert cli("annotate", "n.jsonl", "--format", "brat", "-o", "out").exit_code == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["%2E.%2Fx.ann", "%2E.%2Fx.txt", "annotation.conf"]
    assert Path("out/%2E.%2Fx.txt").read_bytes() == (NOTE + "\r\n").encode()
    assert "SNOMED_CT:44054006" in Path("out/%2E.%2Fx.ann").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("notas/n1.txt -o notas/n1.txt", "overwrite an input"),
        ("notas/n1.txt -o alias.txt", "overwrite an input"),
        ("notas -o notas/n1.txt", "overwrite an input"),
        ("notas --uncoded notas/n1.txt", "overwrite an input"),
        ("notas --format brat -o notas", "overwrite an input"),
        ("notas/n1.txt --format brat -o notas", "overwrite an input"),
        ("notas -o a.csv --uncoded a.csv", "the same file"),
        ("notas -o mine", "in the way"),
        ("notas/n1.txt -o notas", "is a folder"),
        ("notas --format brat", "Name one with -o"),
        ("notas --format fhir --patient a/b", "not a FHIR reference"),
        ("notas --resume", "--resume needs"),
        ("notas --text asma", "in one way"),
        ("", "in one way"),
        ("notas --store nowhere", "no active release"),
    ],
)
def test_refusals(cli, arguments, message):
    Path("alias.txt").hardlink_to("notas/n1.txt")
    Path("mine.partial/kept").mkdir(parents=True)
    result = cli("annotate", *arguments.split())
    assert result.exit_code != 0
    assert message in result.stderr
    assert Path("notas/n1.txt").read_text(encoding="utf-8") == NOTE
    assert Path("mine.partial/kept").exists()


def test_an_earlier_output_survives_a_failed_run(cli):
    out = Path("out.jsonl")
    out.write_text("earlier")
    out.chmod(0o600)
    assert "Nothing was written" in cli("annotate", "nope.txt", "-o", out).stderr
    assert out.read_text() == "earlier"
    assert cli("annotate", "notas", "nope.txt", "-o", out).exit_code == 1
    assert Path("out.jsonl.earlier-1").read_text() == "earlier"
    assert (len(out.read_bytes().splitlines()), out.stat().st_mode & 0o777) == (2, 0o600)


def test_a_pipe_is_written_not_replaced(cli):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert cli("annotate", "notas", "--format", "tsv", "-o", "pipe").exit_code == 0
        assert b"44054006" in reader.read()
    assert Path("pipe").is_fifo()


def test_uncoded_terms_come_commonest_first(cli):
    notes = {"a": "=wwk Xqzv xqzv asma", "b": "XQZV"}
    spans = {id: [{"start": start, "end": start + 4} for start in range(0, len(text), 5)] for id, text in notes.items()}
    Path("n.jsonl").write_text(
        "\n".join(json.dumps({"id": id, "text": notes[id], "mentions": spans[id]}) for id in notes)
    )
    cli("annotate", "n.jsonl", "--uncoded", "u.csv")
    rows = [row[:3] for row in csv.reader(Path("u.csv").read_text(encoding="utf-8").splitlines())]
    assert rows == [["term", "mentions", "documents"], ["Xqzv", "3", "2"], ["'=wwk", "1", "1"]]


def test_link(cli, annotator):
    terms = ["neumonía", "xqzv wwk"]
    known, unknown = (block.splitlines()[0] for block in cli("link", *terms).stdout.strip().split("\n\n"))
    assert known.startswith("neumonía: 233604007 ")
    assert unknown.startswith("xqzv wwk: no code")
    reply = json.loads(cli("link", *terms, "--format", "json", "--top-k", 1).stdout)
    assert reply["terms"] == [link.to_dict() for link in annotator.link(terms, top_k=1)]


@pytest.mark.parametrize(
    ("term", "message"), [(" ", "Term 1 is empty"), ("a" * 1_001, "limit of 1,000")], ids=["0", "1"]
)
def test_link_refuses(cli, term, message):
    result = cli("link", term)
    assert result.exit_code != 0
    assert message in result.stderr
