"""A note's findings as a FHIR R4 Bundle of Condition and FamilyMemberHistory."""

import hashlib
import re
import uuid
from collections import defaultdict
from typing import Any, NamedTuple

from dolencia_core.errors import InputError
from dolencia_core.formats.relatives import Relative, relative
from dolencia_core.records import AnnotatedDocument, Assertion, Mention, Provenance
from dolencia_core.terminology import Concept
from dolencia_core.text import normalise

PATIENT = r"^(?:(?:(?:https?://[!-~]{1,400}/)?Patient/)?[A-Za-z0-9.-]{1,64}|urn:(?:uuid|oid):[0-9A-Fa-f.-]{1,64})$"
"""A patient's id, or a relative, absolute or URN reference to one."""

_SNOMED = "http://snomed.info/sct"
_CODE_SYSTEMS = "http://terminology.hl7.org/CodeSystem"
_SPAN = "http://hl7.org/fhir/StructureDefinition/derivation-reference"
_NOTES = {"uncertain": "The note gives this as uncertain.", "historical": "The note gives this as past history."}

Json = dict[str, Any]


class _Status(NamedTuple):
    """``kind`` is affirmed, negated, uncertain or historical. With no ``relative``, the disease is the patient's."""

    kind: str
    relative: Relative | None = None


def bundle(document: AnnotatedDocument, patient: str | None, provenance: Provenance) -> Json:
    """One resource a concept and status. With no ``patient``, the subject is known only by the document's id."""
    source = {"system": "urn:dolencia:document", "value": _string(document.id) or "unnamed"}
    subject = {"type": "Patient", "identifier": source} if patient is None else {"reference": reference(patient)}
    note = hashlib.sha256(document.text.encode(errors="surrogatepass")).hexdigest()
    bundle_id = uuid.uuid5(uuid.NAMESPACE_URL, f"urn:dolencia:{(subject, source, note)!a}")
    tags = provenance.to_dict()
    meta = {"tag": [{"system": f"urn:dolencia:{name}", "code": _string(code)} for name, code in tags.items()]}

    entries = []
    for (status, concept, words), mentions in _grouped(document.mentions).items():
        key = (status.kind, status.relative and status.relative.code, concept.code if concept else words)
        resource_id = str(uuid.uuid5(bundle_id, ascii(key)))
        code = {"coding": [_coding(concept, provenance.edition)]} if concept else {}
        finding: Json = {"code": code | {"text": _string(mentions[0].text)}}
        if status.kind in _NOTES:
            finding["note"] = [{"text": _NOTES[status.kind]}]
        resource = {
            "resourceType": "FamilyMemberHistory" if status.relative else "Condition",
            "id": resource_id,
            "meta": meta,
            "extension": [_span(mention, source) for mention in mentions],
            **(_family(status.relative, subject, finding) if status.relative else _own(status.kind, subject, finding)),
        }
        entries.append({"fullUrl": f"urn:uuid:{resource_id}", "resource": resource})
    head = {"resourceType": "Bundle", "id": str(bundle_id), "meta": meta, "type": "collection"}
    return head | {"entry": entries} if entries else head  # FHIR allows no empty array.


def reference(patient: str) -> str:
    if not re.fullmatch(PATIENT, patient):
        raise InputError("The patient is not a FHIR reference. Write it like Patient/123, as a URL, or as a urn:uuid.")
    return patient if "/" in patient or ":" in patient else f"Patient/{patient}"


def _grouped(mentions: tuple[Mention, ...]) -> dict[tuple[_Status, Concept | None, str], list[Mention]]:
    """Mentions with no code are grouped by their words."""
    groups: dict[tuple[_Status, Concept | None, str], list[Mention]] = defaultdict(list)
    for mention in mentions:
        if (status := _status(mention.assertion)) and (words := normalise(mention.text)):
            for concept in mention.concepts or (None,):
                groups[status, concept, "" if concept else words].append(mention)
    return groups


def _status(assertion: Assertion) -> _Status | None:
    """None for what FHIR cannot say: that a disease may come, or that a relative lacks it."""
    if assertion.hypothetical or (assertion.family and assertion.negated):
        return None
    if assertion.family:
        cues = " ".join(cue.text for cue in assertion.cues if cue.kind == "family")
        return _Status("uncertain" if assertion.uncertain else "affirmed", relative(cues))
    return _Status(next((kind for kind in ("negated", "uncertain", "historical") if assertion.has(kind)), "affirmed"))


def _own(kind: str, subject: Json, finding: Json) -> Json:
    """A past disease may or may not be over, so only an affirmed one has a clinical status."""
    clinical = {"clinicalStatus": _coded("condition-clinical", "active")} if kind == "affirmed" else {}
    verification = {"negated": "refuted", "uncertain": "provisional"}.get(kind, "unconfirmed")
    return {
        **clinical,
        "verificationStatus": _coded("condition-ver-status", verification),
        "subject": subject,
        **finding,
    }


def _family(who: Relative, subject: Json, finding: Json) -> Json:
    relationship = _coded("v3-RoleCode", who.code, display=who.display)
    return {"status": "partial", "patient": subject, "relationship": relationship, "condition": [finding]}


def _coded(system: str, code: str, **more: str) -> Json:
    return {"coding": [{"system": f"{_CODE_SYSTEMS}/{system}", "code": code, **more}]}


def _coding(concept: Concept, edition: str | None) -> Json:
    is_snomed = re.fullmatch(r"[0-9]{6,18}", concept.code)
    coding = {
        "system": _SNOMED if is_snomed else "urn:dolencia:local",
        "version": is_snomed and edition,
        "code": concept.code,
        "display": None if concept.model_written else concept.display,
    }
    return {name: value for name, value in coding.items() if value}


def _span(mention: Mention, source: Json) -> Json:
    return {
        "url": _SPAN,
        "extension": [
            {"url": "reference", "valueReference": {"type": "DocumentReference", "identifier": source}},
            {"url": "offset", "valueInteger": mention.start},
            {"url": "length", "valueInteger": mention.end - mention.start},
        ],
    }


def _string(text: str) -> str:
    """A FHIR string holds no control character."""
    return re.sub(r"[\s\x00-\x1f\ud800-\udfff]+", " ", text).strip()
