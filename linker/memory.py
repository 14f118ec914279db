"""Annotated mentions. They are patient text: they guide linking, and never leave it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dolencia_core.terminology import SPANISH, Alias
from dolencia_core.text import normalise
from linker.encoder import Vectors
from linker.index import MemoryIndex
from linker.ngrams import Ngrams


class Remembered(NamedTuple):
    """One annotation. ``place`` is a digest of its document and offsets, by which a correction replaces it."""

    source: str
    place: str
    text: str
    codes: tuple[str, ...]
    relation: str
    load: int


class Recall(NamedTuple):
    """What annotators made of a string: its codes, how often, and the share of its annotations that agree."""

    codes: tuple[str, ...]
    times: int
    share: float


class Memory:
    def __init__(self, annotations: Sequence[Remembered], vectors: Vectors, ngrams: Ngrams) -> None:
        votes: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        loads: dict[str, int] = {}
        rows: dict[Alias, int] = {}
        for row, annotation in sorted(enumerate(annotations), key=lambda item: -item[1].load):
            normal = normalise(annotation.text)
            # Only the latest load that has a string speaks for it, so that a correction outweighs a habit.
            if loads.setdefault(normal, annotation.load) == annotation.load:
                votes[normal][annotation.codes] += 1
                if len(annotation.codes) == 1:
                    rows.setdefault(Alias(annotation.codes[0], "", normal, SPANISH, "", False), row)
        self.recalls: Mapping[str, Recall] = {
            normal: Recall(*(best := counts.most_common(1)[0]), best[1] / counts.total())
            for normal, counts in votes.items()
        }
        self.index = MemoryIndex(list(rows), vectors[list(rows.values())], ngrams)
