"""Rankers: from what was retrieved for a term to its concepts, best first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from dolencia_core.terminology import Concept
from linker.retrieval import Retrieved


class Ranked(NamedTuple):
    code: str
    score: float
    alias: str | None
    found_by: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Ranking:
    """``codes`` is the answer: the best candidate's code, a composite's codes, or none if no candidate is fit."""

    candidates: tuple[Ranked, ...]
    codes: tuple[str, ...]
    confidence: float | None

    @property
    def recalled(self) -> bool:
        return bool(self.candidates) and "lookup" in self.candidates[0].found_by


class Ranker(Protocol):
    def rank(self, term: Retrieved, concepts: Mapping[str, Concept]) -> Ranking: ...


def recalled_first(term: Retrieved, candidates: list[Ranked], score: float) -> list[Ranked]:
    """The training lookup: the codes of an identical annotated mention go above all else."""
    codes = term.recall.codes if term.recall else ()
    known = {candidate.code: candidate for candidate in candidates}
    recalled = [known.get(code, Ranked(code, 0.0, None, ())) for code in codes]
    return [
        *(candidate._replace(score=score, found_by=(*candidate.found_by, "lookup")) for candidate in recalled),
        *(candidate for candidate in candidates if candidate.code not in codes),
    ]
