"""Cuts a text into the stretches that a model reads at once, and spells them for the compact tagger."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from tokenizers import Tokenizer

from dolencia_core.text import fold

OPEN, CLOSE, PAD, MASK = range(4)
"""Piece ids of the special tokens, in the order of the vocabulary."""

LOWER, TITLE, UPPER, MIXED, CASELESS, MARKED = range(6)
"""Letter case, which the model reads beside the folded pieces. MARKED opens a window with other conventions."""

_MOST_PIECES_A_WORD = 12


@dataclass(frozen=True, slots=True)
class Window:
    """Words ``start:end`` are read, and words ``keep_start:keep_end`` take their labels from this reading."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def windows(sizes: Sequence[int], sentence_starts: Sequence[int], limit: int) -> Iterator[Window]:
    """Pack whole sentences into windows of ``limit`` pieces. A longer sentence is read in overlapping windows."""
    totals = [0, *accumulate(sizes)]
    boundaries = [0, *sentence_starts, len(sizes)]
    start = kept = 0
    while kept < len(sizes):
        reach = max(bisect_right(totals, totals[start] + limit) - 1, kept + 1)
        boundary = boundaries[bisect_right(boundaries, reach) - 1]
        if boundary > kept:
            yield Window(start, boundary, kept, boundary)
            start = kept = boundary
        else:
            margin = (reach - kept) // 5
            yield Window(start, reach, kept, reach - margin)
            start, kept = reach - 2 * margin, reach - margin


def plain(word: str) -> str:
    """The spelling that the compact tagger reads, the same with or without capitals, accents and tildes."""
    return fold(word).replace("ñ", "n").encode(errors="replace").decode() or "?"


def _case(word: str) -> int:
    if word == word.lower():
        return LOWER
    word = unicodedata.normalize("NFC", word)
    if word[1:] == word[1:].lower() and word[1:].isalpha():
        return TITLE
    return UPPER if word.isupper() else MIXED


def cases(words: Sequence[str]) -> list[int]:
    """Each word's letter case. In a stretch written in capitals, case says nothing."""
    found = [_case(word) for word in words]
    lettered = sum(word[0].isalpha() for word in words)
    return [CASELESS] * len(words) if found.count(UPPER) > 0.8 * lettered else found


class Speller:
    """Turns words into the compact tagger's inputs."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.pieces = lru_cache(maxsize=15_000)(self._pieces)

    def _pieces(self, word: str) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(plain(word)).ids[:_MOST_PIECES_A_WORD])

    def inputs(self, words: Sequence[str]) -> tuple[list[int], list[int], list[int]]:
        """A window's piece ids, their letter case, and each word's number of pieces."""
        ids, shapes, sizes = [OPEN], [LOWER], []
        for word, case in zip(words, cases(words), strict=True):
            pieces = self.pieces(word)
            ids += pieces
            shapes += [case] * len(pieces)
            sizes.append(len(pieces))
        return [*ids, CLOSE], [*shapes, LOWER], sizes
