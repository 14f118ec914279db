"""Words and sentences, from spaCy."""

import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import spacy
from spacy.language import Language

from dolencia_core.errors import ModelError
from dolencia_core.text import WORD, unwrap

LINE_BREAK = "\n"
"""The word that stands for a line break that no full stop explains."""

_PARAGRAPH = re.compile(r"\S[^\r\n]*")
# spaCy's tokenizer is quadratic in the length of a run, and keeps each run whole in its vocabulary.
_LONG_RUN = re.compile(r"\S{64}(?=\S)|\s{256}(?=\s)")
_MOST_STRINGS = 30_000


@dataclass(frozen=True, slots=True)
class Segments:
    """A text's words, their offsets, and the index of the first word of each sentence."""

    words: list[str]
    offsets: list[tuple[int, int]]
    sentence_starts: list[int]


class Segmenter:
    """Splits with ``spacy.blank("es")`` or an installed pipeline, then splits tokens at punctuation ("fiebre.Gota")."""

    def __init__(self, pipeline: str | None = None) -> None:
        self._pipeline = pipeline
        self._lock = threading.Lock()
        self._renew()

    def _renew(self) -> None:
        self._nlp = _load(self._pipeline)
        # A large pipeline is slow to load, so it may first double.
        self._most_strings = 2 * len(self._nlp.vocab.strings) + _MOST_STRINGS

    def split(self, text: str) -> Segments:
        words: list[str] = []
        offsets: list[tuple[int, int]] = []
        sentence_starts: list[int] = []
        for paragraph in _PARAGRAPH.finditer(unwrap(text)):
            if words and words[-1] not in (".", LINE_BREAK):
                words.append(LINE_BREAK)
                offsets.append((offsets[-1][1], paragraph.start()))
            for start, end, opens_sentence in self._tokens(paragraph[0], paragraph.start()):
                if opens_sentence and sentence_starts[-1:] != [len(words)]:
                    sentence_starts.append(len(words))
                for word in WORD.finditer(text, start, end):
                    words.append(word[0])
                    offsets.append(word.span())
        return Segments(words, offsets, [start for start in sentence_starts if start < len(words)])

    def _tokens(self, paragraph: str, origin: int) -> Iterator[tuple[int, int, bool]]:
        cuts = [0, *(run.end() for run in _LONG_RUN.finditer(paragraph)), len(paragraph)]
        for left, right in pairwise(cuts):
            with self._lock:
                # spaCy keeps every string that it has seen.
                if len(self._nlp.vocab.strings) > self._most_strings:
                    self._renew()
                # Lone surrogates cannot be hashed; the replacement keeps the length.
                doc = self._nlp(paragraph[left:right].encode(errors="replace").decode())
                rows = doc.to_array(["IDX", "LENGTH", "SENT_START"]).tolist()
            for index, length, opens in rows:
                yield origin + left + index, origin + left + index + length, opens == 1


def _load(pipeline: str | None) -> Language:
    try:
        nlp = spacy.load(pipeline, exclude=["ner", "lemmatizer"]) if pipeline else spacy.blank("es")
    except OSError:
        raise ModelError(
            f"The spaCy pipeline {pipeline!r} is not installed. Install it: python -m spacy download {pipeline}"
        ) from None
    if not {"parser", "senter", "sentencizer"} & set(nlp.pipe_names):
        nlp.add_pipe("sentencizer")
    return nlp
