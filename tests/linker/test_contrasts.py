import pytest

from dolencia_core.text import normalise
from linker.contrasts import opposed, opposites, poles


def are_opposed(one, other):
    words, other_words = normalise(one).split(), normalise(other).split()
    return opposed(words, poles(words), other_words, poles(other_words))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("hipertiroidismo", "hipotiroidismo"),
        ("taquicardia sinusal", "bradicardia sinusal"),
        ("pancreatitis aguda", "pancreatitis crónica"),
        ("pancreatitis aguda", "pancreatitis cronificada"),
        ("diabetes tipo 1", "diabetes tipo II"),
        ("tumor benigno", "tumoración maligna"),
        ("hepatitis B", "hepatitis C"),
        ("hepatitis A", "hepatitis E"),
        ("migraña con aura", "migraña sin aura"),
        ("linfoma de Hodgkin", "linfoma no Hodgkin"),
        ("aneurisma suprarrenal", "aneurisma infrarrenal"),
    ],
)
def test_one_word_makes_another_disease(one, other):
    assert are_opposed(one, other)
    assert are_opposed(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pancreatitis aguda", "pancreatitis"),
        ("diabetes tipo 2", "diabetes tipo II"),
        ("dolor crónico", "algias crónicas"),
        ("hepatitis B y C", "hepatitis B"),
        ("hipertensión e hipotiroidismo", "hipotiroidismo"),
        ("linfoma no Hodgkin", "linfoma no hodgkiniano"),
    ],
)
def test_saying_less_or_the_same_is_no_contrast(one, other):
    assert not are_opposed(one, other)
    assert not are_opposed(other, one)


@pytest.mark.parametrize(
    ("term", "turned"),
    [
        ("hipoglucemia", {"hiperglucemia"}),
        ("tumores benignos", {"tumores malignos"}),
        (
            "hemorragia interna aguda",
            {"hemorragia externa aguda", "hemorragia interna cronica", "hemorragia interna subaguda"},
        ),
        ("gota", set()),
        ("micro2000", set()),
    ],
)
def test_opposites(term, turned):
    assert set(opposites(term)) == turned
