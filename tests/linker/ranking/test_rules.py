import pytest

from dolencia_core.terminology import Alias, Concept
from linker.index import DENSE, NGRAM
from linker.memory import Recall
from linker.ranking.rules import RulesRanker
from linker.retrieval import Hit, Retrieved

CONCEPTS = {
    "d": Concept("d", semantic_tag="disorder", suppressed_share=0.5),
    "f": Concept("f", semantic_tag="finding"),
    "m": Concept("m", semantic_tag="morphologic abnormality"),
    "x": Concept("x"),
}


def hit(code, ngram, dense, normal="otro", language="es", preferred=False):
    found_by = NGRAM * (ngram > 0) | DENSE * (dense > 0)
    return Hit(Alias(code, normal.upper(), normal, language, "test", preferred), ngram, dense, found_by)


def rank(hits, recall=None, **settings):
    hits = sorted(hits, key=lambda hit: -hit.dense)
    return RulesRanker(**settings).rank(Retrieved("gota", "gota", hits, [], recall), CONCEPTS)


def scores(hits, **settings):
    return pytest.approx({candidate.code: candidate.score for candidate in rank(hits, **settings).candidates})


def test_the_ensemble_gives_each_concept_its_best_weighted_score():
    hits = [hit("d", 0.9, 0, "a"), hit("d", 0, 0.7, "b"), hit("f", 0, 0.8)]
    ranking = rank(hits)
    assert (ranking.codes, ranking.confidence) == (("d",), None)
    assert ranking.candidates[0] == ("d", 0.9, "A", ("ngram", "dense"))
    assert scores(hits, ngram_weight=0.5) == {"f": 0.8, "d": 0.7}
    assert scores(hits, dense_weight=0.5) == {"d": 0.9, "f": 0.4}
    assert rank(hits, ngram_weight=0.5).codes == ("f",)


def test_below_both_thresholds_there_is_no_code():
    assert rank([hit("d", 0.59, 0.59)]).codes == ()
    assert scores([hit("d", 0.5, 0.55)], ngram_threshold=0.5) == {"d": 0.5}
    assert scores([hit("d", 0.55, 0.5)], dense_threshold=0.5) == {"d": 0.5}


def test_k_counts_aliases():
    assert scores([hit("d", 0, 0.9), hit("d", 0, 0.8), hit("f", 0, 0.7)], dense_k=2) == {"d": 0.9}
    assert scores([hit("d", 0.7, 0), hit("f", 0.8, 0), hit("f", 0.9, 0)], ngram_k=2) == {"f": 0.9}


def test_only_spanish_aliases_match_by_ngrams():
    assert scores([hit("d", 1.0, 0.7, language="en")]) == {"d": 0.7}


def test_the_semantic_type_rule():
    hits = [hit(code, 0, 0.8) for code in CONCEPTS]
    assert scores(hits, disorder=1.5, finding=0.5, morphologic_abnormality=0) == {"d": 1.2, "f": 0.4, "m": 0, "x": 0.8}


def test_the_agreement_rule():
    assert scores([hit("d", 0.7, 0.7), hit("d", 0, 0.6), hit("f", 0, 0.9)], agreement=0.5) == {"d": 1.75, "f": 1.35}


def test_the_suppression_rule():
    assert scores([hit("d", 0, 0.9), hit("f", 0, 0.8)], suppression=1.0) == {"d": 0.4, "f": 0.8}


def test_the_preferred_term_rule():
    hits = [hit("d", 1, 1, "gota"), hit("f", 1, 1, "gota", preferred=True), hit("m", 1, 1, preferred=True)]
    assert scores(hits, preferred=1.2) == {"d": 1, "f": 1.2, "m": 1}


def test_the_lookup_goes_above_all_else_and_shows_no_annotation():
    hits, recall = [hit("d", 1, 1), hit("f", 0, 0.7)], Recall(("x", "f"), 1, 1.0)
    ranking = rank(hits, recall, disorder=1.5)
    assert ranking.recalled
    assert ranking.codes == ("x", "f")
    assert ranking.candidates == (
        ("x", 1.5, None, ("lookup",)),
        ("f", 1.5, "OTRO", ("dense", "lookup")),
        ("d", 1.5, "OTRO", ("ngram", "dense")),
    )
    assert rank(hits, recall, lookup=False).codes == ("d",)
