"""Splits a mention that may name several diseases."""

import re
from typing import NamedTuple

_AND = re.compile(r"\s*,\s+(?:(?:y|e|ni|o)\s+)?|\s+(?:y/o|y|e|ni|o)\s+", re.I)
_CAUSED = re.compile(
    r"\s+(?:secundari[oa]s? al?|asociad[oa]s? al?|debid[oa]s? al?|complicad[oa]s? con|con|por)\s+", re.I
)
_PREPOSITIONS = ("de", "del", "en", "a", "al", "por")
_MOST_PARTS = 4


class Split(NamedTuple):
    """``odds`` is how often the parts are the answer, when each of them is plain and the whole is not."""

    parts: tuple[str, ...]
    odds: float


def splits(mention: str) -> list[Split]:
    """The ways to read it as parts. Joined parts may share a head: "metástasis hepáticas y pulmonares"."""
    parts = [part for part in _AND.split(mention) if part]
    if len(parts) == 1:
        parts = _CAUSED.split(mention)
        return [Split(tuple(parts), 0.45)] if len(parts) == 2 else []
    if not 1 < len(parts) <= _MOST_PARTS:
        return []
    first = parts[0].split()
    if len(first) == 1:
        return [Split(tuple(parts), 0.65)]
    shared = (parts[0], *(f"{_head(first, part)} {part}" for part in parts[1:]))
    return [Split(shared, 0.75), Split(tuple(parts), 0.65)]


def _head(first: list[str], part: str) -> str:
    """The first part up to where ``part`` takes over: its first preposition, or else its last word.

    The last word is no preposition: "hepatitis A y B".
    """
    at = next((at for at, word in enumerate(first[:-1]) if at and word.lower() in _PREPOSITIONS), None)
    if at is None:
        return " ".join(first[:-1])
    return " ".join(first[: at if part.split()[0].lower() in _PREPOSITIONS else at + 1])
