import json

import pytest

from dolencia_core.errors import InputError
from dolencia_core.terminology import Name
from loaders.semantic_tags import Scope
from loaders.valueset import read_valuesets

SCT = "http://snomed.info/sct"


@pytest.fixture
def read(tmp_path):
    def read(*scope, **fields):
        (path := tmp_path / "set.json").write_text(json.dumps({"resourceType": "ValueSet", **fields}))
        return {entry.code: entry for entry in read_valuesets([path], *scope).entries}

    return read


def test_compose_with_designations_exclusions_and_a_scope(read):
    concepts = [
        {"code": "1", "display": "Asthma (disorder)", "designation": [{"language": "es-ES", "value": "asma"}]},
        {"code": "2", "display": "Sparrow (organism)"},
        {"code": "3", "display": "gota (trastorno)"},
        {"code": "4", "display": "hipertensión (HTA)"},
    ]
    other = {"system": "http://loinc.org", "concept": [{"code": "5", "display": "Glucose"}]}
    exclude = [{"system": SCT, "concept": [{"code": "3"}]}]
    compose = {"include": [{"system": SCT, "concept": concepts}, other], "exclude": exclude}
    entries = read(compose=compose)
    assert {code: entry.display.text for code, entry in entries.items()} == {"1": "asma", "4": "hipertensión (HTA)"}
    assert (entries["1"].names, entries["1"].semantic_tag) == ((Name("Asthma", "en", True), Name("asma")), "disorder")
    assert read(Scope(codes={"2"}), compose=compose)["2"].semantic_tag == "organism"


def test_a_nested_expansion_in_its_display_language(read):
    inner = [{"code": "2", "display": "Gout"}, {"code": "3", "display": "Old", "inactive": True}]
    contains = [{"code": "1", "display": "Group", "abstract": True, "contains": inner}]
    entries = read(expansion={"parameter": [{"name": "displayLanguage", "valueCode": "en-US"}], "contains": contains})
    assert {code: entry.display for code, entry in entries.items()} == {"2": Name("Gout", "en", True)}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "has no usable rows"),
        ({"resourceType": "Bundle"}, "is no FHIR ValueSet: resourceType"),
        ({"compose": {"include": [{"system": SCT, "filter": [{"op": "is-a"}]}]}}, "chooses concepts by a filter"),
        ({"expansion": {"total": 9, "contains": [{"code": "1", "display": "asma"}]}}, "is one page of an expansion"),
    ],
)
def test_a_valueset_that_lists_too_little_is_refused(read, fields, message):
    with pytest.raises(InputError, match=f"set.json {message}"):
        read(**fields)


def test_the_global_patient_set(shared_data):
    source = read_valuesets([shared_data / "terminologies/ValueSet-snomed-intl-gps.json.gz"])
    assert (len(source.entries), source.version) == (6999 + 5219 + 272, "20200930")
    assert {entry.display.language for entry in source.entries} == {"en"}
