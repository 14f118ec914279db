import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core.records import Annotation
from dolencia_core.scoring import (
    Score,
    Sides,
    calibration_error,
    intervals,
    overlapping,
    reliability,
    score_linking,
    score_ner,
)


def row(start, end, *codes, document="a", label="ENFERMEDAD", text=""):
    return Annotation(document, start, end, text, label, codes)


def test_offsets_must_be_equal_and_text_is_not_compared():
    score = score_ner([row(0, 4, text="gota"), row(5, 9), row(20, 24)], [row(0, 4, text="asma"), row(5, 10)])
    assert (score.precision, score.recall, score.f1) == pytest.approx((1 / 2, 1 / 3, 0.4))


def test_only_diseases_count():
    assert score_ner([row(0, 4), row(5, 9, label="SINTOMA")], [row(0, 4, label="SINTOMA")]) == Score(0, 0, 0, 1)


def test_rows_with_the_same_offsets_collapse_to_the_first():
    assert score_linking([row(0, 4, "A"), row(0, 4, "B")], [row(0, 4, "B"), row(0, 4, "A")]) == Score(0, 1, 0, 1)


@pytest.mark.parametrize(("codes", "f1"), [("BA", 1), ("ABA", 1), ("A", 0), ("ABC", 0)])
def test_codes_are_a_set_with_no_partial_credit(codes, f1):
    assert score_linking([row(0, 4, "A", "B")], [row(0, 4, *codes)]).f1 == f1


def test_documents_absent_from_gold_are_ignored_unless_it_names_them():
    predicted = [row(0, 4), row(0, 4, document="b")]
    assert score_ner([row(0, 4)], predicted) == Score(1, 1, 1, 1)
    assert score_ner([row(0, 4), row(0, 0, document="b")], predicted) == Score(1, 2, 1, 1)


def test_scores_are_micro_averaged():
    gold = [row(0, 4), row(5, 9), row(10, 14), row(0, 4, document="b")]
    assert score_ner(gold, gold[3:]).recall == 1 / 4


def test_an_abstention_counts_for_ner_and_costs_linking_recall_only():
    gold, predicted = [row(0, 4, "A"), row(5, 9, "B")], [row(0, 4, "A"), row(5, 9)]
    assert score_ner(gold, predicted).f1 == 1
    assert score_linking(gold, predicted) == Score(1, 1, 1, 2)


def test_a_gold_mention_without_a_code_should_get_none():
    assert score_linking([row(0, 4), row(5, 9)], [row(0, 4), row(5, 9, "A")]) == Score(0, 1, 0, 0)


def test_a_row_with_an_invalid_code_is_dropped_from_both_sides():
    gold = [row(0, 4, "A"), row(5, 9, "A", "X"), row(10, 14, "B")]
    predicted = [row(0, 4, "A"), row(10, 14, "X")]
    assert score_linking(gold, predicted, valid_codes={"A", "B"}) == Score(1, 1, 1, 2)


def test_a_partial_match_earns_the_share_that_its_best_match_covers():
    gold, predicted = [row(0, 10, "A")], [row(0, 2, "A"), row(4, 12, "B")]
    assert score_ner(gold, predicted, partial=True) == Score(1 + 6 / 8, 2, 0.6, 1)
    assert score_linking(gold, predicted, partial=True) == Score(1, 2, 0.2, 1)


def test_nothing_scores_zero():
    assert score_ner([], []).f1 == score_linking([row(0, 4, "A")], []).f1 == calibration_error([]) == 0


ROWS = st.lists(st.builds(lambda at, size: row(at, at + size), st.integers(0, 30), st.integers(1, 9)), unique=True)


@given(ROWS, ROWS)
def test_the_sweep_finds_what_comparing_all_pairs_does(gold, predicted):
    expected = {(g, p) for g in gold for p in predicted if g.start < p.end and p.start < g.end}
    found = list(overlapping(Sides(gold, predicted)))
    assert (set(found), len(found)) == (expected, len(expected))
    assert score_ner(gold, predicted).right == len(set(gold) & set(predicted))
    assert score_ner(gold, predicted).f1 <= score_ner(gold, predicted, partial=True).f1 <= 1


def test_intervals_resample_documents():
    scores = [Score(5, 5, 5, 5), Score(0, 5, 0, 5)] * 50
    assert intervals(scores)["f1"] == pytest.approx((0.4, 0.6), abs=0.015)
    assert intervals(scores) == intervals(scores)
    assert intervals([Score(1, 2, 1, 4)])["recall"] == (0.25, 0.25)


def test_calibration_error_weighs_each_bin_by_its_size():
    bins = reliability([(1.0, True), (0.9, True), (0.95, False), (0.25, False)])
    assert bins == [(0.25, 0, 1), pytest.approx((0.95, 2 / 3, 3))]
    assert calibration_error(bins) == pytest.approx((0.25 + 3 * (0.95 - 2 / 3)) / 4)
