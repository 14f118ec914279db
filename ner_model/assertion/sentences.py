"""Cuts a note into sentences, and a sentence into cues and mentions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ner_model.assertion.lexicon import Lexicon, Mark
from ner_model.assertion.words import BREAK

MENTION = frozenset({"mention"})
NOTHING = Mark(-1, -1, frozenset())

_ENDS = frozenset({".", "!", "?", BREAK})
_AT_THE_EDGE = frozenset(
    {"after_negated", "last_negated", "after_uncertain", "last_uncertain", "after_historical", "after_family", "hedge"}
)


def interiors(mentions: Sequence[Mark], length: int) -> bytearray:
    """Flags the words that go on a mention, whose cues are part of a name. A mention that holds another has none."""
    inside = bytearray(length + 1)
    for mention, following in pairwise([*mentions, Mark(length, length, MENTION)]):
        if mention.first < mention.last <= following.first:
            inside[mention.first + 1 : mention.last] = b"\1" * (mention.last - mention.first - 1)
    return inside


def split(words: Sequence[str], inside: bytearray, lexicon: Lexicon) -> Iterator[tuple[int, int]]:
    """Each sentence's words, with the sign that ends it."""
    first = 0
    for at in [at for at, word in enumerate(words) if word in _ENDS and not inside[at]]:
        if not _runs_on(words, at, lexicon):
            yield first, at + 1
            first = at + 1
    if first < len(words):
        yield first, len(words)


def _runs_on(words: Sequence[str], at: int, lexicon: Lexicon) -> bool:
    roles = lexicon.phrases.get(words[at - 1], ()) if at else ()
    following = words[at + 1] if at + 1 < len(words) else BREAK
    if words[at] == BREAK:
        if following == "[" and at and words[at - 1].isalnum():  # "hipertensión arterial", then "(HTA)".
            return any(word.isalpha() and len(word) > 1 for word in words[at + 2 : at + 3])
        return "unfinished" in roles and following not in (BREAK, "-") and words[max(0, at - 2)] != ":"
    if words[at] == "?":
        return following in ("]", ",")
    if words[at] == "." and at > 1 and words[at - 2] == "." and following in ("y", "e"):  # "H.T.A. y gota".
        return words[at - 1].isalpha() and len(words[at - 1]) == 1
    pair = lexicon.phrases.get(f"{words[at - 1]} . {following}", ())  # "A. P." runs on, and "hepatitis A." does not.
    return words[at] == "." and ("abbreviation" in roles or "abbreviation" in pair or following in (",", ":", "]"))


def read(
    words: Sequence[str], first: int, last: int, mentions: Sequence[Mark], inside: bytearray, lexicon: Lexicon
) -> list[Mark]:
    """A sentence's mentions and cues in order. Of the cues within a mention, only those at its edges are kept."""
    cues = []
    for mark in lexicon.find(words, first, last, {mention.first for mention in mentions}):
        if not inside[mark.first]:
            cues.append(mark)
        elif not inside[mark.last] and (roles := mark.roles & _AT_THE_EDGE):
            cues.append(Mark(mark.first, mark.last, roles))
    return sorted([*mentions, *cues], key=lambda mark: mark.first)
