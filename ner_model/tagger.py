"""Finds disease mentions: split, read in windows, decode, clean up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dolencia_core.parallel import spread
from dolencia_core.records import Span
from dolencia_core.runtime import ExportedModel, is_exported
from ner_model.labels import disjoint, span_probabilities
from ner_model.segment import LINE_BREAK, Segmenter
from ner_model.windows import Speller, Window, windows

BUNDLED = Path(__file__).parent / "bundled"

LIKELY = 0.4
"""The probability from which a span is a mention. About half of the best F1 maximises F1."""


class Reader(Protocol):
    """A model that scores the labels of the words in one window."""

    @property
    def limit(self) -> int: ...

    def size(self, word: str) -> int: ...

    def read(self, words: Sequence[str]) -> NDArray[np.float32]: ...


@dataclass(frozen=True)
class CompactReader:
    run: Callable[..., NDArray[np.float32]]
    speller: Speller
    limit: int

    def size(self, word: str) -> int:
        return len(self.speller.pieces(word))

    def read(self, words: Sequence[str]) -> NDArray[np.float32]:
        ids, shapes, sizes = self.speller.inputs(words)
        counts = np.array(sizes)
        totals = np.add.reduceat(self.run(ids=ids, shapes=shapes)[1:-1], counts.cumsum() - counts)
        return np.asarray(totals / counts[:, None], np.float32)


@dataclass(frozen=True)
class Tagger:
    reader: Reader
    segmenter: Segmenter
    name: str

    def tag(self, text: str, threads: int = 1) -> list[Span]:
        segments = self.segmenter.split(text)
        words, offsets = segments.words, segments.offsets
        if not words:
            return []

        def read(w: Window) -> NDArray[np.float32]:
            return self.reader.read(words[w.start : w.end])[w.keep_start - w.start : w.keep_end - w.start]

        cut = list(windows(list(map(self.reader.size, words)), segments.sentence_starts, self.reader.limit))
        found = span_probabilities(np.concatenate(spread(read, cut, threads)))
        likely = disjoint(
            sorted((span for span in found if found[span] >= LIKELY), key=found.__getitem__, reverse=True)
        )
        spans = ((*clean_up(words, start, end), found[start, end]) for start, end in likely)
        return [
            Span(offsets[start][0], offsets[end - 1][1], probability)
            for start, end, probability in spans
            if start < end
        ]


def clean_up(words: Sequence[str], start: int, end: int) -> tuple[int, int]:
    """Cut a mention at a line break, unless its sentence plainly runs on, and mend the signs at its ends."""
    while start < end and not words[start][0].isalnum():
        start += 1
    end = next((at for at in range(start, end - 1) if words[at] == LINE_BREAK and not words[at + 1].islower()), end)
    while start < end and not words[end - 1][0].isalnum() and not _belongs(words[start:end]):
        end -= 1
    if start < end < len(words) and words[end] == ")" and _belongs(words[start : end + 1]):
        end += 1
    return start, end


def _belongs(words: Sequence[str]) -> bool:
    """Whether the last sign is part of the name: "hepatitis (VHC)", "VIH+"."""
    return words[-1] in "+%" or (words[-1] == ")" and words.count("(") == words.count(")"))


def load_tagger(model: str | None = None, spacy_pipeline: str | None = None) -> Tagger:
    """The bundled tagger, a folder written by ``dolencia train ner``, or any hub tagger."""
    folder = BUNDLED if model in (None, "bundled") else Path(model or "")
    if folder == BUNDLED or is_exported(folder):
        exported = ExportedModel(folder, "tagger")
        reader = CompactReader(exported, Speller(exported.tokenizer), exported.settings["window"])
        name = f"{'bundled' if folder == BUNDLED else folder.resolve().name}@{exported.settings['fingerprint']}"
        return Tagger(reader, Segmenter(spacy_pipeline), name)
    from ner_model.hub import HubReader

    hub = HubReader(model or "")
    return Tagger(hub, Segmenter(spacy_pipeline), hub.name)
