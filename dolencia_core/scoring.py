"""The rules of DisTEMIST's official scorer, with partial matches, intervals and calibration.

Document names are compared as they are given.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from dolencia_core.records import DISEASE, Annotation

MEASURES = ("precision", "recall", "f1")


class Sides(NamedTuple):
    """The rows that count in one document."""

    gold: list[Annotation]
    predicted: list[Annotation]


@dataclass(frozen=True, slots=True)
class Score:
    """``right`` of the ``predicted`` rows match, and ``found`` of the ``gold`` rows. Partial matches are fractions."""

    right: float = 0
    predicted: int = 0
    found: float = 0
    gold: int = 0

    @property
    def precision(self) -> float:
        return self.right / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.found / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        both = self.precision + self.recall
        return 2 * self.precision * self.recall / both if both else 0.0


class Bin(NamedTuple):
    """Answers of like confidence: their mean confidence, the share that is right, and their number."""

    confidence: float
    accuracy: float
    size: int


def by_document(gold: Iterable[Annotation], predicted: Iterable[Annotation]) -> dict[str, Sides]:
    """The disease rows of the gold's documents. Of rows with the same offsets, the first stays.

    A row of no length only names its document, which is how gold lists one that has no mentions.
    """
    gold_rows, predicted_rows = _distinct(gold), _distinct(predicted)
    return {name: Sides(gold_rows[name], predicted_rows.get(name, [])) for name in sorted(gold_rows)}


def coded(documents: Mapping[str, Sides], valid_codes: Collection[str] | None = None) -> dict[str, Sides]:
    """The rows that count for linking: those with a code, and with none outside ``valid_codes``."""

    def kept(rows: list[Annotation]) -> list[Annotation]:
        return [row for row in rows if row.codes and (valid_codes is None or all(c in valid_codes for c in row.codes))]

    return {name: Sides(kept(sides.gold), kept(sides.predicted)) for name, sides in documents.items()}


def overlapping(sides: Sides) -> Iterator[tuple[Annotation, Annotation]]:
    """Each gold row with each prediction that shares a character with it."""
    still_open: list[list[Annotation]] = [[], []]
    rows = [(side, row) for side, own in enumerate(sides) for row in own]
    for side, row in sorted(rows, key=lambda item: item[1].start):
        still_open[1 - side] = [other for other in still_open[1 - side] if other.end > row.start]
        yield from ((other, row) if side else (row, other) for other in still_open[1 - side])
        still_open[side].append(row)


def score_document(sides: Sides, *, linking: bool = False, partial: bool = False) -> Score:
    """With ``partial``, a row earns the share of its characters that its best match covers."""
    found: dict[Annotation, float] = defaultdict(float)
    right: dict[Annotation, float] = defaultdict(float)
    for gold, predicted in overlapping(sides):
        if linking and set(gold.codes) != set(predicted.codes):
            continue
        if partial or (gold.start, gold.end) == (predicted.start, predicted.end):
            shared = min(gold.end, predicted.end) - max(gold.start, predicted.start)
            found[gold] = max(found[gold], shared / (gold.end - gold.start))
            right[predicted] = max(right[predicted], shared / (predicted.end - predicted.start))
    return Score(sum(right.values()), len(sides.predicted), sum(found.values()), len(sides.gold))


def total(scores: Iterable[Score]) -> Score:
    """The micro-average."""
    return Score(*map(sum, zip(*map(astuple, scores), strict=True)))


def score_ner(gold: Iterable[Annotation], predicted: Iterable[Annotation], *, partial: bool = False) -> Score:
    return total(score_document(sides, partial=partial) for sides in by_document(gold, predicted).values())


def score_linking(
    gold: Iterable[Annotation],
    predicted: Iterable[Annotation],
    *,
    partial: bool = False,
    valid_codes: Collection[str] | None = None,
) -> Score:
    """An abstention costs recall only. When the gold's own mentions were linked, recall is their accuracy."""
    documents = coded(by_document(gold, predicted), valid_codes)
    return total(score_document(sides, linking=True, partial=partial) for sides in documents.values())


def intervals(scores: Sequence[Score], resamples: int = 1000) -> dict[str, tuple[float, float]]:
    """A 95% interval for each measure, from resampling the documents that have these scores. It is seeded."""
    counts = np.array([astuple(score) for score in scores]).reshape(-1, 4)
    generator = np.random.default_rng(0)
    samples = [Score(*generator.choice(counts, len(counts)).sum(axis=0)) for _ in range(resamples)]
    measured = [[getattr(sample, measure) for measure in MEASURES] for sample in samples]
    lows, highs = np.quantile(measured, [0.025, 0.975], axis=0).tolist()
    return {measure: (low, high) for measure, low, high in zip(MEASURES, lows, highs, strict=True)}


def reliability(answers: Iterable[tuple[float, bool]], bins: int = 10) -> list[Bin]:
    """Group answers, each a confidence and whether it was right, into bins of equal width. Empty ones are left out."""
    groups: dict[int, list[tuple[float, bool]]] = defaultdict(list)
    for confidence, right in answers:
        groups[min(int(confidence * bins), bins - 1)].append((confidence, right))
    return [
        Bin(sum(c for c, _ in group) / len(group), sum(right for _, right in group) / len(group), len(group))
        for _, group in sorted(groups.items())
    ]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The expected calibration error: the mean gap between confidence and accuracy."""
    return sum(b.size * abs(b.confidence - b.accuracy) for b in bins) / max(1, sum(b.size for b in bins))


def _distinct(rows: Iterable[Annotation]) -> dict[str, list[Annotation]]:
    documents: dict[str, dict[tuple[int, int], Annotation]] = defaultdict(dict)
    for row in rows:
        if row.label == DISEASE:
            documents[row.document].setdefault((row.start, row.end), row)
    return {name: [row for row in own.values() if row.start < row.end] for name, own in documents.items()}
