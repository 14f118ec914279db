"""The frozen records of notes and their results. Offsets count code points in the text as given, end exclusive."""

from dataclasses import dataclass, field
from typing import Any

from dolencia_core.terminology import Concept

DISEASE = "ENFERMEDAD"
ASSERTION_KINDS = ("negated", "uncertain", "hypothetical", "historical", "family")


@dataclass(frozen=True, slots=True)
class Span:
    """Where a mention is, and the probability that exactly this stretch is one."""

    start: int
    end: int
    probability: float = 1.0


@dataclass(frozen=True, slots=True)
class Document:
    """A note to annotate. Given ``mentions``, even none, the tagger is skipped."""

    id: str
    text: str = field(repr=False)
    mentions: tuple[Span, ...] | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    """A document that could not be read or annotated. It keeps its place among the results."""

    id: str
    error: str

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "error": self.error}


@dataclass(frozen=True, slots=True)
class Cue:
    """The words that made a mention one of ``ASSERTION_KINDS``."""

    kind: str
    start: int
    end: int
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Assertion:
    """Whether the note says that the patient has the disease now. With no cue, it does."""

    cues: tuple[Cue, ...] = ()

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(kind for kind in ASSERTION_KINDS if self.has(kind))

    def has(self, kind: str) -> bool:
        return any(cue.kind == kind for cue in self.cues)

    @property
    def negated(self) -> bool:
        return self.has("negated")

    @property
    def uncertain(self) -> bool:
        return self.has("uncertain")

    @property
    def hypothetical(self) -> bool:
        return self.has("hypothetical")

    @property
    def historical(self) -> bool:
        return self.has("historical")

    @property
    def family(self) -> bool:
        return self.has("family")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A concept that a mention may name. ``alias`` is None when only an annotation, which is patient text, matched."""

    concept: Concept
    score: float
    alias: str | None
    found_by: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.concept.code,
            "display": self.concept.display,
            "semantic_tag": self.concept.semantic_tag,
            "model_written": self.concept.model_written,
            "score": round(self.score, 4),
            "alias": self.alias,
            "found_by": list(self.found_by),
        }


@dataclass(frozen=True, slots=True)
class Link:
    """What a term means. ``concepts`` is empty on abstention, and has several entries for a composite."""

    text: str = field(repr=False)
    concepts: tuple[Concept, ...]
    confidence: float | None
    candidates: tuple[Candidate, ...]

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(concept.code for concept in self.concepts)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "concepts": [concept.to_dict() for concept in self.concepts],
            "confidence": None if self.confidence is None else round(self.confidence, 4),
            "candidates": [candidate.to_dict() for candidate in self.candidates],
        }


@dataclass(frozen=True, slots=True)
class Mention(Link):
    """A link in its place in a note."""

    start: int
    end: int
    assertion: Assertion

    def to_dict(self) -> dict[str, Any]:
        return {
            "start": self.start,
            "end": self.end,
            **Link.to_dict(self),
            "assertion": {kind: self.assertion.has(kind) for kind in ASSERTION_KINDS},
            "cues": [{"kind": c.kind, "start": c.start, "end": c.end, "text": c.text} for c in self.assertion.cues],
        }


@dataclass(frozen=True, slots=True)
class AnnotatedDocument:
    id: str
    text: str = field(repr=False)
    mentions: tuple[Mention, ...]

    def to_dict(self) -> dict[str, Any]:
        """The document as it is in ``jsonl`` output and over HTTP."""
        return {"id": self.id, "mentions": [mention.to_dict() for mention in self.mentions]}


@dataclass(frozen=True, slots=True)
class Provenance:
    """What gave a result. ``edition`` is the URI of the release's SNOMED CT edition, where RF2 was loaded."""

    release: str
    tagger: str
    edition: str | None = None

    def to_dict(self) -> dict[str, str]:
        """What every reply names."""
        return {"release": self.release, "tagger": self.tagger}


@dataclass(frozen=True, slots=True)
class Annotation:
    """A labelled span, as in a DisTEMIST TSV or a brat file. A composite has several codes, and NOMAP has none."""

    document: str
    start: int
    end: int
    text: str = field(repr=False)
    label: str = DISEASE
    codes: tuple[str, ...] = ()
    relation: str = ""


@dataclass(frozen=True, slots=True)
class LabelledText:
    """A text with all of its mentions of each of ``labels``."""

    id: str
    text: str = field(repr=False)
    annotations: tuple[Annotation, ...]
    labels: frozenset[str] = frozenset({DISEASE})
