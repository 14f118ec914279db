import itertools
import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_model.labels import (
    BEGIN,
    END,
    INSIDE,
    LABELS,
    OUTSIDE,
    SINGLE,
    disjoint,
    span_probabilities,
    to_labels,
    to_word_spans,
)

SPANS = st.lists(st.tuples(st.integers(0, 24), st.integers(1, 6)).map(lambda span: (span[0], span[0] + span[1])))


def by_brute_force(scores):
    total, found = 0.0, Counter()
    for labels in itertools.product(range(LABELS), repeat=len(scores)):
        if re.fullmatch("(O|S|BI*E)*", path := "".join("OBIES"[label] for label in labels)):
            total += (weight := math.exp(sum(float(row[label]) for row, label in zip(scores, labels, strict=True))))
            found.update({mention.span(): weight for mention in re.finditer("S|BI*E", path)})
    return {span: weight / total for span, weight in found.items()}


def test_labels():
    assert to_labels(5, [(0, 1), (2, 5)]) == [SINGLE, OUTSIDE, BEGIN, INSIDE, END]


@given(SPANS.map(disjoint))
def test_offsets_survive_the_round_trip_through_labels(spans):
    offsets = [(4 * word, 4 * word + 3) for word in range(30)]
    characters = [(offsets[start][0], offsets[end - 1][1]) for start, end in spans]
    labels = to_labels(30, to_word_spans(offsets, characters))
    found = span_probabilities(20 * np.eye(LABELS, dtype=np.float32)[labels])
    assert found == pytest.approx(dict.fromkeys(spans, 1.0))


def test_a_span_takes_the_words_that_it_touches_and_the_longest_stays():
    offsets = [(0, 4), (5, 9), (10, 14), (15, 19)]
    assert to_word_spans(offsets, [(5, 9), (2, 11), (14, 15), (16, 17)]) == [(0, 3), (3, 4)]


def test_the_earlier_of_two_overlapping_spans_stays():
    assert disjoint([(4, 6), (5, 9), (0, 4)]) == [(0, 4), (4, 6)]


@given(st.integers(1, 5), st.sampled_from([0.5, 2, 5]), st.integers(0, 1000))
def test_probabilities_are_those_of_all_valid_paths(words, spread, seed):
    scores = np.random.default_rng(seed).normal(0, spread, (words, LABELS)).astype(np.float32)
    expected = {span: p for span, p in by_brute_force(scores).items() if p > 0.02}
    assert span_probabilities(scores) == pytest.approx(expected)


def test_extreme_scores_on_a_long_text_still_give_probabilities():
    scores = np.random.default_rng(1).normal(0, 300, (5_000, LABELS)).astype(np.float32)
    covered = np.zeros(len(scores))
    for (start, end), probability in span_probabilities(scores).items():
        covered[start:end] += probability
    assert covered.max() == pytest.approx(1)


def test_no_words_have_no_spans():
    assert span_probabilities(np.zeros((0, LABELS), np.float32)) == {}
