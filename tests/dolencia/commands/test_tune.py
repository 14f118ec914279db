import json
import shutil

import pytest

from dolencia import Annotator
from linker.bundled import ENCODER, STARTER_TSV
from linker.training.folds import report_digest
from loaders.starter import read_starter

HEADER = "filename\tlabel\toff0\toff1\tspan\tcode\tsemantic_rel\n"


@pytest.fixture(scope="module")
def entries():
    return [entry for entry in read_starter(STARTER_TSV).entries if len(entry.names) > 2][::60]


@pytest.fixture
def links(entries, tmp_path):
    """Each concept's second name, in a report of its own. Every fifth has its neighbour's code, so there are misses."""
    rows = [
        f"n{n}\tENFERMEDAD\t0\t{len(name)}\t{name}\t{entries[n - (n % 5 == 4)].code}\tEXACT\n"
        for n, name in enumerate(entry.names[1].text for entry in entries)
    ]
    (path := tmp_path / "links.tsv").write_text(HEADER + "".join(rows), encoding="utf-8")
    return path


@pytest.fixture
def load(cli, entries, tmp_path):
    def load(*more):
        rows = "".join(f"{entry.code}\tes\t{entry.names[0].text}\tdisorder\t1\n" for entry in entries)
        (path := tmp_path / "terms.tsv").write_text(f"code\tlanguage\tterm\tsemantic_tag\tmainterm\n{rows}", "utf-8")
        assert cli("load", "--store", tmp_path / "store", "--gazetteer", path, "--name", "first", *more).exit_code == 0
        return tmp_path / "store"

    return load


def test_it_writes_a_new_release_and_leaves_the_old_one(cli, load, links, entries):
    before = Annotator.load(store := load())
    result = cli("tune", "--store", store, "--annotations", links, "--trials", 4, "--name", "tuned")
    assert "Release tuned is active." in result.stdout
    figures = dict(line.split(": ") for line in result.stdout.splitlines()[:-1])
    assert float(figures["tuned rules, F1"]) >= float(figures["plain ensemble, F1"]) > 0.3

    after = before.refreshed()
    assert after.provenance.release == "tuned"
    assert set(after.release.learned.usage) <= {entry.code for entry in entries}
    assert after.link([entries[0].names[0].text], min_confidence=0)[0].codes == (entries[0].code,)
    assert not after.release.retriever.memory.recalls
    assert after.store.open("first").learned.usage == before.release.learned.usage


def test_it_refuses_reports_that_the_encoder_has_seen(cli, load, links, tmp_path):
    settings = shutil.copytree(ENCODER, tmp_path / "encoder") / "dolencia.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"reports_seen": report_digest("n3")}))
    store = load("--encoder", settings.parent)
    result = cli("tune", "--store", store, "--annotations", links)
    assert (result.exit_code, Annotator.load(store).provenance.release) == (1, "first")
    assert "was trained on some of these reports" in result.stderr
    assert cli("tune", "--store", store, "--annotations", links, "--ranker", "rules", "--trials", 1).exit_code == 0


@pytest.mark.parametrize(("rows", "message"), [(2, "too few documents"), (30, "at least 50 linked mentions")])
def test_too_few_annotations_are_refused(cli, load, links, rows, message):
    links.write_text("".join(links.read_text("utf-8").splitlines(keepends=True)[: rows + 1]), "utf-8")
    result = cli("tune", "--store", load(), "--annotations", links)
    assert result.exit_code == 1
    assert message in result.stderr
