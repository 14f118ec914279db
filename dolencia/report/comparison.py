"""Predictions against gold: the scores, and each error."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from dolencia_core.errors import InputError
from dolencia_core.records import DISEASE, Annotation
from dolencia_core.scoring import (
    MEASURES,
    Score,
    Sides,
    by_document,
    coded,
    intervals,
    overlapping,
    score_document,
    total,
)
from loaders.codes import checked_code
from loaders.corpus import document_key, read_annotations
from loaders.tables import is_header, read_table, read_text


class Figures(NamedTuple):
    """A score with the 95% interval of each measure."""

    score: Score
    intervals: Mapping[str, tuple[float, float]]

    @classmethod
    def of(cls, documents: Sequence[Score]) -> Self:
        return cls(total(documents), intervals(documents))

    def to_dict(self) -> dict[str, Any]:
        return {**{measure: getattr(self.score, measure) for measure in MEASURES}, "intervals": self.intervals}


class Task(NamedTuple):
    strict: Figures
    partial: Figures

    @classmethod
    def of(cls, documents: Mapping[str, Sides], *, linking: bool) -> Self:
        def figures(partial: bool) -> Figures:
            return Figures.of([score_document(sides, linking=linking, partial=partial) for sides in documents.values()])

        return cls(figures(partial=False), figures(partial=True))

    def to_dict(self) -> dict[str, Any]:
        score = self.strict.score
        counts = {"gold": score.gold, "predicted": score.predicted, "correct": round(score.right)}
        return {**self.strict.to_dict(), **counts, "partial": self.partial.to_dict()}


class Mistake(NamedTuple):
    """``kind`` is missed, spurious, boundary, wrong code or no code."""

    kind: str
    gold: Annotation | None
    predicted: Annotation | None
    place: Annotation


@dataclass(frozen=True)
class Comparison:
    """``links`` are the rows that count for linking. ``ignored`` documents have predictions and no gold."""

    mentions: Mapping[str, Sides]
    links: Mapping[str, Sides]
    ner: Task
    linking: Task | None
    ignored: int

    def rows(self) -> list[tuple[str, Figures]]:
        tasks = [("NER", self.ner), ("linking", self.linking)]
        return [(f"{name}, {match}", own) for name, task in tasks if task for match, own in task._asdict().items()]

    def to_dict(self) -> dict[str, Any]:
        return {
            "ner": self.ner.to_dict(),
            "linking": self.linking.to_dict() if self.linking else None,
            "documents": len(self.mentions),
            "ignored_documents": self.ignored,
        }

    def mistakes(self) -> list[Mistake]:
        """In reading order."""
        found = (
            mistake
            for name, sides in self.mentions.items()
            for mistake in _mistakes(sides, self.links[name] if self.linking else Sides([], []))
        )
        return sorted(found, key=lambda mistake: (mistake.place.document, mistake.place.start))


def compare(gold: Path, predictions: Path, valid_codes: Collection[str] | None = None) -> Comparison:
    """Score two DisTEMIST TSV files or brat folders. Linking is scored if both can hold codes."""
    gold_rows, predicted_rows = _read(gold), _read(predictions)
    mentions = by_document(gold_rows, predicted_rows)
    if not mentions:
        raise InputError(f"{gold} has no row labelled {DISEASE}, so there is nothing to score. Check its labels.")
    links = coded(mentions, valid_codes)
    both_coded = _has_codes(gold, gold_rows) and _has_codes(predictions, predicted_rows)
    return Comparison(
        mentions,
        links,
        Task.of(mentions, linking=False),
        Task.of(links, linking=True) if both_coded else None,
        len({row.document for row in predicted_rows if row.label == DISEASE} - mentions.keys()),
    )


def read_valid_codes(path: Path) -> set[str]:
    """A table's ``code`` column or, with no such header, what each line starts with."""
    lines = read_text(path).splitlines()
    if any(is_header(line, ["code"]) for line in lines[:100]):
        cells = [(number, row["code"]) for number, row in read_table(path, ["code"])]
    else:
        cells = [(number, line.split()[0]) for number, line in enumerate(lines, 1) if line.strip()]
    codes = {checked_code(cell, f"{path}, line {number}") for number, cell in cells if cell}
    if not codes:
        raise InputError(f"{path} holds no codes. Give one a line, or a table with a code column.")
    return codes


def _read(path: Path) -> list[Annotation]:
    """A brat file names its document even when it is empty."""
    named = [Annotation(file.stem, 0, 0, "") for file in path.glob("*.ann")]
    return [replace(row, document=document_key(row.document)) for row in [*named, *read_annotations(path)]]


def _has_codes(path: Path, rows: Sequence[Annotation]) -> bool:
    """A table in which every row abstains has a code column all the same."""
    if any(row.codes for row in rows):
        return True
    return path.is_file() and any(is_header(line, ["off0", "code"]) for line in read_text(path).splitlines())


def _mistakes(sides: Sides, links: Sides) -> Iterator[Mistake]:
    pairs = list(overlapping(sides))
    exact = {g: p for g, p in pairs if (g.start, g.end) == (p.start, p.end)}
    coded_gold, coded_predictions = set(links.gold), set(links.predicted)
    for gold, predicted in exact.items():
        expected = set(gold.codes if gold in coded_gold else ())
        if expected != set(predicted.codes if predicted in coded_predictions else ()):
            yield Mistake("wrong code" if predicted.codes else "no code", gold, predicted, gold)
    settled = set(exact.values())
    near = [(gold, predicted) for gold, predicted in pairs if gold not in exact and predicted not in settled]
    yield from (Mistake("boundary", gold, predicted, gold) for gold, predicted in near)
    told_gold, told_predictions = {*exact, *(gold for gold, _ in near)}, settled | {row for _, row in near}
    yield from (Mistake("missed", row, None, row) for row in sides.gold if row not in told_gold)
    yield from (Mistake("spurious", None, row, row) for row in sides.predicted if row not in told_predictions)
