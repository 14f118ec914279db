import gzip
import json
from pathlib import Path

import pytest

from benchmarks.layouts import atom, write_gazetteer, write_rf2, zipped
from loaders.rf2.ids import FULLY_SPECIFIED, SAME_AS

ASTHMA, GOUT, FEVER, PNEUMONIA = "195967001", "90560007", "386661006", "233604007"
NAMES = [(ASTHMA, "asma", True), (GOUT, "gota", True), (FEVER, "fiebre", True)]


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Runs a command line on a store whose active release is "one", and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        result = cli(*line.split(), "--store", "store")
        assert result.exit_code == status, result.output
        return result.output

    write_gazetteer(Path("old.tsv"), NAMES)
    run("load --gazetteer old.tsv --name one")
    return run


def active(run):
    return next(release for release in json.loads(run("releases list --format json")) if release["active"])


def linked(run, term):
    [link] = json.loads(run(f"link {term} --ranker rules --format json"))["terms"]
    return [concept["code"] for concept in link["concepts"]]


def annotate(name, *rows):
    lines = (f"{note}\t{label}\t3\t8\t{span}\t{code}\n" for note, label, span, code in rows)
    Path(name).write_text("filename\tlabel\toff0\toff1\tspan\tcode\n" + "".join(lines))


def test_a_newer_file_replaces_its_kind_and_can_be_rolled_back(run):
    write_gazetteer(Path("new.tsv"), [(ASTHMA, "asma bronquial", True), NAMES[1], (PNEUMONIA, "neumonía", True)])
    assert "add --force" in run("load --gazetteer new.tsv", 1)
    assert "two (active): 3 concepts, 3 aliases" in run("load --gazetteer new.tsv --name two --force")
    assert run("releases diff one two").splitlines() == [
        "1 added, 1 retired, 1 renamed",
        f"added    {PNEUMONIA}  neumonía",
        f"retired  {FEVER}  fiebre",
        f"renamed  {ASTHMA}  asma -> asma bronquial",
    ]
    assert "is active" in run("releases delete two", 1)
    run("releases activate one")
    run("releases delete two")
    assert linked(run, "fiebre") == [FEVER]
    assert "two" not in run("releases list")


def test_a_load_adds_to_what_is_active_until_it_is_fresh(run):
    Path("MRCONSO.RRF").write_text(
        atom("C1", "ENG", "SNOMEDCT_US", "FN", GOUT, "Podagra (situation)")
        + atom("C2", "ENG", "SNOMEDCT_US", "FN", PNEUMONIA, "Pneumonia (disorder)")
    )
    assert "3 concepts, 4 aliases" in run("load --umls MRCONSO.RRF")
    assert linked(run, "podagra") == [GOUT]
    assert "3 concepts, 3 aliases" in run("load --forget umls")
    assert "1 concepts, 1 aliases" in run("load --umls MRCONSO.RRF --fresh --force")


def test_a_retired_code_answers_with_its_successor(run):
    tables = {
        "concepts": [(FEVER, 0), (PNEUMONIA, 1)],
        "descriptions": [(1, 1, PNEUMONIA, "es", FULLY_SPECIFIED, "neumonía (trastorno)")],
        "associations": [(1, 1, SAME_AS, FEVER, PNEUMONIA)],
    }
    write_rf2(Path("rf2"), "20240101", "900000000000207008", **tables)
    assert "http://snomed.info/sct/900000000000207008/version/20240101" in run("load --rf2 rf2 --name two --force")
    assert linked(run, "fiebre") == [PNEUMONIA]
    retired = json.loads(run("releases diff one two --format json"))["retired"]
    assert retired == [{"code": FEVER, "display": "fiebre", "successor": PNEUMONIA}]


