"""One hybrid search for each term, and one scoring of what either store returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dolencia_core.terminology import Alias
from dolencia_core.text import normalise
from linker.encoder import Encoder, norms
from linker.index import DENSE, NGRAM, PHRASE, AliasIndex, Found, Query
from linker.memory import Memory, Recall
from linker.ngrams import Ngrams

ALIASES_A_SEARCH = 32
_ANNOTATIONS_A_SEARCH = 6
_MOST_WORDS = 12
_LONGEST_PHRASE = 4


class Hit(NamedTuple):
    """An alias, its TF-IDF cosine and its vector cosine with the term, and the searches that found it."""

    alias: Alias
    ngram: float
    dense: float
    found_by: int


@dataclass(frozen=True, slots=True)
class Retrieved:
    """All that a ranker knows of a term. ``memories`` are similar annotations, and ``recall`` is an identical one."""

    text: str = field(repr=False)
    normal: str = field(repr=False)
    hits: list[Hit]
    memories: list[Hit] = field(repr=False)
    recall: Recall | None


@dataclass(frozen=True)
class Retriever:
    encoder: Encoder
    ngrams: Ngrams
    index: AliasIndex
    memory: Memory

    def retrieve(self, terms: Sequence[str], k: int = ALIASES_A_SEARCH) -> list[Retrieved]:
        if not terms:
            return []
        normals = [normalise(term) for term in terms]
        queries = [
            Query(self.ngrams.rarest(normal), vector, _phrases(normal))
            for normal, vector in zip(normals, self.encoder.encode(terms), strict=True)
        ]
        hits = self._score(normals, queries, self.index.search(queries, k))
        memories: list[list[Hit]] = [[] for _ in terms]
        if self.memory.recalls:
            memories = self._score(normals, queries, self.memory.index.search(queries, _ANNOTATIONS_A_SEARCH))
        return [
            Retrieved(term, normal, own, remembered, self.memory.recalls.get(normal))
            if normal
            else Retrieved(term, normal, [], [], None)
            for term, normal, own, remembered in zip(terms, normals, hits, memories, strict=True)
        ]

    def _score(self, normals: list[str], queries: list[Query], results: list[Found]) -> list[list[Hit]]:
        owner = np.repeat(np.arange(len(results)), [len(found.aliases) for found in results])
        aliases = self.ngrams.transform([alias.normal for found in results for alias in found.aliases])
        lexical = iter(aliases.multiply(self.ngrams.transform(normals)[owner]).sum(axis=1).tolist())
        scored = []
        for query, found in zip(queries, results, strict=True):
            products = found.vectors.astype(np.float32) @ query.vector.astype(np.float32)
            dense = (products / (norms(found.vectors) * norms(query.vector[None]))).tolist()
            hits = [Hit(a, next(lexical), d, by) for a, d, by in zip(found.aliases, dense, found.found_by, strict=True)]
            scored.append(sorted(hits, key=lambda hit: (-hit.dense, hit.alias)))
        return scored


def search_names(found_by: int) -> tuple[str, ...]:
    """How replies name the searches. A phrase match is lexical too."""
    return tuple(name for name, bits in (("ngram", NGRAM | PHRASE), ("dense", DENSE)) if found_by & bits)


def _phrases(normal: str) -> tuple[str, ...]:
    """The whole term, and its short runs of words: "fractura de fémur" within "fractura de fémur derecho"."""
    words = normal.split()[:_MOST_WORDS]
    runs = (words[start : start + size] for start in range(len(words)) for size in range(1, _LONGEST_PHRASE + 1))
    return tuple(dict.fromkeys([normal, *(phrase for run in runs if len(phrase := " ".join(run)) > 2)]))
