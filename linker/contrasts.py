"""Tells when two terms differ by a word that makes them different diseases: agudo and crónico, hiper- and hipo-."""

import re
from collections.abc import Iterator
from functools import lru_cache
from importlib.resources import files

_AXES = [
    [pole.split() for pole in line.split("|")]
    for line in (files("linker") / "data/contrasts.txt").read_text(encoding="utf-8").splitlines()
    if not line.startswith("#")
]
_SIDES = {form: (str(number), pole[0]) for number, axis in enumerate(_AXES) for pole in axis for form in pole}
_PREFIXES = [("hiper", "hipo"), ("taqui", "bradi"), ("macro", "micro"), ("intra", "extra"), ("supra", "infra", "sub")]
_PREFIXED = re.compile(f"({'|'.join(prefix for axis in _PREFIXES for prefix in axis)})(\\D.{{3,}})")
_LETTERED = {"hepatitis", "tipo", "grupo", "vitamina", "virus", "hemofilia", "gripe", "influenza"}

Pole = tuple[str, str]
"""An axis, and a side of it."""


@lru_cache(maxsize=10_000)
def _word_poles(word: str) -> tuple[Pole, ...]:
    forms = [word, *(f"{word[:length]}*" for length in range(3, len(word) + 1))]
    found = [_SIDES[form] for form in forms if form in _SIDES]
    if prefixed := _PREFIXED.fullmatch(word):
        found.append((prefixed[2].lstrip("r")[:4], prefixed[1]))
    return tuple(found)


def poles(words: list[str]) -> frozenset[Pole]:
    """The sides that normalised words take. "no Hodgkin" is the other side of "Hodgkin"."""
    found = {pole for word in words for pole in _word_poles(word)}
    for before, word in zip(["", *words], words, strict=False):
        if before in _LETTERED and len(word) == 1 and word.isalpha() and word not in "ivy":
            found.add(("letter", word))
        elif before in ("no", "sin"):
            found.add((word[:6], "absent"))
    return frozenset(found)


def opposed(words: list[str], own: frozenset[Pole], other_words: list[str], other: frozenset[Pole]) -> bool:
    """Whether each term takes a side of some axis that the other does not."""
    only_own, only_other = own - other, other - own
    if {axis for axis, _ in only_own} & {axis for axis, _ in only_other}:
        return True
    return _denies(only_own, other_words) or _denies(only_other, words)


def _denies(sides: frozenset[Pole], words: list[str]) -> bool:
    return any(side == "absent" and any(word[:6] == axis for word in words) for axis, side in sides)


def opposites(normal: str) -> Iterator[str]:
    """The term with one word turned to another side."""
    words = normal.split()
    for index, word in enumerate(words):
        turned = [
            _inflect(other[0], own[0], word)
            for axis, side in _word_poles(word)
            if axis.isdigit()
            for own in _AXES[int(axis)]
            for other in _AXES[int(axis)]
            if own[0] == side != other[0]
        ]
        if prefixed := _PREFIXED.fullmatch(word):
            turned += [p + prefixed[2] for axis in _PREFIXES if prefixed[1] in axis for p in axis if p != prefixed[1]]
        for new in turned:
            yield " ".join([*words[:index], new, *words[index + 1 :]])


def _inflect(form: str, old_form: str, old_word: str) -> str:
    if not form.endswith("*"):
        return form
    ending = old_word[len(old_form) - 1 :] if old_form.endswith("*") else ""
    return form[:-1] + ("" if form[-2] in "lre" else ending if ending in ("o", "a", "os", "as") else "a")
