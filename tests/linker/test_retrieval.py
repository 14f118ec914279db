import pytest

from dolencia_core.terminology import Alias
from dolencia_core.text import normalise
from linker.index import DENSE, NGRAM, PHRASE, MemoryIndex
from linker.memory import Memory, Recall, Remembered
from linker.ngrams import Ngrams
from linker.retrieval import Retriever, search_names

NAMES = {"femur": "fractura de fémur", "gout": "gota", "asthma": "asma", "tibia": "fractura de tibia"}


@pytest.fixture(scope="module")
def retriever(annotator):
    encoder = annotator.release.retriever.encoder
    aliases = [Alias(code, text, normalise(text), "es", "test", True) for code, text in NAMES.items()]
    ngrams = Ngrams.fit([alias.normal for alias in aliases])
    index = MemoryIndex(aliases, encoder.encode(list(NAMES.values())), ngrams)

    def remembering(*annotations):
        rows = [Remembered("test", "", text, codes, "EXACT", load) for text, codes, load in annotations]
        return Retriever(encoder, ngrams, index, Memory(rows, encoder.encode([row.text for row in rows]), ngrams))

    return remembering


def test_an_equal_alias_scores_one_in_every_search(retriever):
    [term] = retriever().retrieve(["FRACTURA DE FEMUR"])
    best = term.hits[0]
    assert (best.alias.code, best.found_by) == ("femur", NGRAM | DENSE | PHRASE)
    assert (best.ngram, best.dense) == pytest.approx((1, 1))
    assert [hit.dense for hit in term.hits] == sorted((hit.dense for hit in term.hits), reverse=True)
    assert (term.memories, term.recall) == ([], None)


def test_an_alias_within_the_term_is_always_found(retriever):
    [term] = retriever().retrieve(["fractura de fémur derecho con gota"], k=1)
    assert {hit.alias.code for hit in term.hits if hit.found_by & PHRASE} == {"femur", "gout"}


def test_a_term_is_scored_alike_alone_and_in_a_batch(retriever):
    terms = ["asma grave", "?", "fractura", "病"]
    own = retriever(("podagra", ("gout",), 1))
    assert own.retrieve(terms) == [own.retrieve([term])[0] for term in terms]
    assert own.retrieve([]) == []


def test_the_commonest_codes_of_a_string_are_recalled(retriever):
    own = retriever(("Podagra", ("gout",), 1), ("podagra", ("tibia",), 1), ("PODAGRA", ("gout",), 1))
    same, similar = own.retrieve(["podágra", "podagra aguda"])
    assert same.recall == Recall(("gout",), 2, 2 / 3)
    assert similar.recall is None
    assert {(hit.alias.code, hit.alias.text) for hit in similar.memories} == {("gout", ""), ("tibia", "")}


def test_a_later_correction_outweighs_a_habit(retriever):
    [term] = retriever(*[("podagra", ("tibia",), 1)] * 5, ("podagra", ("gout",), 2)).retrieve(["podagra"])
    assert term.recall == Recall(("gout",), 1, 1.0)
    assert [hit.alias.code for hit in term.memories] == ["gout"]


def test_a_composite_is_recalled_whole_and_is_no_alias_of_its_parts(retriever):
    [term] = retriever(("gota y asma", ("gout", "asthma"), 1)).retrieve(["gota y asma"])
    assert (term.recall.codes, term.memories) == (("gout", "asthma"), [])


def test_search_names():
    assert [search_names(bits) for bits in (PHRASE, DENSE, NGRAM | DENSE)] == [
        ("ngram",),
        ("dense",),
        ("ngram", "dense"),
    ]
