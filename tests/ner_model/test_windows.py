import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from dolencia_core.runtime import TOKENIZER
from ner_model.tagger import BUNDLED
from ner_model.windows import (
    CASELESS,
    CLOSE,
    LOWER,
    MASK,
    MIXED,
    OPEN,
    TITLE,
    UPPER,
    Speller,
    Window,
    cases,
    plain,
    windows,
)


@pytest.fixture(scope="module")
def speller():
    return Speller(Tokenizer.from_file(str(BUNDLED / TOKENIZER)))


@given(st.integers(0, 300), st.integers(1, 130), st.sampled_from([0, 0.02, 0.3]), st.randoms(use_true_random=True))
def test_windows_keep_each_word_once_within_the_limit(count, limit, stops, rng):
    sizes = rng.choices([0, 1, 1, 1, 2, 12], k=count)
    cut = list(windows(sizes, [at for at in range(count) if rng.random() < stops], limit))
    assert [at for w in cut for at in range(w.keep_start, w.keep_end)] == list(range(count))
    for w in cut:
        assert 0 <= w.start <= w.keep_start < w.keep_end <= w.end <= count
        assert sum(sizes[w.start : w.end]) <= limit or w.end - w.start == 1
    assert sum(w.end - w.start for w in cut) <= 2 * count


def test_whole_sentences_are_packed():
    assert list(windows([1] * 12, [0, 4, 8], 9)) == [Window(0, 8, 0, 8), Window(8, 12, 8, 12)]


def test_a_long_sentence_is_read_with_context_on_both_sides():
    assert list(windows([1] * 30, [0], 20)) == [Window(0, 20, 0, 16), Window(12, 30, 16, 30)]


def test_plain_spelling():
    assert {plain(word) for word in ("Riñón", "RINON", "rin\u0303o\u0301n", "riñòn")} == {"rinon"}
    assert plain("\ud83d") == plain("\u0301") == "?"


def test_cases():
    words = ["con", "Cáncer", "Ca\u0301ncer", "EPOC", "ACxFA", "2"]
    assert cases(words) == [LOWER, TITLE, TITLE, UPPER, MIXED, LOWER]
    assert cases(["TIENE", "EPOC", "."]) == [CASELESS] * 3


@given(st.lists(st.sampled_from(["Gota", "😷", "\n", "\0", "\ud83d", "\u0301", "病", "zq" * 30]), min_size=1))
def test_every_word_gets_some_pieces_and_none_is_special(speller, words):
    ids, shapes, sizes = speller.inputs(words)
    assert (ids[0], ids[-1]) == (OPEN, CLOSE)
    assert min(ids[1:-1]) > MASK
    assert len(ids) == len(shapes) == sum(sizes) + 2
    assert len(sizes) == len(words)
    assert all(1 <= size <= 12 for size in sizes)
