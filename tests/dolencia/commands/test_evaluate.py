import json
import re

import pytest

HEADER = "filename\tmark\tlabel\toff0\toff1\tspan"
MARKUP = "<img src=x onerror=alert(1)>"
NOTE = f"Varón con diabetes mellitus, asma grave, gota y anemia. {MARKUP} Tos."
DIABETES, OTHER = "73211009", "LOCAL:1"


@pytest.fixture
def table(tmp_path):
    def write(name, rows, document="n1", codes=True):
        lines = [HEADER + "\tcode" * codes]
        for span, code in rows:
            start = NOTE.index(span)
            lines.append(f"{document}\tT1\tENFERMEDAD\t{start}\t{start + len(span)}\t{span}" + f"\t{code}" * codes)
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def files(table):
    gold = [("diabetes mellitus", DIABETES), ("asma grave", "A"), ("gota", "B"), ("anemia", "C"), ("Tos", "D")]
    predicted = [("diabetes mellitus", DIABETES), ("asma", "A"), ("gota", OTHER), ("anemia", "NOMAP"), (MARKUP, "E")]
    return "--gold", table("gold.tsv", gold, "es-n1"), "--predictions", table("predicted.tsv", predicted)


@pytest.fixture
def evaluate(cli):
    return lambda *arguments: json.loads(cli("evaluate", *arguments, "--format", "json").stdout)


def measures(scores):
    return [round(scores[measure], 4) for measure in ("precision", "recall", "f1")]


@pytest.mark.parametrize(
    ("example", "task", "expected"),
    [("entities", "ner", [0.9091, 0.8333, 0.8696]), ("linking", "linking", [0.7, 0.7778, 0.7368])],
)
def test_it_reproduces_the_official_scorer(evaluate, shared_data, example, task, expected):
    stem = shared_data / "distemist/scorer_examples" / example
    assert measures(evaluate("--gold", f"{stem}_gold.tsv", "--predictions", f"{stem}_predicted.tsv")[task]) == expected


def test_it_scores_both_tasks_with_or_without_the_prefix(cli, evaluate, files):
    scores = evaluate(*files)
    assert measures(scores["ner"]) == [0.6, 0.6, 0.6]
    assert measures(scores["ner"]["partial"])[:2] == [0.8, 0.68]
    assert measures(scores["linking"]) == [0.25, 0.2, 0.2222]
    assert re.search(r"linking, strict +0.2500 +0.2000 +0.2222 ", cli("evaluate", *files).stdout)


@pytest.mark.parametrize(
    "codes",
    ["{}\nB\n", "code\tterm\n{}\tdiabetes\nB\tgota\n", 'Lista\r\nTerm;Code\r\n"diabetes; DM";{}\r\ngota;B\r\n'],
    ids=["list", "gazetteer", "excel"],
)
def test_valid_codes_may_be_a_gazetteer(evaluate, files, tmp_path, codes):
    (tmp_path / "codes.tsv").write_bytes(codes.format(DIABETES).encode())
    assert measures(evaluate(*files, "--valid-codes", tmp_path / "codes.tsv")["linking"])[:2] == [1, 0.5]


@pytest.mark.parametrize(("codes", "message"), [("B\n1.23457E+14\n", "line 2"), ("code\tterm\n", "holds no codes")])
def test_valid_codes_that_would_score_wrongly_are_refused(cli, files, tmp_path, codes, message):
    (tmp_path / "codes.tsv").write_text(codes)
    result = cli("evaluate", *files, "--valid-codes", tmp_path / "codes.tsv")
    assert result.exit_code == 1
    assert message in result.stderr


def test_linking_is_null_without_a_code_column_and_zero_when_all_abstain(evaluate, table):
    coded, bare = table("coded.tsv", [("gota", "B")]), table("bare.tsv", [("gota", "")], codes=False)
    for gold, predicted in [(coded, bare), (bare, coded)]:
        scores = evaluate("--gold", gold, "--predictions", predicted)
        assert (scores["ner"]["f1"], scores["linking"]) == (1, None)
    for rows in ([("gota", "NOMAP")], []):
        assert measures(evaluate("--gold", coded, "--predictions", table("none.tsv", rows))["linking"]) == [0, 0, 0]


def test_an_empty_brat_file_is_a_document_with_no_mentions(evaluate, table, tmp_path):
    (tmp_path / "brat").mkdir()
    (tmp_path / "brat/n1.ann").touch()
    assert (
        evaluate("--gold", tmp_path / "brat", "--predictions", table("p.tsv", [("gota", "B")]))["ner"]["predicted"] == 1
    )


def test_it_tells_of_ignored_documents_empty_gold_and_a_malformed_row(cli, table):
    gold, other = table("gold.tsv", [("gota", "B")]), table("other.tsv", [("gota", "B")], "n2")
    assert "lacks them: 1." in cli("evaluate", "--gold", gold, "--predictions", other).stderr
    assert "nothing to score" in cli("evaluate", "--gold", table("empty.tsv", []), "--predictions", gold).stderr
    other.write_text(f"{HEADER}\nn1\tT1\tENFERMEDAD\tx\t4\tgota\n")
    result = cli("evaluate", "--gold", gold, "--predictions", other)
    assert (result.exit_code, "other.tsv, line 2" in result.stderr) == (1, True)


def test_the_report_has_every_part_and_keeps_markup_as_text(cli, files, tmp_path):
    (tmp_path / "n1.txt").write_text(NOTE, encoding="utf-8")
    assert cli("evaluate", *files, "--report", tmp_path / "out", "--texts", tmp_path).exit_code == 0
    [path] = (tmp_path / "out").iterdir()
    page = path.read_text(encoding="utf-8")
    for part in ("+ lookup", "learned ranker", "against k", "Before reranking", "calibration error", "unseen", "Varón"):
        assert part in page
    assert re.findall(r"<tr><td>([a-z ]+)</td>", page) == ["boundary", "wrong code", "no code", "spurious", "missed"]
    assert "&lt;img" in page
    assert not re.search(r"<img|<link|<script [^>]|https?:|url\(", page)


def test_without_a_release_the_report_says_what_is_missing(cli, files, tmp_path):
    result = cli("evaluate", *files, "--report", tmp_path, "--store", tmp_path / "no-store")
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert (result.exit_code, "lacks the analysis" in result.stderr) == (0, True)
    assert "are missing. The store has no active release" in page
    assert "wrong code (1)" in page
