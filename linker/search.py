"""Concept search, for people who pick a code."""

from dolencia_core import limits
from dolencia_core.errors import InputError
from dolencia_core.records import Candidate
from dolencia_core.text import normalise
from linker.release import Release
from linker.retrieval import ALIASES_A_SEARCH, search_names


def search_concepts(release: Release, query: str, limit: int) -> list[Candidate]:
    if not 0 <= limit <= limits.TOP_K:
        raise InputError(f"limit must be from 0 to {limits.TOP_K}.")
    if concept := release.concepts.get(query.strip()):
        return [Candidate(concept, 1.0, None, ("code",))][:limit]
    if not normalise(query):
        return []
    [retrieved] = release.retriever.retrieve([query], max(ALIASES_A_SEARCH, 3 * limit))
    best: dict[str, Candidate] = {}
    for alias, ngram, dense, found_by in sorted(retrieved.hits, key=lambda hit: -hit.ngram - hit.dense):
        candidate = Candidate(release.concepts[alias.code], (ngram + dense) / 2, alias.text, search_names(found_by))
        best.setdefault(alias.code, candidate)
    return list(best.values())[:limit]
