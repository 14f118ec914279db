"""What the learned ranker knows of each candidate concept."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from sys import intern
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dolencia_core.terminology import SPANISH, Concept
from dolencia_core.text import normalise
from linker.contrasts import Pole, opposed, poles
from linker.index import PHRASE
from linker.retrieval import Hit, Retrieved

_NEAREST_CONCEPTS = 12
_ALIASES_COMPARED = 3
_FUNCTION_WORDS = {"a", "al", "de", "del", "e", "el", "en", "la", "las", "los", "nivel", "o", "para", "por", "y"}
_JOINING_WORDS = {"y", "e", "ni", "o", "con", "secundaria", "secundario"}
_UNRELATED = 0.3  # The cosine that stands in for one that no search gave.
_COMPARED_WITH_BEST = 9  # The first features are also given as distances from the best candidate's.

Usage = Mapping[str, tuple[int, int]]
"""For each code, how many annotated reports link to it exactly, and how many from something narrower."""


class _Words(NamedTuple):
    """``stems`` are content words without their endings, and ``roots`` their first letters."""

    words: list[str]
    stems: frozenset[str]
    roots: frozenset[str]
    head: str
    poles: frozenset[Pole]


@dataclass(frozen=True, slots=True)
class Described:
    """A row of features for each candidate, its best alias, and whether it contradicts the term."""

    codes: list[str]
    best_hits: list[Hit | None]
    contradicts: list[bool]
    features: NDArray[np.float32]


@lru_cache(maxsize=10_000)
def _words(normal: str) -> _Words:
    words = normal.split()
    sides = poles(words)
    stems = [intern(word.rstrip("aeos") or word) for word in words if word not in _FUNCTION_WORDS] or [""]
    stems += [side for axis, side in sides if axis == "letter"]
    return _Words(words, frozenset(stems), frozenset([intern(stem[:5]) for stem in stems]), stems[0][:6], sides)


def describe(term: Retrieved, concepts: Mapping[str, Concept], usage: Usage) -> Described:
    hits: dict[str, list[Hit]] = {}
    contained = set()
    for hit in sorted(term.hits, key=lambda hit: -hit.dense - hit.ngram / 2):
        hits.setdefault(hit.alias.code, []).append(hit)
        if hit.found_by & PHRASE:
            contained.add(hit.alias.code)
    memories: dict[str, list[Hit]] = {}
    for hit in term.memories:
        memories.setdefault(hit.alias.code, []).append(hit)
    near = [code for rank, code in enumerate(hits) if rank < _NEAREST_CONCEPTS or code in usage or code in contained]
    codes = list(dict.fromkeys([*near, *memories]))
    if not codes:
        return Described([], [], [], np.empty((0, 0), np.float32))

    mention = _words(term.normal)
    rows = [
        _row(term, mention, concepts[code], hits.get(code, []), memories.get(code, []), usage.get(code, (0, 0)))
        for code in codes
    ]
    own = np.array(rows, dtype=np.float32)
    best = own[:, :_COMPARED_WITH_BEST].max(axis=0)
    of_the_term = [
        *best.tolist(),
        math.log(len(mention.stems)),
        math.log(len(term.normal)),
        len(mention.words) == 1 and len(term.normal) <= 5,
        not _JOINING_WORDS.isdisjoint(mention.words),
        bool(term.memories),
        term.recall is not None,
    ]
    features = np.hstack([
        own,
        own[:, :_COMPARED_WITH_BEST] - best,
        np.log1p((own[:, :2, None] < own[:, :2].T).sum(axis=2), dtype=np.float32),
        np.array([of_the_term], dtype=np.float32).repeat(len(rows), axis=0),
    ])  # fmt: skip
    best_hits = [hits[code][0] if code in hits else None for code in codes]
    return Described(codes, best_hits, [bool(row[-1]) for row in rows], features)


def _row(
    term: Retrieved, mention: _Words, concept: Concept, own: list[Hit], remembered: list[Hit], usage: tuple[int, int]
) -> tuple[float, ...]:
    dense, ngram, exact, opens = _UNRELATED, 0.0, None, False
    compared = [hit.alias.normal for hit in own[:_ALIASES_COMPARED] or remembered[:1]]
    for hit in own:
        dense, ngram = max(dense, hit.dense), max(ngram, hit.ngram)
        if hit.found_by & PHRASE:
            compared.append(hit.alias.normal)
            opens |= term.normal.startswith(hit.alias.normal)
        if hit.alias.normal == term.normal:
            exact = hit.alias
    overlaps = [_overlap(mention, _words(normal)) for normal in compared]
    alias_covered, term_covered, within, alias_rooted, term_rooted, same_head, head_known, agrees, no_new_side = (
        overlaps[0] if len(overlaps) == 1 else map(max, *overlaps)
    )
    nearest = _words(compared[0])
    remembered_dense = remembered[0].dense if remembered else _UNRELATED
    used = math.log1p(sum(usage))
    return (
        dense,
        ngram,
        alias_covered,
        term_covered,
        within,
        exact is not None,
        remembered_dense,
        max(dense, remembered_dense) if used else _UNRELATED,
        used if exact else 0.0,
        used if max(dense, remembered_dense) > 0.8 else 0.0,
        used,
        used > 0,
        math.log1p(usage[1]),
        alias_rooted,
        term_rooted,
        own[min(len(own) - 1, 2)].dense if own else _UNRELATED,
        math.log1p(min(len(own), 8)),
        exact is not None and exact.preferred,
        bool(own) and own[0].alias.preferred,
        opens,
        math.log(len(nearest.stems)),
        same_head,
        head_known,
        no_new_side,
        concept.semantic_tag == "finding",
        concept.semantic_tag == "morphologic abnormality",
        not own or own[0].alias.language != SPANISH,
        remembered[0].ngram if remembered else 0.0,
        math.log1p(len(remembered)),
        term.recall.share if term.recall and term.recall.codes == (concept.code,) else 0.0,
        exact is None
        and (not agrees or (_opposed(mention, nearest) and alias_covered < 1) or _is_opposite(mention, concept)),
    )


def _overlap(mention: _Words, alias: _Words) -> tuple[float, ...]:
    stems, roots = len(mention.stems & alias.stems), len(mention.roots & alias.roots)
    return (
        stems / len(alias.stems),
        stems / len(mention.stems),
        stems / len(mention.stems) if stems == len(alias.stems) else 0.0,
        roots / len(alias.roots),
        roots / len(mention.roots),
        mention.head == alias.head,
        alias.head[:5] in mention.roots,
        not _opposed(mention, alias),
        alias.poles <= mention.poles,
    )


def _is_opposite(mention: _Words, concept: Concept) -> bool:
    """A neutral alias does not clear a concept whose own name contradicts the mention."""
    return bool(mention.poles) and _opposed(mention, _words(normalise(concept.display or "")))


def _opposed(mention: _Words, alias: _Words) -> bool:
    return mention.poles != alias.poles and opposed(mention.words, mention.poles, alias.words, alias.poles)
