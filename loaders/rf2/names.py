"""Turns descriptions and language refsets into a concept's names."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from dolencia_core.errors import InputError
from dolencia_core.terminology import SPANISH, Name
from loaders.languages import language_code
from loaders.rf2 import ids
from loaders.rf2.packages import Row
from loaders.semantic_tags import split_tag

DESCRIPTION_COLUMNS = ("conceptId", "languageCode", "term")
MARK_COLUMNS = ("refsetId", "referencedComponentId", "acceptabilityId")


def semantic_tags(full_names: Mapping[str, Row]) -> dict[str, str | None]:
    """The English name's tag, since no translation of it can be missing."""
    tags: dict[str, str | None] = {}
    for code, language, term in (row.values for row in full_names.values()):
        if code not in tags or language.startswith("en"):
            tags[code] = split_tag(term, fully_specified=True).tag
    return tags


def dialect_ranks(marks: Mapping[str, Row], dialects: Sequence[str]) -> dict[str, int]:
    """For each preferred synonym, the place of the best language refset that prefers it.

    ``dialects`` come first. With none, national refsets do, the largest first; then the Spanish edition's.
    """
    sizes = Counter(row.values[0] for row in marks.values())
    if unknown := set(dialects) - set(sizes):
        raise InputError(
            f"The RF2 packages have no language refset {min(unknown)}. Add its package, or choose from: "
            f"{', '.join(sorted(sizes)) or 'none'}."
        )
    others = sorted(sizes, key=lambda refset: (-sizes[refset], refset))
    national = [] if dialects else [refset for refset in others if is_national(refset)]
    order = dict.fromkeys([*dialects, *national, ids.SPANISH_REFSET, ids.US_ENGLISH_REFSET, *others])
    places = {refset: place for place, refset in enumerate(order)}
    ranks: dict[str, int] = {}
    for refset, description, acceptability in (row.values for row in marks.values()):
        if acceptability == ids.PREFERRED:
            ranks[description] = min(places[refset], ranks.get(description, len(places)))
    return ranks


def concept_names(
    full_names: Mapping[str, Row], synonyms: Mapping[str, Row], ranks: Mapping[str, int]
) -> dict[str, tuple[Name, ...]]:
    """Each concept's names, the display first. Where no synonym is preferred, the full name without its tag is."""
    unranked = 1 + max(ranks.values(), default=0)
    ranked: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for code, language, term in (row.values for row in full_names.values()):
        ranked[code].append((unranked, language_code(language), split_tag(term, fully_specified=True).text))
    for id, row in synonyms.items():
        code, language, term = row.values
        ranked[code].append((ranks.get(id, unranked + 1), language_code(language), term))
    return {code: _names(own) for code, own in ranked.items()}


def is_national(id: str) -> bool:
    """An id in an extension's namespace has the partition 10."""
    return id[-3:-1] == "10"


def _names(ranked: list[tuple[int, str, str]]) -> tuple[Name, ...]:
    best: dict[str, str] = {}
    ordered = sorted(ranked, key=lambda name: (name[1] != SPANISH, name))
    return tuple(dict.fromkeys(Name(text, own, best.setdefault(own, text) == text) for _, own, text in ordered))
