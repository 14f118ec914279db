import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core.formats import Result, brat, render
from dolencia_core.records import AnnotatedDocument, Assertion, Cue, Failure, Mention, Provenance
from dolencia_core.terminology import Concept
from loaders.corpus import read_corpus

PROVENANCE = Provenance("r1", "t1")
ASTHMA, PNEUMONIA = Concept("195967001", "asma", "disorder"), Concept("233604007", "neumonía", "disorder")
TEXT = "No asma y\r\nneumonía. Zzz."
DOCUMENT = AnnotatedDocument(
    "n1",
    TEXT,
    (
        Mention(TEXT[3:19], (ASTHMA, PNEUMONIA), 0.91234, (), 3, 19, Assertion((Cue("negated", 0, 2, "No"),))),
        Mention("Zzz", (), 0.1, (), 21, 24, Assertion()),
    ),
)
FAILURE = Failure("n2", "Too long.")


def written(format, *documents, **options):
    return "".join(render(format, (Result(document, "Patient/1") for document in documents), PROVENANCE, **options))


def whole(id, text):
    return AnnotatedDocument(id, text, (Mention(text, (ASTHMA,), None, (), 0, len(text), Assertion()),))


def test_table():
    assert written("table", DOCUMENT, FAILURE, AnnotatedDocument("n3", "", ())) == (
        "n1\n"
        "  span   mention          code       concept    confidence  assertion\n"
        "  3-19   asma y neumonía  195967001  asma       0.91        negated\n"
        "                          233604007  neumonía\n"
        "  21-24  Zzz              -          (no code)  0.10        present\n"
        "\nn3\n  No mentions.\n\n"
    )


@pytest.mark.parametrize("format", ["table", "json", "jsonl", "tsv", "csv"])
def test_control_characters_are_inert(format):
    output = written(format, whole("a\x1b]0;x\x07", "b\x1b[2J\x9b\x08\u2028"))
    assert not set(output) & set("\x1b\x07\x9b\x08\u2028")


def test_json_and_json_lines_keep_a_failure_in_its_place():
    documents = [DOCUMENT.to_dict(), {"id": "n2", "error": "Too long."}]
    assert json.loads(written("json", DOCUMENT, FAILURE)) == {"release": "r1", "tagger": "t1", "documents": documents}
    assert json.loads(written("json"))["documents"] == []
    assert list(map(json.loads, written("jsonl", DOCUMENT, FAILURE).splitlines())) == documents


def test_tsv():
    assert written("tsv", DOCUMENT, FAILURE) == (
        "filename\tmark\tlabel\toff0\toff1\tspan\tcode\n"
        "n1\tT1\tENFERMEDAD\t3\t19\tasma y  neumonía\t195967001+233604007\n"
        "n1\tT2\tENFERMEDAD\t21\t24\tZzz\tNOMAP\n"
    )


def test_csv():
    assert written("csv", DOCUMENT, FAILURE).splitlines() == [
        "id,patient,start,end,text,code,display,semantic_tag,confidence,"
        "negated,uncertain,hypothetical,historical,family,release,tagger",
        "n1,Patient/1,3,19,asma y  neumonía,195967001+233604007,asma + neumonía,disorder + disorder,0.9123,"
        "true,false,false,false,false,r1,t1",
        "n1,Patient/1,21,24,Zzz,,,,0.1,false,false,false,false,false,r1,t1",
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_a_formula_stays_text(text):
    [row] = csv.DictReader(io.StringIO(written("csv", whole(text, text))))
    assert row["id"] == row["text"] == f"'{text}"


def test_a_semicolon_cannot_open_a_cell_in_a_spanish_excel():
    assert "a;'=1" in written("csv", whole("n1", "a;=1"))


def test_brat():
    assert brat.standoff(DOCUMENT) == (
        "T1\tENFERMEDAD 3 9;11 19\tasma y neumonía\n"
        "N1\tReference T1 SNOMED_CT:195967001\tasma\n"
        "N2\tReference T1 SNOMED_CT:233604007\tneumonía\n"
        "A1\tNegated T1\n"
        "T2\tENFERMEDAD 21 24\tZzz\n"
    )


@given(st.sets(st.text("./\\%2EF:ñ\0", min_size=1, max_size=6) | st.text("ñ", min_size=99, max_size=130)))
def test_each_id_has_its_own_name_inside_the_folder(ids):
    stems = {brat.file_stem(id) for id in ids}
    assert len(stems) == len(ids)
    for stem in stems:
        assert Path(stem).name == stem
        assert len(stem.encode()) <= 200
        assert not set(stem) & set("\\:\0")


@given(st.text('aé😀 "\t\r\n', max_size=10))
def test_tsv_and_brat_are_read_back(tmp_path_factory, middle):
    folder = tmp_path_factory.mktemp("out")
    document = whole("n1", f'"{middle}z')
    (folder / "n1.txt").write_bytes(document.text.encode())
    (folder / "n1.ann").write_bytes(brat.standoff(document).encode())
    (folder / "a.tsv").write_bytes(written("tsv", document).encode())
    for source in (folder, folder / "a.tsv"):
        [row] = read_corpus([source], [folder])[0].annotations
        assert (row.start, row.end, row.codes) == (0, len(document.text), ("195967001",))


@pytest.mark.parametrize("format", ["table", "json", "jsonl", "tsv", "csv", "fhir"])
def test_a_document_is_written_before_the_next_is_read(format):
    pieces = []

    def results():
        yield Result(DOCUMENT)
        assert "195967001" in "".join(pieces)
        yield Result(whole("n2", "asma"))

    for piece in render(format, results(), PROVENANCE):
        pieces.append(piece)
    assert "n2" in "".join(pieces)
