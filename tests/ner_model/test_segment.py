from itertools import pairwise

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core.errors import ModelError
from ner_model import segment
from ner_model.segment import LINE_BREAK, Segmenter

INVISIBLE = "\ufeff\u200b\u00ad"
FRAGMENTS = [
    "gota",
    "Vi\u0301as",
    "EE.UU.",
    "(" * 70,
    "a" * 70,
    " " * 300,
    "\r\n",
    *" .,\n\r\t\xa0\0\ud83d😷",
    *INVISIBLE,
]


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter()


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_words_slice_back_and_cover_all_that_is_visible(segmenter, text):
    found = segmenter.split(text)
    words = [(word, at) for word, at in zip(found.words, found.offsets, strict=True) if word != LINE_BREAK]
    assert all(text[start:end] == word for word, (start, end) in words)
    assert "".join(word for word, _ in words) == "".join(c for c in text if not c.isspace() and c not in INVISIBLE)
    assert all(start < end <= following for (start, end), (following, _) in pairwise(found.offsets))
    assert found.sentence_starts == sorted(set(found.sentence_starts) & set(range(len(found.words))))


@pytest.mark.parametrize(
    ("text", "words", "starts"),
    [
        ("Tiene asma. No fuma.", ["Tiene", "asma", ".", "No", "fuma", "."], [0, 3]),
        ("sin fiebre.Gota", ["sin", "fiebre", ".", "Gota"], [0, 3]),
        ("asma\r\ngota", ["asma", LINE_BREAK, "gota"], [0, 2]),
        ("asma\n\u200b\ngota", ["asma", LINE_BREAK, "gota"], [0, 2]),
        ("Asma.\nGota", ["Asma", ".", "Gota"], [0, 2]),
        ("enfermedad de\nCrohn", ["enfermedad", "de", "Crohn"], [0]),
        (" \n\t", [], []),
    ],
)
def test_words_and_sentences(segmenter, text, words, starts):
    found = segmenter.split(text)
    assert (found.words, found.sentence_starts) == (words, starts)


def test_the_vocabulary_stays_bounded_and_renewing_it_changes_nothing(monkeypatch):
    monkeypatch.setattr(segment, "_MOST_STRINGS", 5_000)
    bounded = Segmenter()
    fresh = len(bounded._nlp.vocab.strings)
    for number in range(10_000):
        note = f"Caso h{number}. Gota"
        found = bounded.split(note)
        assert (found.words, found.sentence_starts) == (["Caso", f"h{number}", ".", "Gota"], [0, 3])
    assert len(bounded._nlp.vocab.strings) < 2 * fresh + 5_100


def test_no_long_run_enters_the_vocabulary(segmenter):
    segmenter.split("gota" + " " * 5_000 + "(" * 2_000)
    assert max(map(len, segmenter._nlp.vocab.strings)) < 500


def test_a_named_pipeline_does_the_splitting(tmp_path):
    nlp = spacy.blank("es")
    nlp.add_pipe("sentencizer", config={"punct_chars": [";"]})
    nlp.to_disk(tmp_path)
    assert Segmenter(str(tmp_path)).split("asma; gota. Tos").sentence_starts == [0, 2]


def test_a_missing_pipeline_says_how_to_install_it():
    with pytest.raises(ModelError, match="spacy download es_absent_sm"):
        Segmenter("es_absent_sm")
