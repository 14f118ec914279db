"""Aligned columns for a terminal."""

import re
import unicodedata
from collections.abc import Sequence

from dolencia_core.records import AnnotatedDocument, Link

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WIDEST = 48


def inert(text: str) -> str:
    """Spell out the characters that would move a terminal's cursor, recolour it or reverse its text."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def document_table(document: AnnotatedDocument) -> str:
    rows = [("span", "mention", "code", "concept", "confidence", "assertion")]
    for mention in document.mentions:
        first, *others = _concepts(mention)
        span, kinds = f"{mention.start}-{mention.end}", ", ".join(mention.assertion.kinds) or "present"
        rows.append((span, mention.text, *first, _number(mention.confidence), kinds))
        rows += [("", "", *other, "", "") for other in others]
    return _block(document.id, _aligned(rows) if document.mentions else ["No mentions."])


def link_table(link: Link) -> str:
    """The answer, then the candidates that it was chosen from."""
    answer = " + ".join(f"{code} {display}".strip() for code, display in _concepts(link))
    confidence = "" if link.confidence is None else f" (confidence {link.confidence:.2f})"
    rows = [("candidate", "concept", "score", "alias", "found by")]
    rows += [
        (c.concept.code, c.concept.display or "", _number(c.score), c.alias or "", ", ".join(c.found_by))
        for c in link.candidates
    ]
    title = f"{link.text}: {answer if link.concepts else 'no code'}{confidence}"
    return _block(title, _aligned(rows) if link.candidates else [])


def _concepts(link: Link) -> list[tuple[str, str]]:
    return [(concept.code, concept.display or "") for concept in link.concepts] or [("-", "(no code)")]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _block(title: str, lines: Sequence[str]) -> str:
    return inert(title) + "\n" + "".join(f"  {line}\n" for line in lines) + "\n"


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[*map(_cell, row[:-1]), inert(row[-1])] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _cell(text: str) -> str:
    shown = inert(" ".join(unicodedata.normalize("NFC", text).split()))
    return shown if len(shown) <= _WIDEST else shown[: _WIDEST - 1] + "…"
