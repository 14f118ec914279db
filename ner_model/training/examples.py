"""Training windows, roughened into the ways in which real notes are written."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dolencia_core.records import LabelledText
from dolencia_core.text import WORD
from ner_model.labels import BEGIN, END, INSIDE, OUTSIDE, SINGLE, to_labels, to_word_spans
from ner_model.segment import LINE_BREAK, Segmenter, Segments
from ner_model.windows import MARKED, MASK, Speller, windows

UNKNOWN = -1
"""The label of every word, for a kind of mention that was not annotated in its text."""

Row = tuple[str, tuple[int, ...]]
"""A word, and its label for each kind of mention. Diseases come first."""


@dataclass(frozen=True)
class Corpus:
    """Texts of one origin. Each epoch reads ``share`` of them; the model is told when ``marked`` conventions apply."""

    texts: Sequence[LabelledText]
    share: float = 1.0
    marked: bool = False


@dataclass(frozen=True)
class Prepared:
    segments: Segments
    rows: list[Row]


@dataclass(frozen=True)
class Example:
    ids: list[int]
    shapes: list[int]
    sizes: list[int]
    labels: list[tuple[int, ...]]


def prepare(text: LabelledText, kinds: Sequence[str], segmenter: Segmenter) -> Prepared:
    segments = segmenter.split(text.text)
    columns = [
        to_labels(
            len(segments.words),
            to_word_spans(segments.offsets, [(a.start, a.end) for a in text.annotations if a.label == kind]),
        )
        if kind in text.labels
        else [UNKNOWN] * len(segments.words)
        for kind in kinds
    ]
    return Prepared(segments, list(zip(segments.words, zip(*columns, strict=True), strict=True)))


def examples(
    text: Prepared, speller: Speller, limit: int, marked: bool, names: Sequence[str], rng: random.Random
) -> Iterator[Example]:
    """One epoch's windows of a text. Their length varies, so that a sentence has new neighbours each time."""
    sizes = [len(speller.pieces(word)) for word in text.segments.words]
    limit = limit if rng.random() < 0.5 else rng.randint(limit // 5, limit)
    for window in windows(sizes, text.segments.sentence_starts, limit):
        rows = text.rows[window.start : window.end]
        if names and rng.random() < 0.3:
            rows = _replace_mentions(rows, names, rng)
        if rng.random() < 0.15:
            rows = _break_lines(rows, rng)
        words = [word for word, _ in rows]
        style = rng.random()
        if style < 0.15:
            words = [word.upper() if style < 0.12 else word.lower() for word in words]
        ids, shapes, word_sizes = speller.inputs(
            [_mistype(word, rng) if rng.random() < 0.02 else word for word in words]
        )
        ids[1:-1] = [MASK if rng.random() < 0.05 else piece for piece in ids[1:-1]]
        if marked:
            shapes[0] = MARKED
        yield Example(ids, shapes, word_sizes, [labels for _, labels in rows])


def _replace_mentions(rows: list[Row], names: Sequence[str], rng: random.Random) -> list[Row]:
    """Put other diseases in the place of some that overlap no other kind of mention."""
    result: list[Row] = []
    start = None
    for word, labels in rows:
        if labels[0] in (BEGIN, SINGLE):
            start = len(result)
        result.append((word, labels))
        if labels[0] not in (END, SINGLE) or start is None or rng.random() >= 0.5:
            continue
        if all(label <= OUTSIDE for _, row in result[start:] for label in row[1:]):
            name = rng.choice(names)
            words = WORD.findall(name[0].upper() + name[1:] if result[start][0].istitle() else name)
            new = to_labels(len(words), [(0, len(words))])
            result[start:] = [(word, (label, *labels[1:])) for word, label in zip(words, new, strict=True)]
    return result


def _break_lines(rows: list[Row], rng: random.Random) -> list[Row]:
    """End sentences and listed diseases with a line break, and leave a stray break here and there."""
    result: list[Row] = []
    for index, (word, labels) in enumerate(rows):
        listed = word == "," and index > 0 and rows[index - 1][1][0] in (END, SINGLE)
        ends_item = (word == "." or listed) and max(labels) <= OUTSIDE and rng.random() < 0.7
        result.append((LINE_BREAK if ends_item else word, labels))
        if rng.random() < 0.04:
            within = tuple(INSIDE if label in (BEGIN, INSIDE) else min(label, OUTSIDE) for label in labels)
            result.append((LINE_BREAK, within))
    return result


def _mistype(word: str, rng: random.Random) -> str:
    if len(word) < 6:
        return word
    at = rng.randrange(1, len(word) - 1)
    return word[:at] + rng.choice(["", word[at] * 2]) + word[at + 1 :]
