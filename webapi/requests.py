"""What callers may send. These models both validate requests and describe them in OpenAPI."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from dolencia_core import limits
from dolencia_core.formats.fhir import PATIENT
from linker.linking import Options

_DEFAULT = Options()

Id = Annotated[str, Field(max_length=limits.ID_CHARACTERS)]
Term = Annotated[str, Field(max_length=limits.MENTION_CHARACTERS)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class GivenSpan(_Strict):
    start: int = Field(ge=0)
    end: int = Field(ge=1, description="Exclusive.")


class Note(_Strict):
    """A document. Other fields are ignored."""

    id: Id | int | None = Field(None, description="It comes back as a string. By default, the position, from 1.")
    text: str = Field(max_length=limits.NOTE_CHARACTERS)
    mentions: Annotated[list[GivenSpan], Field(fail_fast=True)] | None = Field(
        None, description="Spans to link. Given these, even none, the tagger is skipped."
    )


class Ranking(_Strict):
    model_config = ConfigDict(extra="forbid")

    top_k: int = Field(_DEFAULT.top_k, ge=0, le=limits.TOP_K, description="Candidates to show for each mention.")
    min_confidence: float = Field(
        _DEFAULT.min_confidence, ge=0, le=1, allow_inf_nan=False, description="Below this, a mention gets no code."
    )


class Settings(Ranking):
    offsets: Literal["codepoint", "utf16"] = Field(
        "codepoint", description="The unit of offsets, in and out. Java, C# and JavaScript count in utf16."
    )


class NoteRequest(Settings, Note):
    """One note."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"text": "Diabetes mellitus tipo 2. Se descarta neumonía."}]}
    )


class BatchRequest(Settings):
    """Several notes."""

    documents: list[Annotated[Note | Any, SkipValidation]] = Field(
        max_length=limits.BATCH_DOCUMENTS, description="An item that is not a Note gets an error in its place."
    )


class FhirRequest(NoteRequest):
    """One note, and whose it is."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Madre con asma.", "patient": "Patient/123"}]})

    patient: str = Field(pattern=PATIENT, description="Patient/123, a bare id, an absolute URL, or a urn:uuid.")


class LinkRequest(Ranking):
    model_config = ConfigDict(json_schema_extra={"examples": [{"terms": ["EPOC", "infarto de miocardio"]}]})

    terms: list[Term] = Field(max_length=limits.BATCH_TERMS, fail_fast=True)


class SearchRequest(BaseModel):
    q: Term = Field(description="Words of a name, or a code.")
    limit: int = Field(10, ge=1, le=limits.TOP_K)


IN_QUERY = (*Settings.model_fields, "id", "patient")
"""The fields that may come in the query string instead, as they must with a text/plain body."""
