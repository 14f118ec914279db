import json

import pytest
from fhir.resources.R4B.bundle import Bundle as R4BBundle
from fhirclient.models.bundle import Bundle as R4Bundle

from dolencia_core.errors import InputError
from dolencia_core.formats.fhir import bundle
from dolencia_core.formats.relatives import relative
from dolencia_core.records import AnnotatedDocument, Assertion, Cue, Mention, Provenance
from dolencia_core.terminology import Concept

ASTHMA = Concept("195967001", "asma", "disorder", "rf2")
PNEUMONIA = Concept("233604007", "neumonía", "disorder", "starter")
PROVENANCE = Provenance("r1", "bundled@1")


def mention(*kinds, concepts=(ASTHMA,), start=0, text="asma", cue="madre"):
    cues = tuple(Cue(kind, 0, 1, cue if kind == "family" else "x") for kind in kinds)
    return Mention(text, concepts, 0.9, (), start, start + len(text), Assertion(cues))


def resources(*mentions, patient="Patient/7", provenance=PROVENANCE, text="nota"):
    """Each bundle passes two libraries: one has R4's structures, and the other checks the forms of values."""
    made = json.loads(json.dumps(bundle(AnnotatedDocument("n1", text, mentions), patient, provenance)))
    assert R4Bundle(made, strict=True).as_json() == made
    R4BBundle.model_validate(made)
    return [entry["resource"] for entry in made.get("entry", [])]


def code(resource, field):
    return resource[field]["coding"][0]["code"] if field in resource else None


@pytest.mark.parametrize(
    ("kinds", "verification", "clinical"),
    [
        ((), "unconfirmed", "active"),
        (("historical",), "unconfirmed", None),
        (("uncertain",), "provisional", None),
        (("uncertain", "historical"), "provisional", None),
        (("negated",), "refuted", None),
        (("negated", "historical"), "refuted", None),
    ],
)
def test_a_condition_is_never_confirmed_and_is_active_only_if_affirmed(kinds, verification, clinical):
    [condition] = resources(mention(*kinds))
    assert (condition["resourceType"], condition["subject"]) == ("Condition", {"reference": "Patient/7"})
    assert (code(condition, "verificationStatus"), code(condition, "clinicalStatus")) == (verification, clinical)


@pytest.mark.parametrize("kinds", [("hypothetical",), ("family", "negated"), ("family", "hypothetical")])
def test_what_fhir_cannot_say_gives_no_resource(kinds):
    assert resources(mention(*kinds)) == []


def test_a_relatives_disease_is_never_the_patients():
    found = resources(mention("family"), mention("family", "historical"), mention("family", "uncertain", cue="Tío"))
    assert [(r["resourceType"], code(r, "relationship"), len(r["extension"])) for r in found] == [
        ("FamilyMemberHistory", "MTH", 2),
        ("FamilyMemberHistory", "UNCLE", 1),
    ]
    assert code(found[0]["condition"][0], "code") == ASTHMA.code
    assert ["note" in r["condition"][0] for r in found] == [False, True]


@pytest.mark.parametrize(
    ("cue", "role"),
    [
        ("Abuela materna", "GRMTH"),
        ("padres", "PRN"),
        ("primo hermano", "COUSN"),
        ("primas hermanas", "COUSN"),
        ("tío abuelo", "FAMMEMB"),
        ("madre y hermana", "FAMMEMB"),
        ("Antecedentes familiares", "FAMMEMB"),
    ],
)
def test_the_relationship_comes_from_the_cue(cue, role):
    assert relative(cue).code == role


def test_one_resource_a_concept_and_status_with_all_its_spans():
    found = resources(mention(), mention("negated", start=10), mention(concepts=(ASTHMA, PNEUMONIA), start=20))
    spans = [[[part["valueInteger"] for part in span["extension"][1:]] for span in r["extension"]] for r in found]
    assert [code(r, "code") for r in found] == [ASTHMA.code, ASTHMA.code, PNEUMONIA.code]
    assert spans == [[[0, 4], [20, 4]], [[10, 4]], [[20, 4]]]
    assert len({r["id"] for r in found}) == 3


def test_only_an_official_name_is_a_display():
    edition = "http://snomed.info/sct/1/version/20240101"
    found = resources(mention(concepts=(ASTHMA, PNEUMONIA)), provenance=Provenance("r1", "t", edition))
    assert [r["code"]["coding"] for r in found] == [
        [{"system": "http://snomed.info/sct", "version": edition, "code": ASTHMA.code, "display": "asma"}],
        [{"system": "http://snomed.info/sct", "version": edition, "code": PNEUMONIA.code}],
    ]


def test_a_mention_with_no_code_keeps_its_words():
    found = resources(mention(concepts=(), text="mal\r\n\x00raro"), mention(concepts=(), text=" "))
    assert [r["code"] for r in found] == [{"text": "mal raro"}]


def test_ids_repeat_for_the_same_note_and_patient_only():
    cases = [{}, {}, {"patient": "Patient/8"}, {"text": "otra"}]
    first, again, *others = (resources(mention(), **case)[0]["id"] for case in cases)
    assert first == again
    assert len({first, *others}) == 3


def test_the_subject():
    assert resources(mention(), patient="7")[0]["subject"] == {"reference": "Patient/7"}
    assert resources(mention(), patient=None)[0]["subject"]["identifier"]["value"] == "n1"
    for bad in ("", "Ana Pérez", "Encounter/7", "Patient/7\n"):
        with pytest.raises(InputError, match="Patient/123"):
            resources(patient=bad)
