from dolencia_core.records import Annotation
from dolencia_core.terminology import Entry, Name, Source
from linker.building.load import remember
from linker.building.merge import merge


def source(kind, names, language="es", **more):
    named = {code: Name(text, language, True) for code, text in names.items()}
    return Source(kind, kind, [Entry(code, (name,), name) for code, name in named.items()], **more)


def annotations(*codes):
    return [remember("a.tsv", Annotation("d", 0, 1, "x", codes=tuple(own.split("+")))) for own in codes]


def displays(merged):
    return {concept.code: concept.display for concept in merged.concepts}


def test_an_official_display_wins_and_a_spanish_one_first():
    starter = source("starter", {"1": "pulmonía", "2": "gota", "3": "asma"})
    rf2 = source("rf2", {"1": "Pneumonia", "2": "Gout"}, "en")
    merged = merge([starter, rf2, source("gazetteer", {"1": "neumonía"})], [])
    assert displays(merged) == {"1": "neumonía", "2": "Gout", "3": "asma"}
    assert [concept.model_written for concept in merged.concepts] == [False, False, True]


def test_a_local_synonym_is_a_display_only_for_want_of_any():
    local = Source("gazetteer", "gazetteer", [Entry("1", (Name("HTA"),)), Entry("2", (Name("empacho"),))])
    assert displays(merge([local, source("starter", {"1": "hipertensión"})], [])) == {
        "1": "hipertensión",
        "2": "empacho",
    }


def test_a_retired_code_answers_with_its_successor_or_not_at_all():
    rf2 = source("rf2", {"1": "neumonía"}, retired={"2": "1", "3": None})
    merged = merge([rf2, source("starter", {"2": "pulmonía", "3": "hidropesía"})], annotations("2", "3", "1+3", "9"))
    assert displays(merged) == {"1": "neumonía", "9": None}
    assert [(a.code, a.text, a.preferred) for a in merged.aliases] == [
        ("1", "neumonía", True),
        ("1", "pulmonía", False),
    ]
    assert [annotation.codes for annotation in merged.annotations] == [("1",), ("9",)]


def test_a_restriction_holds_for_every_source():
    merged = merge([source("rf2", {"1": "asma"}, restricts=True), source("starter", {"2": "gota"})], annotations("2"))
    assert (displays(merged), merged.annotations) == ({"1": "asma"}, [])


def test_beside_a_gazetteer_umls_only_widens():
    umls = source("umls", {"1": "Asthma", "2": "Gout", "3": "Fever"}, "en")
    merged = merge([umls, source("gazetteer", {"1": "asma"})], annotations("3"))
    assert [alias.text for alias in merged.aliases] == ["asma", "Asthma", "Fever"]
    assert len(merge([umls], []).concepts) == 3


def test_a_short_local_list_takes_no_concept_from_umls():
    umls = source("umls", {str(code): f"Disease {code}" for code in range(11)}, "en")
    assert len(merge([umls, source("gazetteer", {"LOCAL:1": "empacho"})], []).concepts) == 12
