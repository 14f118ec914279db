"""TF-IDF over the character 3-grams of normalised terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_ALPHABET = " abcdefghijklmnopqrstuvwxyzñ0123456789+"
_SYMBOLS = 64  # Characters outside the alphabet share the symbols that are left.
_COLUMNS = _SYMBOLS**3
_SYMBOL_OF = (len(_ALPHABET) + np.arange(256) % (_SYMBOLS - len(_ALPHABET))).astype(np.int32)
_SYMBOL_OF[[ord(character) for character in _ALPHABET]] = range(len(_ALPHABET))
_BLOCK = 50_000

RAREST = 24
"""How many of a mention's 3-grams a search uses. The common ones cost most of the time, and tell least."""

_ALWAYS_SEARCHED = 8
_COMMON_SHARE, _COMMON_COUNT = 0.1, 1_000  # A 3-gram that more aliases than both have is left out of a longer search.


def _columns(text: str) -> NDArray[np.int32]:
    points = np.frombuffer(text.encode("utf-32-le"), dtype=np.int32)
    symbols = _SYMBOL_OF[np.where(points < 256, points, 128 + points % 100)]
    return (symbols[:-2] * _SYMBOLS + symbols[1:-1]) * _SYMBOLS + symbols[2:]


def _counts(normals: Sequence[str]) -> sparse.csr_array:
    """Terms are padded with a space on each side, so one of n characters has n 3-grams."""
    lengths = np.fromiter(map(len, normals), dtype=np.int32, count=len(normals))
    ends = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    within = np.arange(ends[-1]) + 2 * np.repeat(np.arange(len(normals)), lengths)
    columns = _columns(f" {'  '.join(normals)} ")[within]
    counts = sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(normals), _COLUMNS))
    counts.sum_duplicates()
    return counts


@dataclass(frozen=True)
class Ngrams:
    idf: NDArray[np.float32]

    @classmethod
    def fit(cls, normals: Sequence[str]) -> Self:
        seen = np.zeros(_COLUMNS)
        for start in range(0, len(normals), _BLOCK):
            seen += np.bincount(_counts(normals[start : start + _BLOCK]).indices, minlength=_COLUMNS)
        return cls((np.log((1 + len(normals)) / (1 + seen)) + 1).astype(np.float32))

    def transform(self, normals: Sequence[str]) -> sparse.csr_array:
        """One unit vector a term."""
        if len(normals) > _BLOCK:
            return sparse.vstack([self.transform(normals[at : at + _BLOCK]) for at in range(0, len(normals), _BLOCK)])
        vectors = _counts(normals)
        vectors.data *= self.idf[vectors.indices]
        rows = np.repeat(np.arange(len(normals)), np.diff(vectors.indptr))
        vectors.data /= np.sqrt(np.bincount(rows, vectors.data**2))[rows].astype(np.float32)
        return vectors

    def rarest(self, normal: str) -> dict[str, float]:
        """The 3-grams to search by, with their weights. One that no alias has would find nothing."""
        padded = f" {normal} "
        weights = self.idf[_columns(padded)].tolist()
        unseen = float(self.idf[0])  # No term has three spaces in a row.
        common = min(1 - math.log(_COMMON_SHARE), unseen - math.log(1 + _COMMON_COUNT))
        known = {padded[at : at + 3]: weight for at, weight in enumerate(weights) if weight < unseen}
        grams = sorted(known.items(), key=lambda gram: -gram[1])[:RAREST]
        return {gram: weight for at, (gram, weight) in enumerate(grams) if at < _ALWAYS_SEARCHED or weight >= common}

    @staticmethod
    def sparse_query(grams: Sequence[dict[str, float]]) -> sparse.csr_array:
        """The results of ``rarest`` as rows, to multiply with those of ``transform``."""
        columns = _columns("".join(gram for row in grams for gram in row))[::3]
        weights = np.array([weight for row in grams for weight in row.values()], dtype=np.float32)
        ends = np.cumsum([0, *map(len, grams)], dtype=np.int32)
        return sparse.csr_array((weights, columns, ends), shape=(len(grams), _COLUMNS))
