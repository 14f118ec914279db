"""Follows a note's headings, to say which sentences are the patient's history and which the family's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ner_model.assertion.lexicon import Lexicon, Mark
from ner_model.assertion.sentences import MENTION
from ner_model.assertion.words import BREAK

BULLETS = frozenset({"-", "9", "#", ">", "]", "="})

_LONGEST_LABEL = 6
_OF_THE_PATIENT = frozenset({"episode", "arrival", "patient", "now"})


class Section(NamedTuple):
    kind: str
    heading: Mark
    inline: bool
    """Whether its text starts on the heading's line. Such a section ends with its paragraph."""


@dataclass
class Sections:
    """Give each sentence in turn to ``enter``, then to ``cover``."""

    words: Sequence[str]
    headings: Lexicon
    cues: Lexicon
    current: Section | None = None
    _outer: Section | None = None
    """The personal history that ``current`` is a part of."""
    _examined: bool = False
    _filled: bool = False

    def enter(self, first: int, last: int, mentions: Sequence[Mark]) -> None:
        """Open or end a section, if this sentence does."""
        words, current = self.words, self.current
        before = [BREAK, *words[max(0, first - 3) : first]]
        starts_line = before[-1] == BREAK
        if words[first] == BREAK:
            ends_paragraph = starts_line and self._filled and words[last : last + 1] != ["-"]
            if current and ends_paragraph and (current.inline or current.kind == "family"):
                self.current = self._outer
            return
        start = next((at for at in range(first, last) if words[at] not in BULLETS), first)
        mark = self.headings.at(words, start)
        roles = mark.roles if mark else frozenset()
        self._examined |= "examination" in roles
        if mark and self._is_heading(mark, starts_line or before[-3:] == [BREAK, "9", "."]):
            self._open(mark)
            start = mark.last
        elif "not_history" in roles or (current and starts_line and self._is_label(first, last, mentions)):
            self.current = self._outer = None
        elif current and current.inline and "narrative" in roles:
            self.current = self._outer
        else:
            self._filled = True
        for at in range(start + 1, last):
            if words[at] == ":":
                self._open_before(start, at)

    def cover(self, marks: Sequence[Mark]) -> Iterator[tuple[Mark, str, Mark]]:
        """The mentions of the sentence that are in the section, which ends where the present episode starts."""
        dated = any("date" in mark.roles for mark in marks)
        named = False
        for mark in marks:
            named |= "relative" in mark.roles
            if not self.current or mark.first < self.current.heading.last:
                continue
            if mark.roles is MENTION:
                yield mark, self.current.kind, self.current.heading
            elif "episode" in mark.roles and not dated and not named:
                self.current = self._outer = None
            elif self.current.kind == "family" and not named and mark.roles & _OF_THE_PATIENT:
                self.current = self._outer

    def _is_heading(self, mark: Mark, starts_line: bool) -> bool:
        after = [*self.words[mark.last : mark.last + 2], BREAK, BREAK]
        alone = after[0] in (BREAK, "-", "=", "#") or after[:2] in ([".", BREAK], [".", "-"])
        return after[0] == ":" or (starts_line and alone)

    def _is_label(self, first: int, last: int, mentions: Sequence[Mark]) -> bool:
        """Whether the line opens with a heading that is in no list. "Madre:" and "Asma: leve" are items."""
        opening = self.words[first : min(last, first + _LONGEST_LABEL + 1)]
        if ":" not in opening or opening[0] in BULLETS or "1999" in opening[: opening.index(":")]:
            return False
        colon = first + opening.index(":")
        named = any("relative" in mark.roles for mark in self.cues.find(self.words, first, colon))
        return not named and not (mentions and mentions[0].first < colon)

    def _open_before(self, start: int, colon: int) -> None:
        """Open the section of a heading in the middle of a sentence: "varón con antecedentes personales:"."""
        for at in range(max(start, colon - _LONGEST_LABEL), colon):
            if (mark := self.headings.at(self.words, at)) and mark.last == colon:
                if mark.roles.isdisjoint({"within", "empty", "narrative"}):
                    self._open(mark)
                return

    def _open(self, mark: Mark) -> None:
        body = self.words[mark.last : mark.last + 2]
        inline = self._filled = BREAK not in body
        if "family" in mark.roles:
            self.current = self._outer if self._is_empty(mark.last + 1) else Section("family", mark, inline)
        elif "historical" in mark.roles or ("historical_at_first" in mark.roles and not self._examined):
            self.current = Section("historical", mark, inline)
            self._outer = self._outer if inline else self.current
        elif "within" not in mark.roles:
            self.current = self._outer = None
        elif self.current and self.current.kind == "family":
            self.current = self._outer

    def _is_empty(self, body: int) -> bool:
        said = self.headings.at(self.words, body) if body < len(self.words) else None
        return bool(said and "empty" in said.roles and self.words[said.last : said.last + 1] in (["."], [BREAK]))
