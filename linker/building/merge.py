"""Joins sources into one table of concepts and one of aliases."""

from collections.abc import Sequence
from dataclasses import dataclass

from dolencia_core.terminology import SPANISH, Alias, Concept, Entry, Source
from dolencia_core.text import normalise
from linker.memory import Remembered

_AUTHORITY = ("rf2", "gazetteer", "umls", "valueset", "starter")
_LOCAL_SHARE = 0.1


@dataclass(frozen=True)
class Merged:
    concepts: list[Concept]
    aliases: list[Alias]
    annotations: list[Remembered]


def merge(sources: Sequence[Source], annotations: Sequence[Remembered]) -> Merged:
    """A retired code becomes its successor, or goes."""
    ordered = sorted(sources, key=lambda source: _AUTHORITY.index(source.kind))
    retired = {code: successor for source in ordered[::-1] for code, successor in source.retired.items()}
    limits = [{retired.get(e.code, e.code) for e in source.entries} for source in ordered if source.restricts]

    def current(code: str) -> str | None:
        successor = retired.get(code, code)
        return successor if all(successor in limit for limit in limits) else None

    said: dict[str, list[tuple[Source, Entry]]] = {}
    for source in ordered:
        for entry in source.entries:
            if code := current(entry.code):
                said.setdefault(code, []).append((source, entry))

    kept = []
    for annotation in annotations:
        codes = [current(code) for code in annotation.codes]
        if all(codes):
            kept.append(annotation._replace(codes=tuple(sorted({code for code in codes if code}))))
    only_widens = "umls" if _gazetteer_sets_concepts(ordered) else None
    brought = (code for code, views in said.items() if any(source.kind != only_widens for source, _ in views))
    codes_in_use = sorted({*brought, *(code for annotation in kept for code in annotation.codes)})
    return Merged(
        [_concept(code, said.get(code, [])) for code in codes_in_use],
        [alias for code in codes_in_use for alias in _aliases(code, said.get(code, []))],
        kept,
    )


def _gazetteer_sets_concepts(sources: Sequence[Source]) -> bool:
    """Then UMLS adds names but no concepts, as in the paper. A short local list is an addition, and sets nothing."""
    sizes = {source.kind: len(source.entries) for source in sources}
    return sizes.get("gazetteer", 0) >= _LOCAL_SHARE * sizes.get("umls", 0)


def _concept(code: str, views: list[tuple[Source, Entry]]) -> Concept:
    """A retired predecessor lends its names, but describes the concept only if nothing else does.

    A name that its source does not offer as a display, such as a local abbreviation, is one only for want of any.
    """
    own = [(source, entry) for source, entry in views if entry.code == code] or views
    displays = [(source.kind, entry.display) for source, entry in own if entry.display]
    displays = displays or [(source.kind, name) for source, entry in own for name in entry.names]
    kind, display = min(displays, key=lambda d: (d[0] == "starter", d[1].language != SPANISH), default=(None, None))
    entries = [entry for _, entry in own]
    return Concept(
        code,
        display.text if display else None,
        next((entry.semantic_tag for entry in entries if entry.semantic_tag), None),
        kind,
        next((entry.parents for entry in entries if entry.parents), ()),
        next((entry.icd10 for entry in entries if entry.icd10), ()),
        next((entry.suppressed_share for entry in entries if entry.suppressed_share is not None), 0.0),
    )


def _aliases(code: str, views: list[tuple[Source, Entry]]) -> list[Alias]:
    """One alias for each normal form: Spanish if any source says so, and then from the highest authority."""
    aliases: dict[str, Alias] = {}
    for source, entry in views:
        for name in entry.names:
            if not (normal := normalise(name.text)):
                continue
            known, preferred = aliases.get(normal), name.preferred and entry.code == code
            if known is None or (name.language == SPANISH and known.language != SPANISH):
                aliases[normal] = Alias(code, name.text, normal, name.language, source.name, preferred)
            elif preferred and not known.preferred:
                aliases[normal] = known._replace(preferred=True)
    return list(aliases.values())
