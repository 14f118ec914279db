"""Reads a file of phrases by role, and finds those phrases in a note."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

DATA = Path(__file__).parent / "data"


class Mark(NamedTuple):
    """A stretch of words, end exclusive, and the roles that it can play."""

    first: int
    last: int
    roles: frozenset[str]


@dataclass(frozen=True)
class Lexicon:
    phrases: dict[str, frozenset[str]]
    """Every phrase with its roles, and every beginning of a phrase with none."""

    @classmethod
    def read(cls, path: Path) -> Self:
        data = tomllib.loads(path.read_text(encoding="utf-8"))

        def filled(pattern: str) -> str:
            return re.sub(r"<(\w+)>", lambda name: filled(data["words"][name[1]]), pattern)

        phrases: dict[str, frozenset[str]] = defaultdict(frozenset)
        for role, patterns in data["roles"].items():
            for pattern in patterns:
                for phrase in expand(filled(pattern)):
                    phrases[phrase] |= {role}
        for phrase in list(phrases):
            while (phrase := phrase.rpartition(" ")[0]) and phrase not in phrases:
                phrases[phrase] = frozenset()
        return cls(dict(phrases))

    def at(self, words: Sequence[str], first: int, borders: Container[int] = ()) -> Mark | None:
        """The longest phrase that starts at this word and runs into none of ``borders``."""
        phrase, last, found = words[first], first + 1, None
        while (roles := self.phrases.get(phrase)) is not None:
            if roles:
                found = Mark(first, last, roles)
            if last == len(words) or last in borders:
                break
            phrase, last = f"{phrase} {words[last]}", last + 1
        return found

    def find(self, words: Sequence[str], first: int, last: int, borders: Container[int] = ()) -> Iterator[Mark]:
        """The phrases that start in this stretch, left to right, with no overlap."""
        free = first
        for at in range(first, last):
            if at >= free and words[at] in self.phrases and (mark := self.at(words, at, borders)):
                free = mark.last
                yield mark


def expand(pattern: str) -> list[str]:
    """Every phrase that a pattern stands for: "(|no) sospech(a|o)" gives four."""
    groups: list[tuple[list[str], list[str]]] = []
    done: list[str] = []
    growing = [""]
    for piece in re.findall(r"[(|)]|[^(|)]+", pattern):
        if piece == "(":
            groups.append((done, growing))
            done, growing = [], [""]
        elif piece == "|":
            done, growing = done + growing, [""]
        elif piece == ")":
            endings = done + growing
            done, beginnings = groups.pop()
            growing = [beginning + ending for beginning in beginnings for ending in endings]
        else:
            growing = [beginning + piece for beginning in growing]
    return [" ".join(phrase.split()) for phrase in done + growing]
