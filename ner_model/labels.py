"""Offsets to labels on words, and label scores back to spans with probabilities.

The labels are IOB with the last word of a mention told apart (IOBES). The only valid label sequences are the paths of
a two-state automaton, outside a mention or inside one, and a span's probability sums over all of those paths.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
LABELS = 5

_NEGLIGIBLE = 0.02


def to_word_spans(offsets: Sequence[tuple[int, int]], spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """The words that each span touches. Of overlapping spans, the longest stays."""
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    touched = [(bisect_right(ends, start), bisect_left(starts, end)) for start, end in spans]
    return disjoint(sorted((span for span in touched if span[0] < span[1]), key=lambda span: span[0] - span[1]))


def disjoint(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Keep each span that overlaps no span kept before it, and sort those by position."""
    taken: set[int] = set()
    kept = []
    for start, end in spans:
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            kept.append((start, end))
    return sorted(kept)


def to_labels(length: int, spans: Iterable[tuple[int, int]]) -> list[int]:
    labels = [OUTSIDE] * length
    for start, end in spans:
        labels[start:end] = [SINGLE] if end - start == 1 else [BEGIN, *[INSIDE] * (end - start - 2), END]
    return labels


def span_probabilities(scores: NDArray[np.float32]) -> dict[tuple[int, int], float]:
    """The probability of each plausible span of words, from a row of five log scores a word."""
    weights = np.exp(np.maximum(scores.astype(np.float64) - scores.max(axis=1, keepdims=True), -40)).tolist()
    forward, scales = [], []
    closed, opened = 1.0, 0.0
    for outside, begin, inside, end, single in weights:
        forward.append(closed)
        closed, opened = closed * (outside + single) + opened * end, closed * begin + opened * inside
        scales.append(scale := closed + opened)
        closed, opened = closed / scale, opened / scale
    backward = [(1 / closed, 0.0)]
    for (outside, begin, inside, end, single), scale in zip(weights[::-1], scales[::-1], strict=True):
        closed, opened = backward[-1]
        backward.append(
            ((closed * (outside + single) + opened * begin) / scale, (closed * end + opened * inside) / scale)
        )
    backward.reverse()

    found = {}
    for start, before in enumerate(forward):
        if (alone := before * weights[start][SINGLE] / scales[start] * backward[start + 1][0]) > _NEGLIGIBLE:
            found[start, start + 1] = alone
        path, word = before * weights[start][BEGIN] / scales[start], start + 1
        while path * backward[word][1] > _NEGLIGIBLE:
            if (ended := path * weights[word][END] / scales[word] * backward[word + 1][0]) > _NEGLIGIBLE:
                found[start, word + 1] = ended
            path *= weights[word][INSIDE] / scales[word]
            word += 1
    return found