def test_annotations_accumulate_and_a_later_correction_wins(run):
    annotate("a.tsv", *((note, "ENFERMEDAD", "zqxwv", ASTHMA) for note in "abc"), ("d", "SINTOMA", "calor", FEVER))
    annotate("b.tsv", ("e", "ENFERMEDAD", "zqxwv", GOUT))
    run("load --annotations a.tsv")
    assert linked(run, "zqxwv") == [ASTHMA]
    run("load --annotations b.tsv")
    assert (linked(run, "zqxwv"), active(run)["annotations"]) == ([GOUT], {"a.tsv": 3, "b.tsv": 1})
    assert "It has: a.tsv, b.tsv, gazetteer" in run("load --forget c.tsv", 1)
    run("load --forget b.tsv")
    assert linked(run, "zqxwv") == [ASTHMA]
    annotate("a.tsv", ("a", "ENFERMEDAD", "zqxwv", "NOMAP"), ("b", "ENFERMEDAD", "zqxwv", ASTHMA))
    assert "a.tsv      2 annotations" in run("load --annotations a.tsv")


def test_annotated_text_is_in_no_reply_or_search(run, annotator):
    annotate("a.tsv", ("a", "ENFERMEDAD", "asma de Zutano", ASTHMA))
    shown = run("load --annotations a.tsv") + run("releases list") + run("link asma --format json")
    assert "zutano" not in shown.lower()
    assert {hit.alias for hit in annotator.load("store").search("asma de Zutano")} == {"asma", "gota", "fiebre"}


def test_texts_fill_in_and_check_spans(run):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("Un zqxwv leve.")
    annotate("a.tsv", ("a", "SINTOMA", "", FEVER))
    assert "Choose with --label: SINTOMA" in run("load --annotations a.tsv", 1)
    assert "a.tsv, line 2: the span has no text" in run("load --annotations a.tsv --label sintoma", 1)
    run("load --annotations a.tsv --label sintoma --texts notes")
    assert linked(run, "zqxwv") == [FEVER]
    annotate("b.tsv", ("a", "ENFERMEDAD", "gripe", FEVER))
    assert "b.tsv, line 2: the offsets 3-8" in run("load --annotations b.tsv --texts notes", 1)


def test_bad_files_and_options_leave_the_store_as_it_was(run):
    Path("cut.zip").write_bytes(zipped({"MRCONSO.RRF": b"x" * 99})[:-30])
    Path("cut.tsv.gz").write_bytes(gzip.compress(Path("old.tsv").read_bytes())[:-12])
    Path("cut.json").write_text('{\n"resourceType": "Val')
    before = run("releases list")
    for line, status, message in [
        ("load --umls cut.zip", 1, "cut.zip: the archive is truncated"),
        ("load --rf2 cut.zip", 1, "cut.zip: the archive is truncated"),
        ("load --gazetteer cut.tsv.gz", 1, "cut.tsv.gz, at or after line 1: the archive is truncated"),
        ("load --valueset cut.json", 1, "cut.json, line 2: the JSON is truncated"),
        ("load --rf2 cut.zip --semantic-tag disease", 1, "'disease' is no semantic tag"),
        ("load --gazetteer old.tsv --name one", 1, "'one' exists"),
        ("load --gazetteer old.tsv --name ../one", 1, "cannot name a release"),
        ("load --gazetteer old.tsv --refset 1", 2, "--refset needs --rf2"),
        ("load", 2, "Name something to load"),
        ("releases activate two", 1, "no release 'two'"),
        ("releases diff one two", 1, "no release 'two'"),
        ("releases delete ..", 1, "cannot name a release"),
    ]:
        assert message in run(line, status)
    assert (run("releases list"), linked(run, "asma")) == (before, [ASTHMA])


def test_a_release_that_does_not_open_is_not_activated(run):
    run("load --gazetteer old.tsv --name two")
    Path("store/dolencia-releases/one/concepts.jsonl.gz").write_bytes(b"?")
    assert "cannot be read" in run("releases activate one", 1)
    assert active(run)["name"] == "two"


def test_the_default_store_adds_to_the_starter(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    cli("load", "--gazetteer", write_gazetteer(tmp_path / "g.tsv", [("LOCAL:1", "zqxwv", True)]), "--name", "own")
    assert cli("releases", "diff", "starter", "own").output.startswith("1 added, 0 retired, 0 renamed")
    assert "part of the package" in cli("releases", "delete", "starter").output
