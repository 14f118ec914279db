"""SNOMED CT's semantic tags, which are held in English, and the scope of a load."""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import NamedTuple

from dolencia_core.errors import InputError
from dolencia_core.terminology import DISEASE_TAGS, SPANISH
from dolencia_core.text import fold

_FROM_SPANISH = {
    "trastorno": "disorder",
    "hallazgo": "finding",
    "anomalia morfologica": "morphologic abnormality",
    "situacion": "situation",
    "evento": "event",
    "procedimiento": "procedure",
    "regimen/tratamiento": "regime/therapy",
    "estructura corporal": "body structure",
    "estructura celular": "cell structure",
    "celula": "cell",
    "organismo": "organism",
    "sustancia": "substance",
    "producto": "product",
    "producto medicinal": "medicinal product",
    "farmaco de uso clinico": "clinical drug",
    "entidad observable": "observable entity",
    "calificador": "qualifier value",
    "especimen": "specimen",
    "objeto fisico": "physical object",
    "fuerza fisica": "physical force",
    "persona": "person",
    "ocupacion": "occupation",
    "grupo etnico": "ethnic group",
    "grupo racial": "racial group",
    "medio ambiente": "environment",
    "atributo": "attribute",
    "escala de evaluacion": "assessment scale",
    "concepto para navegacion": "navigational concept",
    "metadato fundacional": "foundation metadata concept",
}
_ENGLISH = {
    *_FROM_SPANISH.values(),
    *("medicinal product form", "dose form", "basic dose form", "unit of presentation", "disposition", "role"),
    *("tumor staging", "staging scale", "record artifact", "geographic location", "social concept", "life style"),
    *("religion/philosophy", "core metadata concept", "metadata", "special concept", "namespace concept"),
    *("linkage concept", "link assertion"),
}
_LAST_BRACKET = re.compile(r"(.*\S)\s\(([^()]+)\)", re.S)


class Tagged(NamedTuple):
    """A name without its tag. ``language`` is the one in which the tag was written, where the tag is a known one."""

    text: str
    tag: str | None = None
    language: str | None = None


@dataclass(frozen=True)
class Scope:
    """The concepts to read: those with one of ``tags`` (None for any), and ``codes``, which other sources bring."""

    tags: Set[str] | None = frozenset(DISEASE_TAGS)
    codes: Set[str] = frozenset()

    def covers(self, code: str, tag: str | None) -> bool:
        """A concept whose source gives it no tag cannot be ruled out."""
        return self.tags is None or tag is None or tag in self.tags or code in self.codes

    def __str__(self) -> str:
        return "any semantic tag" if self.tags is None else f"the semantic tags {', '.join(sorted(self.tags))}"


DISEASES = Scope()


def english_tag(tag: str) -> str:
    """A tag that is not one of SNOMED CT's stays as it is, in lower case."""
    return _FROM_SPANISH.get(fold(tag), tag.lower())


def split_tag(name: str, fully_specified: bool = False) -> Tagged:
    """In a name that may not be fully specified only a known tag counts: "(EPOC)" is none."""
    if name.endswith(")") and (parts := _LAST_BRACKET.fullmatch(name)):
        tag = english_tag(parts[2])
        if tag in _ENGLISH:
            return Tagged(parts[1], tag, "en" if tag == parts[2].lower() else SPANISH)
        if fully_specified:
            return Tagged(parts[1], tag)
    return Tagged(name)


def chosen_tags(given: Iterable[str]) -> frozenset[str] | None:
    """The tags that a user names, in English or Spanish. "all" gives None, and none at all gives the default."""
    tags = frozenset(english_tag(tag.strip()) for tag in given)
    if "all" in tags:
        return None
    if unknown := tags - _ENGLISH:
        raise InputError(f"{min(unknown)!r} is no semantic tag. Choose all, or from: {', '.join(sorted(_ENGLISH))}.")
    return tags or frozenset(DISEASE_TAGS)
