from dataclasses import replace

import pytest

from dolencia.report.analysis import WHOLE, Answer, analyse, link_in_steps, score_at
from dolencia_core.records import Annotation
from dolencia_core.scoring import Score
from dolencia_core.terminology import Entry, Name, Source
from linker.building.load import load
from linker.ranking.rules import RulesRanker
from linker.stores import open_store


def gold(text, code, document="n1", start=0):
    return Annotation(document, start, start + len(text), text, codes=(code,))


GOLD = [gold("neumonía", "P"), gold("quiste", "C", "n2"), gold("xq zzz", "P", "n3"), gold("¿?", "X", "n4")]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Only the rules tell the two cysts apart, and only an annotation knows "xq zzz"."""
    entries = [
        Entry("P", (Name("neumonía"),), semantic_tag="disorder"),
        Entry("M", (Name("quiste"),), semantic_tag="morphologic abnormality"),
        Entry("C", (Name("quistes"),), semantic_tag="disorder"),
    ]
    store = open_store(tmp_path_factory.mktemp("store"))
    manifest = load(store, [Source("tiny", "gazetteer", entries)], {"mine": [gold("XQ zzz", "P")]})
    rules = RulesRanker(ngram_threshold=0.3, dense_threshold=0.9, morphologic_abnormality=0.1)
    return replace(store.open(manifest.name), rules=rules)


def test_each_step_adds_its_own_part(release):
    steps = link_in_steps(release, GOLD, {})
    assert list(steps)[:6] == ["n-grams", "encoder", "ensemble", "+ rules", "+ lookup", "learned ranker"]
    assert [answer.codes for answer in steps["n-grams"]] == [("P",), ("M",), (), ()]
    assert [answer.codes for answer in steps["encoder"][:2]] == [("P",), ("M",)]
    assert [answer.codes for answer in steps["+ rules"]] == [("P",), ("C",), (), ()]
    assert [answer.codes for answer in steps["+ lookup"]] == [("P",), ("C",), ("P",), ()]


def test_the_analysis_of_a_release_with_no_learned_ranker(release):
    analysis = analyse(replace(release, learned=None), GOLD, {})
    assert analysis.ablation[WHOLE].score == Score(3, 3, 3, 4)
    assert analysis.familiarity == {"seen": Score(1, 1, 1, 1), "unseen": Score(2, 2, 2, 3)}
    assert analysis.semantic_types["gold"] == {"disorder": 3, "not in the release": 1}
    assert analysis.semantic_types["before reranking"]["morphologic abnormality"] == 1
    assert analysis.semantic_types["after the rules"] == {"disorder": 2, "no code": 2}
    assert not analysis.calibration


def test_the_whole_linker_reads_the_note(release):
    note = "Neumonía (NMN). La NMN mejora."
    rows = [gold("quistes", "C", "bare"), gold("Neumonía", "P"), gold("NMN", "P", start=note.rindex("NMN"))]
    steps = link_in_steps(replace(release, learned=None), rows, {"n1": note})
    assert [answer.codes for answer in steps[WHOLE]] == [("C",), ("P",), ("P",)]
    assert not steps["+ lookup"][2].right


def test_more_candidates_trade_precision_for_recall():
    answers = [Answer(gold("a", "A"), candidates=("B", "A", "C")), Answer(gold("b", "B"), candidates=("B",))]
    assert [score_at(k, answers) for k in (1, 2, 3)] == [Score(1, 2, 1, 2), Score(2, 3, 2, 2), Score(2, 4, 2, 2)]
