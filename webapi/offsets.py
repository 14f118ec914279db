"""Offsets in UTF-16 units, in which a character past U+FFFF, such as an emoji, counts as two."""

import re
from bisect import bisect_left
from dataclasses import replace
from typing import TypeVar

from dolencia_core.errors import InputError
from dolencia_core.records import AnnotatedDocument, Assertion, Cue, Mention, Span

Placed = TypeVar("Placed", Mention, Cue)


class Utf16:
    """Converts the offsets of one text."""

    def __init__(self, text: str) -> None:
        self._points = [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", text)]
        self._units = [point + before for before, point in enumerate(self._points)]

    def span_in(self, span: Span) -> Span:
        return Span(self._to_points(span.start), self._to_points(span.end))

    def document_out(self, document: AnnotatedDocument) -> AnnotatedDocument:
        if not self._points:
            return document
        mentions = (
            replace(self._moved(mention), assertion=Assertion(tuple(map(self._moved, mention.assertion.cues))))
            for mention in document.mentions
        )
        return replace(document, mentions=tuple(mentions))

    def _moved(self, placed: Placed) -> Placed:
        start, end = (offset + bisect_left(self._points, offset) for offset in (placed.start, placed.end))
        return replace(placed, start=start, end=end)

    def _to_points(self, offset: int) -> int:
        before = bisect_left(self._units, offset)
        if before and self._units[before - 1] + 1 == offset:
            raise InputError(f"The offset {offset} falls inside a surrogate pair. Check the offsets.")
        return offset - before
