"""A note as a row of plain words, the same whatever its case, accents, spacing and line ends."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

from dolencia_core.records import Cue, Span
from dolencia_core.text import WORD, fold, unwrap

BREAK = "\n"

_TOKEN = re.compile(rf"(\d{{1,9}}(?:[.,:/]\d{{1,9}}){{1,3}}|{WORD.pattern}|\r\n?|\n)")
_SAME = {"\r\n": BREAK, "\r": BREAK, "(": "[", ")": "]", "–": "-", "—": "-", "−": "-", "•": "-", "·": "-", "*": "-"}


@dataclass(frozen=True, slots=True)
class Words:
    text: str
    plain: list[str]
    starts: list[int]
    ends: list[int]

    @classmethod
    def of(cls, text: str) -> Self:
        parts = _TOKEN.split(unwrap(text))
        edges = list(accumulate(map(len, parts)))
        tokens = parts[1::2]
        plain = {token: _plain(token) for token in set(tokens)}
        return cls(text, [plain[token] for token in tokens], edges[:-1:2], edges[1::2])

    def covered_by(self, span: Span) -> tuple[int, int]:
        """The words that a span touches, end exclusive."""
        first = bisect_right(self.ends, span.start)
        return first, max(first, bisect_left(self.starts, span.end))

    def cue(self, kind: str, first: int, last: int) -> Cue:
        start, end = self.starts[first], self.ends[last - 1]
        return Cue(kind, start, end, self.text[start:end])


def _plain(token: str) -> str:
    if token.isalpha() and token.isascii():
        return token.lower()
    if token[0].isdecimal():
        return "1999" if len(token) == 4 and token.isdecimal() and token[:2] in ("19", "20") else "9"
    return _SAME.get(token) or fold(token).replace("ñ", "n")
