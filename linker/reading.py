"""What a mention says, once its note is taken into account."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from dolencia_core.records import Span
from dolencia_core.text import normalise, tidy
from linker.abbreviations import Guess, definitions, likeliest, senses_of, without_definition
from linker.composites import Split, splits

_TOKEN = re.compile(r"(\w+(?:-\w+)?)(\.(?=\s|$))?")
_ELEMENT = re.compile(r"\b(?:déficit|deficiencia|carencia|depósitos?|exceso) de Ca$", re.I)  # Calcium, not cancer.
_CONTEXT_CHARACTERS = 600
_SHORT_WORDS = 2


@dataclass(frozen=True, slots=True)
class Reading:
    """``spelled`` has its abbreviations expanded, rightly with probability ``sureness``.

    ``written`` is as in the note, and None if only the note can tell what it means. ``fuller`` is the latest earlier
    mention that begins with the same words.
    """

    written: str | None = field(repr=False)
    spelled: str = field(repr=False)
    sureness: float
    splits: Sequence[Split] = field(repr=False)
    fuller: str | None = field(default=None, repr=False)

    @property
    def terms(self) -> list[str]:
        return [self.spelled, *filter(None, [self.written]), *(part for split in self.splits for part in split.parts)]


def read_mentions(text: str, spans: Sequence[Span]) -> list[Reading]:
    mentions = [tidy(text[span.start : span.end]) for span in spans]
    defined = definitions(text, map(without_definition, mentions))
    readings: dict[int, Reading] = {}
    fuller: dict[str, str] = {}
    for index, span in sorted(enumerate(spans), key=lambda item: item[1].start):
        around = text[max(0, span.start - _CONTEXT_CHARACTERS) : span.end + _CONTEXT_CHARACTERS]
        reading = _read(mentions[index], defined, around)
        words = normalise(reading.spelled).split()
        readings[index] = replace(reading, fuller=fuller.get(" ".join(words)))
        fuller |= {" ".join(words[:size]): reading.spelled for size in range(1, min(_SHORT_WORDS + 1, len(words)))}
    return [readings[index] for index in range(len(spans))]


def _read(mention: str, defined: Mapping[str, str], around: str) -> Reading:
    guesses: list[Guess] = []
    shortened = without_definition(mention)

    def expand(token: re.Match[str]) -> str:
        if token[1] in defined:
            return defined[token[1]]
        senses = senses_of(token[1], alone=token[0] == shortened)
        if not senses or _ELEMENT.search(shortened[: token.end()]):
            return token[0]
        guesses.append(likeliest(senses, around))
        expansion = guesses[-1].expansion
        # "amiloidosis AA" already says what its acronym would add.
        return token[0] if normalise(expansion) in normalise(shortened) else expansion

    spelled = _TOKEN.sub(expand, shortened)
    local = mention in defined or any(guess.from_context for guess in guesses)
    sureness = min((guess.probability for guess in guesses), default=1.0)
    return Reading(None if local else mention, spelled, sureness, splits(spelled))
