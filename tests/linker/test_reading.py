import re
import unicodedata

import pytest

from dolencia_core.records import Span
from linker.reading import read_mentions


def read(marked, order=1):
    """Mentions are in square brackets."""
    found = enumerate(re.finditer(r"\[.*?\]", marked, re.S))
    spans = [Span(match.start() - 2 * number, match.end() - 2 * number - 2) for number, match in found]
    return read_mentions(re.sub(r"[][]", "", marked), spans[::order])


@pytest.mark.parametrize(
    ("mention", "spelled"),
    [
        ("HTA", "hipertensión arterial"),
        ("epoc", "enfermedad pulmonar obstructiva crónica"),
        ("ca. de mama dcha", "cáncer de mama derecha"),
        ("Fx de fémur izdo.", "fractura de fémur izquierdo"),
        ("sd. nefrótico", "síndrome nefrótico"),
        ("SÍND. NEFRÓTICO", "síndrome NEFRÓTICO"),
        ("cáncer de\r\n\tcolon", "cáncer de colon"),
        ("ca\u00adtarata", "catarata"),
        ("déficit de Ca", "déficit de Ca"),
        ("Ca de colon", "cáncer de colon"),
        ("crisis de ira", "crisis de ira"),
        ("hipertensión arterial HTA", "hipertensión arterial HTA"),
        ("hepatitis (VHC)", "hepatitis (virus de la hepatitis C)"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_mention_is_spelled_out(mention, spelled, form):
    [reading] = read(unicodedata.normalize(form, f"Tiene [{mention}]"))
    assert (reading.spelled, reading.sureness) == (spelled, 1)


def test_the_notes_definition_outweighs_the_common_sense():
    first, second = read("[Dermatitis medicamentosa (DM)]. La [DM] cede sin insulina.")
    assert first.spelled == second.spelled == "Dermatitis medicamentosa"
    assert (second.written, second.sureness) == (None, 1)


def test_an_ambiguous_abbreviation_is_less_sure_without_context():
    [bare], [helped] = read("Tiene [EP]."), read("Tiene [EP] y toma levodopa.")
    assert bare.spelled == helped.spelled == "enfermedad de Parkinson"
    assert bare.sureness < 0.6 < helped.sureness
    assert (bare.written, helped.written) == ("EP", None)  # An annotation of "EP" does not outweigh the note.


@pytest.mark.parametrize("order", [1, -1])
def test_a_short_mention_knows_the_latest_fuller_one_before_it(order):
    readings = read("[quiste], [quiste renal], [quiste hepático]; el [Quiste] y la [gota]", order)[::order]
    assert [reading.fuller for reading in readings] == [None, None, None, "quiste hepático", None]


def test_the_terms_to_search_are_all_its_readings():
    [reading] = read("[gota y HTA]")
    assert reading.terms == ["gota y hipertensión arterial", "gota y HTA", "gota", "hipertensión arterial"]
