"""The replies, as OpenAPI describes them. They are sent straight from the records, and tests hold the two together."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class _Exact(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Named(_Exact):
    code: str
    display: str | None
    semantic_tag: str | None
    model_written: bool = Field(description="Whether a language model wrote the display. It is then not SNOMED CT's.")


class Concept(_Named):
    parents: list[str] = Field([], description="Where a source has them.")
    icd10: list[str] = Field([], description="The WHO's ICD-10 codes, where the map is loaded.")


class Candidate(_Named):
    score: float
    alias: str | None = Field(description="The name that matched. Null when only an annotation did.")
    found_by: list[str]


class Link(_Exact):
    text: str
    concepts: list[Concept] = Field(description="Empty on abstention; several for a composite.")
    confidence: float | None = Field(description="The probability of being right. Null with no fitted ranker.")
    candidates: list[Candidate]


class Assertion(_Exact):
    negated: bool
    uncertain: bool
    hypothetical: bool
    historical: bool
    family: bool


class Cue(_Exact):
    """The words that decided an assertion."""

    kind: Literal["negated", "uncertain", "hypothetical", "historical", "family"]
    start: int
    end: int
    text: str


class Mention(Link):
    start: int
    end: int
    assertion: Assertion
    cues: list[Cue]


class AnnotatedDocument(_Exact):
    id: str
    mentions: list[Mention]


class Failure(_Exact):
    id: str
    error: str


class Annotated(_Exact):
    release: str
    tagger: str
    documents: list[AnnotatedDocument | Failure] = Field(description="In the order given.")


class Linked(_Exact):
    release: str
    tagger: str
    terms: list[Link] = Field(description="In the order given.")


class Match(Concept):
    score: float
    alias: str | None


class Matches(_Exact):
    release: str
    concepts: list[Match]


class ReleasedConcept(Concept):
    release: str


class Alive(_Exact):
    status: Literal["ok"]


class Ready(Alive):
    release: str
    tagger: str


class Problem(_Exact):
    """An error, as in RFC 9457. It never quotes the request."""

    type: str
    title: str
    status: int
    detail: str
    request_id: str


class Bundle(BaseModel):
    """A FHIR R4 Bundle of Condition and FamilyMemberHistory."""

    resourceType: Literal["Bundle"]
    type: Literal["collection"]
    entry: list[dict[str, Any]] = []


class OperationOutcome(BaseModel):
    """An error, as in FHIR R4."""

    resourceType: Literal["OperationOutcome"]
    issue: list[dict[str, Any]]
