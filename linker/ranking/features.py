"""What the learned ranker knows of each candidate concept."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dolencia_core.terminology import SPANISH, Concept
from linker.contrasts import Pole, opposed, poles
from linker.index import PHRASE
from linker.retrieval import Hit, Retrieved

_NEAREST_CONCEPTS = 16
_ALIASES_COMPARED = 3
_FUNCTION_WORDS = frozenset("a al de del e el en la las los o para por su sus un una y nivel".split())
_COMPARED_WITH_BEST = 8  # The first features are also given as distances from the best candidate's.

Usage = Mapping[str, tuple[int, int]]
"""For each code, how many annotated reports link to it exactly, and how many from something narrower."""


class _Words(NamedTuple):
    words: list[str]
    stems: frozenset[str]
    head: str
    poles: frozenset[Pole]


@dataclass(frozen=True, slots=True)
class Described:
    """A row of features for each candidate, its best alias, and whether it contradicts the term."""

    codes: list[str]
    best_hits: list[Hit | None]
    contradicts: list[bool]
    features: NDArray[np.float32]


@lru_cache(maxsize=20_000)
def _words(normal: str) -> _Words:
    words = normal.split()
    stems = [word.rstrip("s").rstrip("aeo")[:6] or word for word in words if word not in _FUNCTION_WORDS] or [""]
    return _Words(words, frozenset(stems), stems[0], poles(words))


def describe(term: Retrieved, concepts: Mapping[str, Concept], usage: Usage) -> Described:
    hits: dict[str, list[Hit]] = {}
    for hit in sorted(term.hits, key=lambda hit: -hit.dense - hit.ngram / 2):
        hits.setdefault(hit.alias.code, []).append(hit)
    memories: dict[str, list[Hit]] = {}
    for hit in term.memories:
        memories.setdefault(hit.alias.code, []).append(hit)
    codes = [
        code
        for rank, (code, own) in enumerate(hits.items())
        if rank < _NEAREST_CONCEPTS or code in usage or any(hit.found_by & PHRASE for hit in own)
    ]
    codes = list(dict.fromkeys([*codes, *memories]))
    if not codes or not term.normal:
        return Described([], [], [], np.empty((0, 0), np.float32))

    mention = _words(term.normal)
    rows, contradicts = [], []
    for code in codes:
        own, remembered = hits.get(code, []), memories.get(code, [])
        exactly, narrowly = usage.get(code, (0, 0))
        compared = own[:_ALIASES_COMPARED] + [hit for hit in own[_ALIASES_COMPARED:] if hit.found_by & PHRASE]
        overlaps = [_overlap(mention, _words(hit.alias.normal)) for hit in compared or remembered[:1]]
        alias_covered, term_covered, same_head, head_known, agrees, takes_side = map(max, zip(*overlaps, strict=True))
        contradicts.append(not agrees or (not overlaps[0][4] and alias_covered < 1))
        tag = concepts[code].semantic_tag
        rows.append([
            dense := max([hit.dense for hit in own], default=0.3),
            max([hit.ngram for hit in own], default=0.0),
            alias_covered,
            term_covered,
            max(overlap[1] * (overlap[0] == 1) for overlap in overlaps),
            exact := any(hit.alias.normal == term.normal for hit in own),
            remembered_dense := max([hit.dense for hit in remembered], default=0.3),
            used := math.log1p(exactly + narrowly),
            used * (max(dense, remembered_dense) > 0.8),
            used * exact,
            used > 0,
            math.log1p(narrowly),
            sum(hit.dense for hit in own[:3]) / len(own[:3]) if own else 0.3,
            math.log1p(min(len(own), 8)),
            any(hit.alias.preferred and hit.alias.normal == term.normal for hit in own),
            bool(own) and own[0].alias.preferred,
            any(hit.found_by & PHRASE and term.normal.startswith(hit.alias.normal) for hit in own),
            math.log(len(_words((own or remembered)[0].alias.normal).stems)),
            same_head,
            head_known,
            contradicts[-1],
            takes_side,
            tag == "finding",
            tag == "morphologic abnormality",
            not own or own[0].alias.language != SPANISH,
            max([hit.ngram for hit in remembered], default=0.0),
            math.log1p(len(remembered)),
            term.recall.share if term.recall and term.recall.codes == (code,) else 0.0,
        ])  # fmt: skip
    own_features = np.array(rows, dtype=np.float32)
    best = own_features[:, :_COMPARED_WITH_BEST].max(axis=0)
    of_the_term = [
        *best[:-1],
        (own_features[:, 0] * own_features[:, 10]).max(),
        own_features[:, 9].max(),
        math.log(len(mention.stems)),
        math.log(len(term.normal)),
        len(mention.words) == 1 and len(term.normal) <= 5,
        not {"y", "e", "ni", "o", "con", "secundaria", "secundario"}.isdisjoint(mention.words),
        bool(term.memories),
        term.recall is not None,
    ]
    features = np.hstack([
        own_features,
        own_features[:, :_COMPARED_WITH_BEST] - best,
        np.log1p((own_features[:, :2, None] < own_features[:, :2].T).sum(axis=2), dtype=np.float32),
        np.broadcast_to(np.array(of_the_term, dtype=np.float32), (len(rows), len(of_the_term))),
    ])  # fmt: skip
    return Described(codes, [hits[code][0] if code in hits else None for code in codes], contradicts, features)


def _overlap(mention: _Words, alias: _Words) -> tuple[float, float, bool, bool, bool, bool]:
    shared = len(mention.stems & alias.stems)
    sided = bool(mention.poles or alias.poles)
    return (
        shared / len(alias.stems),
        shared / len(mention.stems),
        mention.head == alias.head,
        alias.head in mention.stems,
        not (sided and opposed(mention.words, mention.poles, alias.words, alias.poles)),
        alias.poles <= mention.poles,
    )
