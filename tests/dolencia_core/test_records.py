from dolencia_core.records import AnnotatedDocument, Assertion, Candidate, Cue, Document, Mention
from dolencia_core.terminology import Concept

GOUT = Concept("90560007", "gota", "disorder", "starter")
NEGATED = Assertion((Cue("negated", 0, 5, "Niega"),))
MENTION = Mention("podagra", (GOUT,), 0.912345, (Candidate(GOUT, 0.912345, "gota", ("dense",)),), 6, 13, NEGATED)


def test_a_document_has_the_published_shape():
    named = {"code": GOUT.code, "display": "gota", "semantic_tag": "disorder", "model_written": True}
    assert AnnotatedDocument("n1", "Niega podagra", (MENTION,)).to_dict() == {
        "id": "n1",
        "mentions": [
            {
                "start": 6,
                "end": 13,
                "text": "podagra",
                "concepts": [named],
                "confidence": 0.9123,
                "candidates": [named | {"score": 0.9123, "alias": "gota", "found_by": ["dense"]}],
                "assertion": {
                    "negated": True,
                    "uncertain": False,
                    "hypothetical": False,
                    "historical": False,
                    "family": False,
                },
                "cues": [{"kind": "negated", "start": 0, "end": 5, "text": "Niega"}],
            }
        ],
    }


def test_an_assertion_has_the_kinds_of_its_cues():
    assertion = Assertion((Cue("family", 0, 5, "Madre"), Cue("uncertain", 10, 17, "posible")))
    assert assertion.kinds == ("uncertain", "family")
    assert (assertion.family, assertion.uncertain) == (True, True)
    assert (assertion.negated, assertion.hypothetical, assertion.historical) == (False, False, False)


def test_a_logged_record_shows_no_patient_text():
    shown = repr([Document("n1", "Niega podagra"), AnnotatedDocument("n1", "Niega podagra", (MENTION,))])
    assert "Niega" not in shown
    assert "podagra" not in shown
