"""From MRCONSO to one source, in two passes: which concepts and CUIs are wanted, then their names."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from sys import intern

from dolencia_core.errors import InputError
from dolencia_core.terminology import SPANISH, Entry, Name, Source
from dolencia_core.text import normalise
from loaders.languages import language_code
from loaders.semantic_tags import DISEASES, Scope, split_tag
from loaders.umls.tables import CODE, CUI, ISPREF, LAT, SAB, STR, STT, SUPPRESS, TS, TTY, Metathesaurus

_SNOMED = ("SNOMEDCT_US", "SCTSPA")
_CODED = (*_SNOMED, "SNOMEDCT_VET")
"""The vocabularies whose atoms belong to one SNOMED CT concept, and not to all of their CUI."""

_FULL_NAMES = ("FN", "MTH_FN", "OAF", "OF")
_TAGS_OF_TYPES = {
    **dict.fromkeys(("T019", "T020", "T037", "T046", "T047", "T048", "T190", "T191"), "disorder"),
    **dict.fromkeys(("T033", "T184"), "finding"),
    "T049": "morphologic abnormality",
}


@dataclass(slots=True)
class _Concept:
    """``current`` says, for each SNOMED CT vocabulary that has the concept, whether any atom is not obsolete."""

    cuis: list[str] = field(default_factory=list)
    current: dict[str, bool] = field(default_factory=dict)
    tag: str | None = None
    tag_rank: int = 0

    @property
    def active(self) -> bool:
        """The Spanish edition lags behind the English one."""
        return next(self.current[vocabulary] for vocabulary in _SNOMED if vocabulary in self.current)


@dataclass
class _Atoms:
    """``names``, ``total`` and ``suppressed`` are keyed by owner: a code for SNOMED CT's atoms, else a CUI."""

    names: dict[str, list[Name]] = field(default_factory=lambda: defaultdict(list))
    total: Counter[str] = field(default_factory=Counter)
    suppressed: Counter[str] = field(default_factory=Counter)
    terms: dict[str, list[Name]] = field(default_factory=lambda: defaultdict(list))
    """SNOMED CT's own preferred terms."""
    claims: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    """For each CUI that concepts share, the code and text of its SNOMED CT atoms."""


def read_umls(
    path: Path, scope: Scope = DISEASES, languages: Collection[str] = (), vocabularies: Collection[str] = ()
) -> Source:
    """Names come only from ``languages`` and ``vocabularies`` (SABs), where any are given."""
    with ExitStack() as stack:
        umls = Metathesaurus(path, stack)
        concepts = _concepts(umls)
        _tag_by_semantic_type(umls, [concept for concept in concepts.values() if concept.tag is None])
        shared = {cui for cui, n in Counter(cui for c in concepts.values() for cui in c.cuis).items() if n > 1}
        concepts = {
            code: c for code, c in concepts.items() if code in scope.codes or (c.active and scope.covers(code, c.tag))
        }
        if not concepts:
            raise InputError(
                f"{umls.label} has no usable rows: no line of {' or '.join(_SNOMED)} is an active concept with "
                f"{scope}. Use a subset that includes SNOMED CT, or widen --semantic-tag."
            )
        chosen = set(map(language_code, languages)), {vocabulary.upper() for vocabulary in vocabularies}
        atoms = _atoms(umls, concepts, shared, *chosen)
    entries = [entry for code in sorted(concepts) if (entry := _entry(code, concepts[code], atoms))]
    if not entries:
        raise InputError(f"{umls.label} has no usable rows in those languages and sources together. Choose more.")
    return Source("umls", "umls", entries, umls.version)


