"""Whether a mention is negated, uncertain, hypothetical, historical or a relative's."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dolencia_core.records import ASSERTION_KINDS, Assertion, Span
from ner_model.assertion import sentences
from ner_model.assertion.history import goes_on
from ner_model.assertion.lexicon import DATA, Lexicon, Mark
from ner_model.assertion.scopes import leading, open_at
from ner_model.assertion.sections import BULLETS, Sections
from ner_model.assertion.trailing import trailing
from ner_model.assertion.words import BREAK, Words


@dataclass(frozen=True)
class Asserter:
    """Applies the cues and headings in ``data/``. Threads can share it."""

    cues: Lexicon = field(default_factory=lambda: Lexicon.read(DATA / "cues.toml"), repr=False)
    headings: Lexicon = field(default_factory=lambda: Lexicon.read(DATA / "sections.toml"), repr=False)

    def assess(self, text: str, spans: Sequence[Span]) -> list[Assertion]:
        """What the note says of each span, in their order. They may be unsorted, and may overlap."""
        if not spans:
            return []
        words = Words.of(text)
        mentions = [Mark(*words.covered_by(span), sentences.MENTION) for span in spans]
        found: dict[Mark, dict[str, Mark]] = defaultdict(dict)
        for mention, kind, cue in self._decisions(words.plain, sorted(set(mentions))):
            found[mention].setdefault(kind, cue)
        return [_assertion(words, found[mention]) for mention in mentions]

    def _decisions(self, words: list[str], mentions: list[Mark]) -> Iterator[tuple[Mark, str, Mark]]:
        """Every mention, kind and cue. For one mention and kind, the most specific cue comes first."""
        inside = sentences.interiors(mentions, len(words))
        sections = Sections(words, self.headings, self.cues)
        done = 0
        announced: dict[str, Mark] = {}
        history: Mark | None = None
        for first, last in sentences.split(words, inside, self.cues):
            own = mentions[done : (done := bisect_left(mentions, (last,), done))]
            sections.enter(first, last, own)
            if first and words[first - 1] == BREAK and words[first] not in BULLETS:
                announced = {}
            opens_list = words[max(first, last - 2) : last] == [":", BREAK]
            if not (own or sections.current or opens_list or history):
                continue
            marks = sentences.read(words, first, last, own, inside, self.cues)
            after = list(trailing(words, marks))
            yield from after
            yield from leading(words, marks, {cue for _, _, cue in after if "or" not in cue.roles})
            yield from ((mention, kind, cue) for mention in own for kind, cue in announced.items())
            yield from sections.cover(marks)
            if history and goes_on(marks, first):
                yield from ((mention, "historical", history) for mention in own)
            elif words[first] != BREAK or words[first - 1] != ".":
                history = _open_history(words, marks, last)
            if opens_list:
                announced = open_at(words, marks, last - 2)


def _open_history(words: list[str], marks: list[Mark], last: int) -> Mark | None:
    """The cue of a list of past diseases that is still open at the sentence's full stop."""
    cue = next((mark for mark in marks if "history" in mark.roles), None)
    if not cue or words[last - 1] != ".":
        return None
    kinds = open_at(words, marks, last - 1)
    denied = "negated" in kinds and kinds["negated"].first < cue.first
    return cue if "historical" in kinds and "family" not in kinds and not denied else None


def _assertion(words: Words, cues: dict[str, Mark]) -> Assertion:
    """A relative's disease is no part of the patient's own history, and nor is one that may come."""
    own = cues.keys().isdisjoint({"family", "hypothetical"})
    kinds = [kind for kind in ASSERTION_KINDS if kind in cues and (own or kind != "historical")]
    return Assertion(tuple(words.cue(kind, cues[kind].first, cues[kind].last) for kind in kinds))
