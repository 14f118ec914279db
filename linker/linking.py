"""From the mentions of a note to their links."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from cachetools import LRUCache

from dolencia_core import limits
from dolencia_core.errors import InputError
from dolencia_core.parallel import spread
from dolencia_core.records import Candidate, Link, Span
from linker.choosing import choose
from linker.ranking import Ranker, Ranking
from linker.reading import read_mentions
from linker.release import Release

_TERMS_A_SEARCH = 64
_CACHED_TERMS = 2_000
_LONGEST_TERM = 200


@dataclass(frozen=True, slots=True)
class Options:
    """How many candidates a mention shows, and the confidence below which it gets no code."""

    top_k: int = 5
    min_confidence: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.top_k <= limits.TOP_K:
            raise InputError(f"top_k must be from 0 to {limits.TOP_K}.")
        if not 0 <= self.min_confidence <= 1:
            raise InputError("min_confidence must be from 0 to 1.")


class Linker:
    """A term's ranking depends on the term and the release alone, so the latest ones are kept."""

    def __init__(self, release: Release, ranker: Ranker) -> None:
        self._release, self._ranker = release, ranker
        self._cache: LRUCache[str, Ranking] = LRUCache(_CACHED_TERMS)
        self._lock = threading.Lock()

    def link(self, notes: Sequence[tuple[str, Sequence[Span]]], options: Options, threads: int = 1) -> list[list[Link]]:
        readings = [read_mentions(text, spans) for text, spans in notes]
        rankings = self.rank((term for note in readings for reading in note for term in reading.terms), threads)
        return [
            [
                self._answer(text[span.start : span.end], span, choose(reading, rankings), options)
                for span, reading in zip(spans, note, strict=True)
            ]
            for (text, spans), note in zip(notes, readings, strict=True)
        ]

    def rank(self, terms: Iterable[str], threads: int = 1) -> dict[str, Ranking]:
        wanted = dict.fromkeys(terms)
        with self._lock:
            rankings = {term: self._cache[term] for term in wanted if term in self._cache}
        missing = [term for term in wanted if term not in rankings]
        batches = [missing[start : start + _TERMS_A_SEARCH] for start in range(0, len(missing), _TERMS_A_SEARCH)]
        ranked = dict(zip(missing, chain.from_iterable(spread(self._rank, batches, threads)), strict=True))
        with self._lock:
            self._cache.update(ranked)
        return rankings | ranked

    def _rank(self, terms: Sequence[str]) -> list[Ranking]:
        retrieved = self._release.retriever.retrieve([term[:_LONGEST_TERM] for term in terms])
        return [self._ranker.rank(term, self._release.concepts) for term in retrieved]

    def _answer(self, text: str, span: Span, ranking: Ranking, options: Options) -> Link:
        concepts = self._release.concepts
        confidence = None if ranking.confidence is None else ranking.confidence * span.probability
        sure = confidence is None or confidence >= options.min_confidence
        return Link(
            text,
            tuple(concepts[code] for code in ranking.codes if sure),
            confidence,
            tuple(
                Candidate(concepts[c.code], c.score, c.alias, c.found_by) for c in ranking.candidates[: options.top_k]
            ),
        )
