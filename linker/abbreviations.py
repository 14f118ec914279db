"""What an abbreviation stands for: by the note's own definition, or else by its common senses and their context."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from importlib.resources import files
from itertools import product
from typing import NamedTuple

from dolencia_core.text import fold, normalise, tidy

_BRACKETED = re.compile(r"\(\s*([A-ZÁÉÍÓÚÑ][\w-]{1,9})\s*\)")
_LEFT_OUT = frozenset({"a", "al", "con", "de", "del", "e", "el", "en", "la", "las", "los", "por", "sin", "y"})
_MOST_WORDS = 12
_MOST_TRIES = 50
_EVIDENCE = 6.0  # How many times likelier each of a sense's context words makes it.


class Sense(NamedTuple):
    expansion: str
    share: float
    context: tuple[str, ...]


class Guess(NamedTuple):
    expansion: str
    probability: float
    from_context: bool


def _read_senses() -> dict[str, list[Sense]]:
    senses: dict[str, list[Sense]] = {}
    with (files("linker") / "data/abbreviations.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", restval=""):
            sense = Sense(row["expansion"], float(row["share"]), tuple(map(fold, row["context"].split())))
            senses.setdefault(row["abbreviation"], []).append(sense)
    return senses


_SENSES = _read_senses()


def looks_short(word: str) -> bool:
    return 2 <= len(word) <= 8 and sum(map(str.isupper, word)) >= 2


def senses_of(word: str, alone: bool) -> list[Sense]:
    """Shorthand is listed in lower case and matches in any. An acronym in lower case counts only as a whole mention."""
    return _SENSES.get(word) or _SENSES.get(word.lower()) or (_SENSES.get(word.upper(), []) if alone else [])


def likeliest(senses: Collection[Sense], around: str) -> Guess:
    """The sense that best fits the text ``around`` it."""
    if len(senses) == 1:
        return Guess(next(iter(senses)).expansion, 1.0, from_context=False)
    words = f" {normalise(around)} "
    signs = {s: sum(f" {cue}" in words for cue in s.context) + 2 * (normalise(s.expansion) in words) for s in senses}
    weights = {sense: sense.share * _EVIDENCE ** min(3, count) for sense, count in signs.items()}
    best = max(weights, key=weights.__getitem__)
    return Guess(best.expansion, weights[best] / sum(weights.values()), from_context=signs[best] > 0)


def definitions(text: str, mentions: Iterable[str]) -> dict[str, str]:
    """The abbreviations that a note defines in brackets, and the uncommon ones that another of its mentions spells."""
    defined: dict[str, str] = {}
    text = tidy(text)
    for match in _BRACKETED.finditer(text):
        if looks_short(match[1]) and match[1] not in defined:
            before = re.split(r"[.,;:()]", text[max(0, match.start() - 150) : match.start()])[-1].split()
            if long_form := next(_long_forms(match[1], before), None):
                defined[match[1]] = long_form
    distinct = dict.fromkeys(mentions)
    by_initial: dict[str, list[tuple[str, list[str]]]] = {}
    for mention in distinct:
        if words := normalise(mention).split()[:_MOST_WORDS]:
            by_initial.setdefault(words[0][0], []).append((mention, words))
    for short in distinct:
        if looks_short(short) and len(short) <= 5 and short not in defined and short not in _SENSES:
            letters = normalise(short)
            for mention, words in by_initial.get(letters[:1], [])[:_MOST_TRIES]:
                # In a note written in capitals, GOTA looks short too, but it starts the words that would spell it.
                if not words[0].startswith(letters[:3]) and _spells(letters, words, spare=0):
                    defined.setdefault(short, mention)
    return defined


def without_definition(mention: str) -> str:
    """Drop a bracket that only repeats: "enfermedad de Crohn (EC)", but not "hepatitis (VHC)"."""

    def kept(bracket: re.Match[str]) -> str:
        if not bracket.start() or not looks_short(bracket[1]):
            return bracket[0]
        said, senses = set(normalise(mention[: bracket.start()]).split()), _SENSES.get(bracket[1], [])
        says_more = len(senses) == 1 and said | _LEFT_OUT < set(normalise(senses[0].expansion).split()) | _LEFT_OUT
        return bracket[0] if says_more else ""

    return " ".join(_BRACKETED.sub(kept, mention).split())


def _long_forms(short: str, words: list[str]) -> Iterator[str]:
    """Runs of the last words that spell ``short``, each word but the smallest giving at least its initial.

    Runs with a word to spare come last: in "episodio de embolia pulmonar (EP)", the episode is no part of the name.
    """
    letters = normalise(short).replace(" ", "")
    for spare, size in product((0, 1), range(min(len(words), len(letters) + 4), 0, -1)):
        run = normalise(" ".join(words[-size:])).split()
        if run and run[0] not in _LEFT_OUT and run != [letters] and _spells(letters, run, spare):
            yield " ".join(words[-size:])


def _spells(letters: str, words: list[str], spare: int, first: bool = True) -> bool:
    if not words or not letters:
        return not letters and len(words) <= spare
    word, rest = words[0], words[1:]
    if word[0] == letters[0]:
        inner = iter(word[1:])
        for used in range(1, len(letters) + 1):
            if _spells(letters[used:], rest, spare, False):
                return True
            if letters[used : used + 1] not in inner:
                break
    cost = word not in _LEFT_OUT
    return not first and spare >= cost and _spells(letters, rest, spare - cost, False)
