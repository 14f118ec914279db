"""The search contract that both stores meet, and an exact search in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dolencia_core.terminology import SPANISH, Alias
from linker.encoder import Vectors, norms
from linker.ngrams import Ngrams

NGRAM, DENSE, PHRASE = 1, 2, 4
"""Which searches found an alias, as bits."""

_ROWS_IN_CACHE = 1024
_SCORES_AT_ONCE = 10_000_000


@dataclass(frozen=True, slots=True)
class Query:
    """One mention: its rarest 3-grams with their weights, its vector, and runs of its words, all normalised."""

    grams: dict[str, float] = field(repr=False)
    vector: Vectors = field(repr=False)
    phrases: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Found:
    """Aliases in any order, each with its stored vector and the searches that found it."""

    aliases: Sequence[Alias]
    vectors: Vectors
    found_by: Sequence[int]


class AliasIndex(Protocol):
    def search(self, queries: Sequence[Query], k: int) -> list[Found]:
        """For each query, at least: the k nearest aliases in any language, the k Spanish aliases that best match
        its 3-grams, and the Spanish aliases that equal one of its phrases. No result depends on the other queries.
        """


class MemoryIndex:
    def __init__(self, aliases: Sequence[Alias], vectors: Vectors, ngrams: Ngrams) -> None:
        self._aliases, self._vectors = aliases, vectors
        self._inverse_norms = 1 / norms(vectors)
        spanish = [alias.normal if alias.language == SPANISH else "" for alias in aliases]
        self._postings = ngrams.transform(spanish).T.tocsr()
        self._by_normal: dict[str, list[int]] = {}
        for row, normal in enumerate(spanish):
            if normal:
                self._by_normal.setdefault(normal, []).append(row)

    def search(self, queries: Sequence[Query], k: int) -> list[Found]:
        step = max(32, _SCORES_AT_ONCE // max(1, len(self._aliases)))
        return [found for at in range(0, len(queries), step) for found in self._search(queries[at : at + step], k)]

    def _search(self, queries: Sequence[Query], k: int) -> list[Found]:
        dense = self._products(np.array([query.vector for query in queries], dtype=np.float32))
        grams = Ngrams.sparse_query([query.grams for query in queries])
        results = []
        for number, query in enumerate(queries):
            own = slice(*grams.indptr[number : number + 2])
            lexical = grams.data[own] @ self._postings[grams.indices[own]]
            best = _best(lexical, k)
            found_by = dict.fromkeys(_best(dense[number] * self._inverse_norms, k).tolist(), DENSE)
            for row in best[lexical[best] > 0].tolist():
                found_by[row] = found_by.get(row, 0) | NGRAM
            for phrase in query.phrases:
                for row in self._by_normal.get(phrase, ())[:k]:
                    found_by[row] = found_by.get(row, 0) | PHRASE
            rows = list(found_by)
            results.append(Found([self._aliases[row] for row in rows], self._vectors[rows], list(found_by.values())))
        return results

    def _products(self, queries: NDArray[np.float32]) -> NDArray[np.float32]:
        """Vectors stay int8 in memory, and are widened a cache-sized block at a time."""
        products = np.empty((len(queries), len(self._vectors)), np.float32)
        for start in range(0, len(self._vectors), _ROWS_IN_CACHE):
            block = slice(start, start + _ROWS_IN_CACHE)
            np.matmul(queries, self._vectors[block].astype(np.float32).T, out=products[:, block])
        return products


def _best(scores: NDArray[np.float32], k: int) -> NDArray[np.intp]:
    """The positions of the k highest scores. A tie goes to the earliest."""
    if len(scores) <= k:
        return np.arange(len(scores))
    # The k-th best of a sample is a floor that few scores pass.
    sample = scores[:: max(1, min(16, len(scores) // (4 * k)))]
    passing = np.flatnonzero(scores >= np.partition(sample, -k)[-k])
    return passing[np.argsort(-scores[passing], kind="stable")[:k]]
