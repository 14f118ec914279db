import pytest
from hypothesis import given
from hypothesis import strategies as st

from linker.composites import splits


@pytest.mark.parametrize(
    ("mention", "parts"),
    [
        ("metástasis hepáticas y pulmonares", ("metástasis hepáticas", "metástasis pulmonares")),
        ("METÁSTASIS ÓSEAS, HEPÁTICAS E ILÍACAS", ("METÁSTASIS ÓSEAS", "METÁSTASIS HEPÁTICAS", "METÁSTASIS ILÍACAS")),
        ("fractura de tibia y peroné", ("fractura de tibia", "fractura de peroné")),
        ("fractura de tibia y del peroné", ("fractura de tibia", "fractura del peroné")),
        ("hepatitis A y B", ("hepatitis A", "hepatitis B")),
        ("asma y/o rinitis", ("asma", "rinitis")),
        ("anemia secundaria a hemorragia", ("anemia", "hemorragia")),
    ],
)
def test_the_likeliest_parts(mention, parts):
    assert splits(mention)[0].parts == parts


def test_joined_parts_may_also_stand_alone():
    shared, alone = splits("insuficiencia renal y gota")
    assert alone.parts == ("insuficiencia renal", "gota")
    assert shared.odds > alone.odds


@pytest.mark.parametrize("mention", ["", "gota", "quiste de 2,5 cm", "tos, asma, gota, acné y sarna"])
def test_what_is_not_split(mention):
    assert splits(mention) == []


@given(st.lists(st.sampled_from(["gota", "y", "e", ",", "de", "con", "por", "A", "asma,"]), max_size=7).map(" ".join))
def test_parts_are_made_of_the_mention(mention):
    for parts, odds in splits(mention):
        assert 2 <= len(parts) <= 4
        assert 0 < odds < 1
        assert all(part.strip() and all(word in mention for word in part.split()) for part in parts)
