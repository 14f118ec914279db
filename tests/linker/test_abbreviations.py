import csv
from collections import Counter
from importlib.resources import files

import pytest

from linker.abbreviations import definitions, likeliest, senses_of, without_definition


@pytest.mark.parametrize(
    ("text", "defined"),
    [
        ("Tiene una enfermedad de Crohn (EC) ileal.", {"EC": "enfermedad de Crohn"}),
        ("Presenta neuromielitis óptica (NMO).", {"NMO": "neuromielitis óptica"}),
        ("Una u\u0301lcera pe\u0301ptica (U\u0301P).", {"ÚP": "úlcera péptica"}),
        ("Embolia\r\npulmonar ( EP ) y estenosis pulmonar (EP).", {"EP": "Embolia pulmonar"}),
        ("Tras un episodio de embolia pulmonar (EP).", {"EP": "embolia pulmonar"}),
        ("Tras una embolia pulmonar masiva (EP).", {"EP": "embolia pulmonar masiva"}),
        ("Ingresa por neumonía (UCI).", {}),
        ("Tuvo embolia. Pulmonar (EP).", {}),
        ("(EPOC) en tratamiento", {}),
    ],
)
def test_definitions_in_brackets(text, defined):
    assert definitions(text, []) == defined


def test_an_uncommon_acronym_is_spelled_by_another_mention():
    assert definitions("", ["QZM", "quiste zonal maxilar", "gota"]) == {"QZM": "quiste zonal maxilar"}


def test_a_word_in_capitals_is_no_acronym():
    assert definitions("", ["GOTA", "GOTA TOFÁCEA ARTICULAR"]) == {}


@pytest.mark.parametrize(
    ("mention", "kept"),
    [
        ("enfermedad de Crohn (EC)", "enfermedad de Crohn"),
        ("hipertensión arterial (HTA) grave", "hipertensión arterial grave"),
        ("hepatitis (VHC)", "hepatitis (VHC)"),
        ("anemia (leve)", "anemia (leve)"),
        ("(EPOC)", "(EPOC)"),
    ],
)
def test_a_bracket_is_dropped_unless_it_says_more(mention, kept):
    assert without_definition(mention) == kept


@pytest.mark.parametrize(
    ("short", "around", "expansion"),
    [
        ("IRC", "", "insuficiencia renal crónica"),
        ("IRC", "en hemodiálisis, creatinina 6", "insuficiencia renal crónica"),
        ("IRC", "EPOC con oxígeno domiciliario", "insuficiencia respiratoria crónica"),
        ("EP", "temblor, en tratamiento con levodopa", "enfermedad de Parkinson"),
        ("EP", "disnea y dímero D alto", "embolia pulmonar"),
        ("EP", "soplo y gradiente valvular", "estenosis pulmonar"),
        ("IR", "creatinina 3 y oliguria", "insuficiencia renal"),
        ("IR", "gasometría con hipoxemia", "insuficiencia respiratoria"),
        ("FA", "anticoagulada con Sintrom", "fibrilación auricular"),
        ("FA", "GOT 30, GGT 40, bilirrubina 1", "fosfatasa alcalina"),
    ],
)
def test_context_chooses_the_sense(short, around, expansion):
    chosen, probability, _ = likeliest(senses_of(short, alone=True), around)
    assert chosen == expansion
    assert 0.6 < probability < 1


def test_an_acronym_in_lower_case_counts_only_alone():
    assert likeliest(senses_of("epoc", alone=True), "") == ("enfermedad pulmonar obstructiva crónica", 1.0, False)
    assert senses_of("ira", alone=False) == []


def test_the_shares_of_each_abbreviation_add_up_to_one():
    totals = Counter()
    with (files("linker") / "data/abbreviations.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            totals[row["abbreviation"]] += float(row["share"])
    assert {short: total for short, total in totals.items() if total != pytest.approx(1)} == {}
