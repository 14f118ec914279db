"""Batches of synonym pairs in which each concept meets the ones most easily taken for it."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dolencia_core.text import normalise
from linker.contrasts import opposites

_RIVALS = 3
_PAIRS_A_BATCH = 96
_MODIFIERS = (
    "derecho", "derecha", "izquierdo", "izquierda", "bilateral", "leve", "severa", "severo", "grave", "importante",
    "moderada", "extensa", "previa", "difusa", "de gran tamaño", "en tratamiento", "grado ii", "de larga evolucion",
    "asociada", "multiples", "residual", "de 3 cm",
)  # fmt: skip
_OPENINGS = ("cuadro de", "episodio de", "signos de", "probable", "gran", "pequeña", "focos de", "areas de")


@dataclass(frozen=True)
class Group:
    """The normalised names of one concept. Only groups of one ``origin`` are known to differ from one another."""

    origin: str
    names: tuple[str, ...]


class Anchor(NamedTuple):
    name: str
    group: int


Batch = list[tuple[str, int]]
"""Names and their groups. A name of no group, -1, is only there to be told apart."""


def make_groups(coded: Mapping[str, Sequence[str]], synonyms: Iterable[tuple[str, str]]) -> dict[str, Group]:
    """Add synonyms to the concepts. Those of another ontology join the concept with which they share a name."""
    names = {code: [normalise(name) for name in own] for code, own in coded.items()}
    foreign: dict[str, list[str]] = {}
    for key, name in synonyms:
        if key in names or not key.isdigit():
            (names[key] if key in names else foreign.setdefault(key, [])).append(normalise(name))
    owners = {name: code for code, own in names.items() for name in own}
    for key, own in foreign.items():
        codes = {owners[name] for name in own if name in owners}
        if len(codes) <= 1:
            names.setdefault(codes.pop() if codes else key, []).extend(own)
    return {
        key: Group("coded" if key in coded else key.partition(":")[0], unique)
        for key, own in names.items()
        if (unique := tuple(dict.fromkeys(filter(None, own))))
    }


def make_batches(
    anchors: Sequence[Anchor], nearest: Sequence[Sequence[int]], groups: Sequence[Group], rng: random.Random
) -> list[Batch]:
    """Each anchor comes with a synonym, an opposite if it has one, and a pair from some of its nearest groups."""
    used: Counter[int] = Counter()
    batches: list[Batch] = [[]]
    for anchor, near in zip(anchors, nearest, strict=True):
        own = groups[anchor.group].names
        if len(batches[-1]) >= 2 * _PAIRS_A_BATCH:
            batches.append([])
        others = [group for group in near if group != anchor.group]
        fresh = sorted(others[1:], key=lambda group: used[group] / len(groups[group].names))
        pairs = [(anchor.name, rng.choice([name for name in own if name != anchor.name] or own), anchor.group)]
        for group in others[:1] + fresh[: _RIVALS - 1]:
            names = groups[group].names
            first, second = rng.sample(names, 2) if len(names) > 1 else names * 2
            pairs.append((first, second, group))
        for first, second, group in pairs:
            used[group] += 1
            batches[-1] += [(_roughen(first, rng), group), (second, group)]
        if turned := [name for name in opposites(anchor.name) if name not in own]:
            batches[-1].append((rng.choice(turned), -1))
    return batches


def _roughen(name: str, rng: random.Random) -> str:
    """Typos, lost tildes, plurals, and words that change no code. Capitals and accents go in ``normalise``."""
    words = name.split()
    at = rng.randrange(len(words))
    word, chance = words[at], rng.random()
    if chance < 0.12 and len(word) > 6:
        cut = rng.randrange(3, len(word) - 1)
        words[at] = (
            word[:cut]
            + rng.choice([word[cut + 1], word[cut + 1] + word[cut], word[cut] + word[cut : cut + 2]])
            + word[cut + 2 :]
        )
    elif chance < 0.2:
        words = [w + ("s" if w[-1] in "aeo" else "es" if w[-1] in "lrnd" else "") if len(w) > 4 else w for w in words]
    elif chance < 0.32:
        words.append(rng.choice(_MODIFIERS))
    elif chance < 0.35:
        words.insert(0, rng.choice(_OPENINGS))
    elif chance < 0.45:
        words = [w.replace("ñ", "n") for w in words if w not in ("de", "del", "la", "el")] or words
    return " ".join(words)
