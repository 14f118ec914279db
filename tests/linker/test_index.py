import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core.terminology import Alias
from linker.index import DENSE, NGRAM, PHRASE, MemoryIndex, Query
from linker.ngrams import Ngrams


def world(count, seed):
    rng = np.random.default_rng(seed)
    normals = ["".join(rng.choice(list("aeost"), rng.integers(2, 7))) for _ in range(count + 3)]
    aliases = [Alias(str(row), n, n, "es" if row % 4 else "en", "", False) for row, n in enumerate(normals[:count])]
    vectors = rng.integers(-127, 128, (count + 3, 16)).astype(np.int8)
    ngrams = Ngrams.fit(normals[:count])
    queries = [Query(ngrams.rarest(n), v, (n,)) for n, v in zip(normals[count:], vectors[count:], strict=True)]
    return aliases, vectors[:count], ngrams, queries


def rows(found, search):
    return [int(alias.code) for alias, by in zip(found.aliases, found.found_by, strict=True) if by & search]


@given(st.sampled_from([0, 1, 7, 60, 1100]), st.sampled_from([1, 5, 32]), st.integers(0, 100))
def test_a_search_finds_what_a_naive_one_does(count, k, seed):
    aliases, vectors, ngrams, queries = world(count, seed)
    weights = ngrams.transform([alias.normal for alias in aliases])
    spanish = np.array([alias.language == "es" for alias in aliases])
    for query, found in zip(queries, MemoryIndex(aliases, vectors, ngrams).search(queries, k), strict=True):
        dense = vectors.astype(float) @ query.vector / np.linalg.norm(vectors.astype(float), axis=1)
        lexical = weights @ Ngrams.sparse_query([query.grams]).toarray()[0] * spanish
        assert sorted(dense[rows(found, DENSE)]) == pytest.approx(sorted(dense)[-k:])
        assert sorted(lexical[rows(found, NGRAM)]) == pytest.approx(sorted(lexical[lexical > 0])[-k:], rel=1e-5)
        equal = [row for row, alias in enumerate(aliases) if spanish[row] and alias.normal in query.phrases]
        assert sorted(rows(found, PHRASE)) == equal[:k]
        assert np.array_equal(found.vectors, vectors[rows(found, DENSE | NGRAM | PHRASE)])


def test_a_result_does_not_depend_on_the_other_queries():
    aliases, vectors, ngrams, queries = world(1100, 1)
    index = MemoryIndex(aliases, vectors, ngrams)
    alone = [index.search([query], 5)[0] for query in queries]
    together = index.search(queries, 5)
    assert [(f.aliases, f.found_by) for f in together] == [(f.aliases, f.found_by) for f in alone]


def test_a_tie_goes_to_the_earliest_alias():
    aliases, _, ngrams, queries = world(500, 1)
    [found] = MemoryIndex(aliases, np.ones((500, 16), np.int8), ngrams).search(queries[:1], 3)
    assert rows(found, DENSE) == [0, 1, 2]
