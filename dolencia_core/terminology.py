"""The frozen records of terminologies: what loaders read, and what a release holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

SPANISH = "es"
DISEASE_TAGS = ("disorder", "finding", "morphologic abnormality")
"""The default scope of a load. Semantic tags are always held in English."""

SourceKind = Literal["rf2", "gazetteer", "umls", "valueset", "starter"]


class Name(NamedTuple):
    """One way to write a concept. ``language`` is a lower-case ISO 639-1 code."""

    text: str
    language: str = SPANISH
    preferred: bool = False


class Entry(NamedTuple):
    """What one source says of one concept."""

    code: str
    names: tuple[Name, ...]
    display: Name | None = None
    semantic_tag: str | None = None
    parents: tuple[str, ...] = ()
    icd10: tuple[str, ...] = ()
    suppressed_share: float | None = None


@dataclass(frozen=True)
class Source:
    """One terminology. A load replaces the active release's source of the same ``name``.

    ``retired`` maps each inactive code to its active successor, or to None. If ``restricts``, the release keeps no
    concept outside this source.
    """

    name: str
    kind: SourceKind
    entries: Sequence[Entry] = field(repr=False)
    version: str | None = None
    retired: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    restricts: bool = False


class Concept(NamedTuple):
    """``display_source`` is the kind of source that gave the display. The starter's are model-written."""

    code: str
    display: str | None = None
    semantic_tag: str | None = None
    display_source: str | None = None
    parents: tuple[str, ...] = ()
    icd10: tuple[str, ...] = ()
    suppressed_share: float = 0.0

    @property
    def model_written(self) -> bool:
        """Whether the display was written by a language model, and is not one of SNOMED CT's descriptions."""
        return self.display_source == "starter"

    def to_dict(self) -> dict[str, Any]:
        loaded = {name: list(codes) for name, codes in (("parents", self.parents), ("icd10", self.icd10)) if codes}
        return {
            "code": self.code,
            "display": self.display,
            "semantic_tag": self.semantic_tag,
            "model_written": self.model_written,
            **loaded,
        }


class Alias(NamedTuple):
    """A searchable name of a concept. ``normal`` is its text after ``normalise``; ``source`` is a source's name."""

    code: str
    text: str
    normal: str
    language: str
    source: str
    preferred: bool
