import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core.text import WORD, fold, normalise, tidy, unwrap

PROSE = (
    "Varón de 58 años que acude a urgencias por disnea progresiva y edemas, y en quien se confirma una insuficiencia "
    "cardíaca congestiva junto con una neumonía adquirida en la comunidad, que responde bien al tratamiento pautado "
    "durante los primeros cinco días del ingreso hospitalario sin que aparezcan nuevas complicaciones relevantes."
)
FRAGMENTS = ["de", "Gota", "x" * 50, "AP:", "- ", ",", " ", "\t", "\n", "\r\n", "\r", "\xa0", "\x0c", "\u0301", "😷"]


@pytest.mark.parametrize(
    ("term", "normal"),
    [
        ("Infección de VÍAS  urinarias.", "infeccion de vias urinarias"),
        ("lesiòn", "lesion"),
        ("AÑO", "año"),
        ("an\u0303o", "año"),
        ("São", "sao"),
        ("neumo\u00adnía", "neumonia"),
        ("VIH+ (estadio_C3)", "vih + estadio c3"),
        ("ﬁbrosis", "fibrosis"),
        ("¿?\0\ud83d", ""),
    ],
)
def test_normalise(term, normal):
    assert normalise(term) == normal


@given(st.text("aAnNñÑáÁüÜçò -+.1"))
def test_normalise_is_settled_and_ignores_case_and_composition(term):
    normal = normalise(term)
    assert normalise(normal) == normalise(term.upper()) == normalise(unicodedata.normalize("NFD", term)) == normal


def test_fold_keeps_signs():
    assert fold("¿Año, VÍA?") == "¿año, via?"


def test_tidy_keeps_case_and_accents():
    assert tidy("\ufeff Ca\u0301n\u00adcer\r\nde\xa0 mama ") == "Cáncer de mama"


def test_a_word_keeps_its_combining_accents_and_has_a_bounded_length():
    assert WORD.findall("\ufeffvi\u0301as.Gota 😷") == ["vi\u0301as", ".", "Gota", "😷"]
    assert [len(word) for word in WORD.findall("a" * 130)] == [60, 60, 10]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join))
def test_unwrap_only_turns_line_breaks_into_spaces(text):
    assert all(new == old or (old in "\r\n" and new == " ") for old, new in zip(text, unwrap(text), strict=True))


@pytest.mark.parametrize("width", [60, 72, 80])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("case", [str, str.upper])
def test_unwrap_joins_wrapped_prose(width, end, case):
    assert unwrap(end.join(textwrap.wrap(case(PROSE), width))).replace("  ", " ") == case(PROSE)


@pytest.mark.parametrize(
    "text",
    ["HTA\nDM2\ngota\n", "Diagnósticos de\n- asma\n- gota", "Tiene asma y\n\ngota", "Alergia a la\nPlan: alta", ""],
)
def test_unwrap_keeps_items_and_paragraphs(text):
    assert unwrap(text) == text


def test_unwrap_joins_a_short_line_that_cannot_end_there():
    assert unwrap("Enfermedad de\nCrohn") == "Enfermedad de Crohn"
