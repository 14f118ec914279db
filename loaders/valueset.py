"""FHIR ValueSets of SNOMED CT concepts, listed in ``compose`` or in an expansion."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from dolencia_core.errors import InputError
from dolencia_core.terminology import SPANISH, Entry, Name, Source
from loaders.archives import Member, find_members, is_bare, read_lines
from loaders.languages import language_code
from loaders.rf2.ids import DEFINITION, FULLY_SPECIFIED, PREFERRED, SYSTEM
from loaders.semantic_tags import DISEASES, Scope, split_tag


class _Coding(BaseModel):
    code: str = ""


class _Designation(BaseModel):
    value: str
    language: str = ""
    use: _Coding = _Coding()


class _Concept(BaseModel):
    code: str = ""
    system: str = SYSTEM
    display: str = ""
    abstract: bool = False
    inactive: bool = False
    designation: list[_Designation] = []
    contains: list["_Concept"] = []


class _Rule(BaseModel):
    system: str = SYSTEM
    concept: list[_Concept] = []


class _Compose(BaseModel):
    include: list[_Rule] = []
    exclude: list[_Rule] = []


class _Parameter(BaseModel):
    name: str
    code: str = Field("", alias="valueCode")
    string: str = Field("", alias="valueString")


class _Expansion(BaseModel):
    total: int = 0
    parameter: list[_Parameter] = []
    contains: list[_Concept] = []


class _ValueSet(BaseModel):
    kind: Literal["ValueSet"] = Field(alias="resourceType")
    version: str = ""
    language: str = ""
    compose: _Compose = _Compose()
    expansion: _Expansion = _Expansion()


def read_valuesets(paths: Sequence[Path], scope: Scope = DISEASES) -> Source:
    """One source from all the ValueSets. Concepts of other code systems are left out."""
    names: dict[str, list[Name]] = defaultdict(list)
    tags: dict[str, str | None] = {}
    versions = []
    with ExitStack() as stack:
        for file in (file for path in paths for file in _files(path, stack)):
            valueset = _parse(file)
            asked = (p.code or p.string for p in valueset.expansion.parameter if p.name == "displayLanguage")
            language = language_code(next(asked, valueset.language).split(",")[0])
            read = (_entry(concept, language) for concept in _concepts(valueset, file.label))
            entries = [entry for entry in read if entry.names and scope.covers(entry.code, entry.semantic_tag)]
            if not entries:
                raise InputError(
                    f"{file.label} has no usable rows: it names no active SNOMED CT concept with {scope}. "
                    "Check that its concepts have displays, or widen --semantic-tag."
                )
            for entry in entries:
                names[entry.code] += entry.names
                tags[entry.code] = tags.get(entry.code) or entry.semantic_tag
            versions.append(valueset.version or file.name)
    merged = [
        Entry(code, tuple(dict.fromkeys(own)), min(own, key=_display_rank), tags[code]) for code, own in names.items()
    ]
    return Source("valueset", "valueset", merged, ", ".join(versions))


def _display_rank(name: Name) -> tuple[bool, bool]:
    return name.language != SPANISH, not name.preferred


def _files(path: Path, stack: ExitStack) -> list[Member]:
    """In a FHIR package, the other resources are left out."""
    files = [m for m in find_members(path, stack) if is_bare(path) or m.name.lower().endswith((".json", ".json.gz"))]
    if not files:
        raise InputError(f"{path} holds no .json file. Name a FHIR ValueSet in JSON.")
    return [file for file in files if file.name.lower().startswith("valueset")] or files


def _parse(file: Member) -> _ValueSet:
    try:
        return _ValueSet.model_validate(json.loads("\n".join("\n".join(lines) for _, lines in read_lines([file]))))
    except json.JSONDecodeError as error:
        problem = f"{file.label}, line {error.lineno}: the JSON is truncated or malformed"
    except RecursionError:
        problem = f"{file.label}: the JSON is nested too deeply"
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"][:12])) or "its outermost value"
        problem = f"{file.label} is no FHIR ValueSet: {place} is missing or wrong"
    raise InputError(f"{problem}. Download the ValueSet again, as JSON.")


def _concepts(valueset: _ValueSet, label: str) -> list[_Concept]:
    if listed := [concept for concept in _flatten(valueset.expansion.contains) if concept.code]:
        if len(listed) < valueset.expansion.total:
            raise InputError(
                f"{label} is one page of an expansion: {len(listed):,} of {valueset.expansion.total:,} concepts. "
                "Expand it again with a larger count."
            )
        return [c for c in listed if c.system.startswith(SYSTEM) and not c.abstract and not c.inactive]
    include, exclude = (
        [rule for rule in rules if rule.system.startswith(SYSTEM)]
        for rules in (valueset.compose.include, valueset.compose.exclude)
    )
    if not all(rule.concept for rule in include + exclude):
        raise InputError(
            f"{label} chooses concepts by a filter or by another ValueSet, and does not list them. "
            "Load the result of $expand from a terminology server."
        )
    excluded = {"", *(concept.code for rule in exclude for concept in rule.concept)}
    return [concept for rule in include for concept in rule.concept if concept.code not in excluded]


def _flatten(concepts: list[_Concept]) -> Iterator[_Concept]:
    for concept in concepts:
        yield concept
        yield from _flatten(concept.contains)


def _entry(concept: _Concept, language: str) -> Entry:
    """``language`` is the ValueSet's own, which it need not state."""
    names, tags = [], []
    for designation in concept.designation:
        if (use := designation.use.code) not in (DEFINITION, "definition"):
            text, tag, tag_language = split_tag(designation.value.strip(), use == FULLY_SPECIFIED)
            own = language_code(designation.language) or tag_language or language or SPANISH
            names.append(Name(text, own, use in (PREFERRED, "preferredForLanguage", "display")))
            tags.append((tag_language is None, tag))
    text, tag, tag_language = split_tag(concept.display.strip())
    designated = next((name.language for name in names if name.text == text), None)
    # A display that a Spanish designation translates is not itself Spanish.
    assumed = "en" if any(name.language == SPANISH for name in names) else SPANISH
    names.insert(0, Name(text, tag_language or designated or language or assumed, preferred=True))
    tag = tag or min(((unknown, found) for unknown, found in tags if found), default=(True, None))[1]
    return Entry(concept.code.strip(), tuple(name for name in names if name.text), semantic_tag=tag)
