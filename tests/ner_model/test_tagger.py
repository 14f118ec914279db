import pytest

from dolencia_core.text import WORD
from ner_model.segment import LINE_BREAK
from ner_model.tagger import clean_up


@pytest.mark.parametrize(
    ("found", "kept"),
    [
        ("- gota .", "gota"),
        ("( asma )", "asma"),
        ("hepatitis ( VHC )", "hepatitis ( VHC )"),
        ("VIH +", "VIH +"),
        ("asma ¶ Plan", "asma"),
        ("insuficiencia ¶ renal", "insuficiencia ¶ renal"),
        ("( . )", ""),
    ],
)
def test_clean_up(found, kept):
    words = WORD.findall(found)
    start, end = clean_up([LINE_BREAK if word == "¶" else word for word in words], 0, len(words))
    assert " ".join(words[start:end]) == kept


def test_a_long_note_is_tagged_alike_on_several_threads(annotator):
    text = "El paciente fue diagnosticado de neumonía y recibió tratamiento antibiótico en planta. " * 30
    spans = annotator.tagger.tag(text)
    assert [text[span.start : span.end] for span in spans] == ["neumonía"] * 30
    assert all(0.4 <= span.probability <= 1 for span in spans)
    assert annotator.tagger.tag(text, threads=3) == spans


def test_a_bracket_that_a_mention_opens_is_closed():
    words = ["(", "úlceras", "(", "pene", ")", ")"]
    assert clean_up(words, 1, 4) == (1, 5)
    assert clean_up(words, 1, 5) == (1, 5)
