import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from linker import ngrams
from linker.ngrams import RAREST, Ngrams

TERMS = st.lists(st.text("aenoñ2+", min_size=1, max_size=6), min_size=1, max_size=3).map(" ".join)


@given(st.lists(TERMS, min_size=1, max_size=12))
def test_cosines_are_those_of_scikit_learn(terms):
    theirs = TfidfVectorizer(analyzer=lambda term: [f" {term} "[at : at + 3] for at in range(len(term))])
    expected, vectors = theirs.fit_transform(terms), Ngrams.fit(terms).transform(terms)
    np.testing.assert_allclose((vectors @ vectors.T).toarray(), (expected @ expected.T).toarray(), atol=1e-5)


def test_empty_terms_and_other_alphabets():
    terms = ["", "β talasemia", "", "病", "gota"]
    vectors = Ngrams.fit(terms).transform(terms)
    np.testing.assert_allclose((vectors @ vectors.T).toarray(), np.diag([0, 1, 0, 1, 1]), atol=1e-6)
    assert Ngrams.fit([]).transform([]).shape[0] == 0


def test_blocks_change_nothing(monkeypatch):
    terms = ["gota", "asma", "asma grave", "", "gota aguda"]
    whole = Ngrams.fit(terms).transform(terms)
    monkeypatch.setattr(ngrams, "_BLOCK", 2)
    assert (Ngrams.fit(terms).transform(terms) != whole).nnz == 0


def test_a_search_uses_the_rarest_grams_that_some_alias_has():
    fitted = Ngrams.fit(["gota", "goma", "neumonia adquirida en la comunidad"])
    assert list(fitted.rarest("gotas")) == ["got", "ota", " go"]
    assert len(fitted.rarest("neumonia adquirida en la comunidad")) == RAREST
    assert fitted.rarest("") == fitted.rarest("xyz") == {}


def test_a_search_leaves_out_what_much_of_a_large_terminology_has():
    fitted = Ngrams.fit(["gota", "neumonia basal", *["sindrome"] * 1_001])
    assert set(fitted.rarest("sindrome neumonia")) == set(fitted.rarest("neumonia"))
    assert len(fitted.rarest("sindrome")) == 8


def test_a_query_has_the_columns_of_its_term():
    fitted = Ngrams.fit(["gota", "año"])
    query = Ngrams.sparse_query([fitted.rarest("año"), {}]).toarray()
    assert query[0] / np.linalg.norm(query[0]) @ fitted.transform(["año"]).toarray()[0] == pytest.approx(1)
    assert not query[1].any()