def _concepts(umls: Metathesaurus) -> dict[str, _Concept]:
    concepts: dict[str, _Concept] = defaultdict(_Concept)
    for lines in umls.lines("MRCONSO"):
        for row in [line.split("|") for line in lines if "|SNOMEDCT_US|" in line or "|SCTSPA|" in line]:
            if row[SAB] not in _SNOMED:
                continue
            concept, vocabulary, current = concepts[row[CODE]], intern(row[SAB]), row[SUPPRESS] != "O"
            if row[CUI] not in concept.cuis:
                concept.cuis.append(row[CUI])
            concept.current[vocabulary] = current or concept.current.get(vocabulary, False)
            if row[TTY] in _FULL_NAMES and (rank := 1 + 2 * current + (row[LAT] == "ENG")) > concept.tag_rank:
                tag = split_tag(row[STR], fully_specified=True).tag
                concept.tag, concept.tag_rank = (intern(tag), rank) if tag else (concept.tag, concept.tag_rank)
    return dict(concepts)


def _tag_by_semantic_type(umls: Metathesaurus, untagged: list[_Concept]) -> None:
    """A subset can be made without SNOMED CT's fully specified names. Then MRSTY stands in for their tags."""
    cuis = {cui for concept in untagged for cui in concept.cuis}
    tags: dict[str, str] = {}
    for lines in umls.lines("MRSTY") if cuis else ():
        for cui, kind, _, name, *_ in (line.split("|") for line in lines):
            if cui in cuis and (cui not in tags or kind in _TAGS_OF_TYPES):
                tags[cui] = _TAGS_OF_TYPES.get(kind, name.lower())
    for concept in untagged:
        concept.tag = next((tags[cui] for cui in concept.cuis if cui in tags), None)


def _atoms(
    umls: Metathesaurus, concepts: Mapping[str, _Concept], shared: set[str], languages: set[str], vocabularies: set[str]
) -> _Atoms:
    atoms, cuis = _Atoms(), {cui for concept in concepts.values() for cui in concept.cuis}
    language_of = cache(language_code)
    seen: set[str] = set()
    for lines in umls.lines("MRCONSO"):
        for row in [line.split("|") for line in lines if line[: line.index("|")] in cuis]:
            coded, language, text = row[SAB] in _CODED, language_of(row[LAT]), row[STR]
            owner = row[CODE] if coded else row[CUI]
            atoms.total[owner] += 1
            if row[SUPPRESS] != "N":
                atoms.suppressed[owner] += 1
                continue
            text = split_tag(text, coded and row[TTY] in _FULL_NAMES).text if coded else text
            if coded and row[CUI] in shared:
                atoms.claims[row[CUI]].append((owner, text))
            seen.update((language, row[SAB]))
            if (languages and language not in languages) or (vocabularies and row[SAB] not in vocabularies):
                continue
            is_term = coded and row[TTY] == "PT"
            name = Name(text, language, is_term or (row[TS], row[STT], row[ISPREF]) == ("P", "PF", "Y"))
            atoms.names[owner].append(name)
            if is_term:
                atoms.terms[owner].append(name)
    if absent := (languages | vocabularies) - seen:
        raise InputError(
            f"{umls.label} has no usable rows of {min(absent)!r}. Check --umls-language and --umls-source against the "
            "file's LAT and SAB columns."
        )
    return atoms


def _entry(code: str, concept: _Concept, atoms: _Atoms) -> Entry | None:
    """Another vocabulary's atom names every concept of its CUI, unless it is the very name of another of them."""
    own = atoms.names.get(code, [])
    borrowed = [name for cui in concept.cuis for name in atoms.names.get(cui, ())]
    if claims := [(owner, normalise(text)) for cui in concept.cuis for owner, text in atoms.claims.get(cui, ())]:
        taken = {text for owner, text in claims if owner != code} - {text for owner, text in claims if owner == code}
        borrowed = [name for name in borrowed if normalise(name.text) not in taken]
    if not (names := tuple(dict.fromkeys(own + borrowed))):
        return None
    official = atoms.terms.get(code, []) + own
    display = min(official, key=lambda name: name.language != SPANISH, default=None)
    suppressed, total = (sum(c[owner] for owner in (code, *concept.cuis)) for c in (atoms.suppressed, atoms.total))
    return Entry(code, names, display, concept.tag, suppressed_share=round(suppressed / total, 4))
