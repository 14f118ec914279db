import pytest

from linker.choosing import choose
from linker.composites import Split
from linker.ranking import Ranked, Ranking
from linker.reading import Reading

BOTH = Reading("a y b", "a y b", 1.0, [Split(("a", "b"), 0.75)])
ECHO = Reading("quiste", "quiste", 1.0, [], fuller="quiste renal")


def ranking(code, confidence, found_by="dense"):
    return Ranking((Ranked(code, confidence, code, (found_by,)),), (code,), confidence)


def test_a_doubtful_short_mention_takes_its_fuller_ones_code():
    chosen = choose(ECHO, {"quiste": ranking("cyst", 0.2), "quiste renal": ranking("renal cyst", 0.98)})
    assert chosen.codes == ("renal cyst",)
    assert 0.2 < chosen.confidence < 0.98
    assert [candidate.code for candidate in chosen.candidates] == ["renal cyst", "cyst"]


def test_a_plain_short_mention_keeps_its_own_code():
    rankings = {"quiste": ranking("cyst", 0.9), "quiste renal": ranking("renal cyst", 0.98)}
    chosen = choose(ECHO, rankings)
    assert (chosen.codes, chosen.confidence) == (("cyst",), 0.9)
    assert [candidate.code for candidate in chosen.candidates] == ["cyst", "renal cyst"]


def test_plain_parts_replace_a_doubtful_whole():
    chosen = choose(BOTH, {"a y b": ranking("AB", 0.2), "a": ranking("A", 0.95), "b": ranking("B", 0.95)})
    assert chosen.codes == ("A", "B")
    assert [candidate.code for candidate in chosen.candidates] == ["A", "B", "AB"]


@pytest.mark.parametrize(("whole", "second"), [(0.95, ("B", 0.95)), (0.2, ("B", 0.1)), (0.2, ("A", 0.95))])
def test_the_whole_stays_if_it_is_plain_or_its_parts_are_not(whole, second):
    assert choose(BOTH, {"a y b": ranking("AB", whole), "a": ranking("A", 0.95), "b": ranking(*second)}).codes == (
        "AB",
    )


def test_doubt_about_an_abbreviation_lowers_the_confidence():
    chosen = choose(Reading("EP", "embolia", 0.5, []), {"EP": ranking("x", 0.9), "embolia": ranking("embolism", 0.8)})
    assert (chosen.codes, chosen.confidence) == (("embolism",), pytest.approx(0.4))


def test_an_annotation_of_the_mention_as_written_outweighs_its_expansion():
    rankings = {"HTA": ranking("local", 0.6, "lookup"), "hipertensión": ranking("common", 0.99)}
    assert choose(Reading("HTA", "hipertensión", 1.0, []), rankings).codes == ("local",)
