"""The paper's ranker: a weighted ensemble of two candidate lists, four rules, and the training lookup."""

from collections.abc import Mapping
from dataclasses import dataclass

from dolencia_core.terminology import SPANISH, Concept
from linker.ranking import Ranked, Ranking, recalled_first
from linker.retrieval import Hit, Retrieved, search_names


@dataclass(frozen=True)
class RulesRanker:
    """With its defaults this is the plain ensemble and the lookup: each rule is neutral. A k counts aliases."""

    ngram_k: int = 10
    ngram_threshold: float = 0.6
    ngram_weight: float = 1.0
    dense_k: int = 10
    dense_threshold: float = 0.6
    dense_weight: float = 1.0
    disorder: float = 1.0
    finding: float = 1.0
    morphologic_abnormality: float = 1.0
    agreement: float = 0.0
    suppression: float = 0.0
    preferred: float = 1.0
    lookup: bool = True

    def rank(self, term: Retrieved, concepts: Mapping[str, Concept]) -> Ranking:
        listed: dict[str, list[tuple[float, Hit]]] = {}
        for score, hit in self._ensemble(term):
            listed.setdefault(hit.alias.code, []).append((score, hit))
        candidates = [self._rerank(term, concepts[code], entries) for code, entries in listed.items()]
        candidates.sort(key=lambda candidate: -candidate.score)
        if self.lookup and term.recall:
            best = max([1.0, *(candidate.score for candidate in candidates)])
            return Ranking(tuple(recalled_first(term, candidates, best)), term.recall.codes, None)
        return Ranking(tuple(candidates), tuple(candidate.code for candidate in candidates[:1]), None)

    def _ensemble(self, term: Retrieved) -> list[tuple[float, Hit]]:
        lexical = sorted((hit for hit in term.hits if hit.alias.language == SPANISH), key=lambda hit: -hit.ngram)
        merged = [
            *((self.ngram_weight * h.ngram, h) for h in lexical[: self.ngram_k] if h.ngram >= self.ngram_threshold),
            *((self.dense_weight * h.dense, h) for h in term.hits[: self.dense_k] if h.dense >= self.dense_threshold),
        ]
        return sorted(merged, key=lambda entry: -entry[0])

    def _rerank(self, term: Retrieved, concept: Concept, entries: list[tuple[float, Hit]]) -> Ranked:
        score, best = entries[0]
        score *= {
            "disorder": self.disorder,
            "finding": self.finding,
            "morphologic abnormality": self.morphologic_abnormality,
        }.get(concept.semantic_tag or "", 1.0)
        score *= 1 + self.agreement * len(entries)
        score -= self.suppression * concept.suppressed_share
        if any(hit.alias.preferred and hit.alias.normal == term.normal for _, hit in entries):
            score *= self.preferred
        found_by = 0
        for _, hit in entries:
            found_by |= hit.found_by
        return Ranked(concept.code, score, best.alias.text, search_names(found_by))
