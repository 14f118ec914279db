"""Chooses among the readings of a mention: as written or spelled out, whole or in parts, alone or as an echo."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from linker.ranking import Ranked, Ranking
from linker.reading import Reading

_SURE = 0.5
_OTHER_READING = 0.1
_ECHO_ODDS = 0.55  # A doubtful short mention may mean the fuller one before it. Annotators leave a plain one as it is.


def choose(reading: Reading, rankings: Mapping[str, Ranking]) -> Ranking:
    whole = _scaled(rankings[reading.spelled], reading.sureness)
    if reading.written is not None:
        written = rankings[reading.written]
        if written.recalled:
            return written
        if reading.sureness == 1 and _strength(written) > _strength(whole):
            whole = written
    if whole.recalled or whole.confidence is None:
        return whole
    rivals = [_composite([rankings[part] for part in parts], odds) for parts, odds in reading.splits]
    if reading.fuller and whole.confidence < _SURE:
        rivals.append(_scaled(rankings[reading.fuller], _ECHO_ODDS))
    best = max(filter(None, [whole, *rivals]), key=_strength)
    # Whichever reading wins, a reviewer sees the best concept of each of the others.
    others = [rankings[term] for term in (*reading.terms, *filter(None, [reading.fuller]))]
    runners_up = [c._replace(score=c.score * _OTHER_READING) for other in others for c in other.candidates[:1]]
    rest = sorted([*whole.candidates, *runners_up], key=lambda candidate: -candidate.score)
    shown: dict[str, Ranked] = {}
    for candidate in [*best.candidates[: len(best.codes)], *rest]:
        shown.setdefault(candidate.code, candidate)
    return replace(best, candidates=tuple(shown.values()))


def _strength(ranking: Ranking) -> float:
    if ranking.confidence is not None:
        return ranking.confidence
    return ranking.candidates[0].score if ranking.candidates else 0.0


def _scaled(ranking: Ranking, factor: float) -> Ranking:
    return ranking if ranking.confidence is None else replace(ranking, confidence=ranking.confidence * factor)


def _composite(parts: Sequence[Ranking], odds: float) -> Ranking | None:
    codes = tuple(dict.fromkeys(code for part in parts for code in part.codes))
    if len(codes) != len(parts) or any(len(part.codes) != 1 or _strength(part) < _SURE for part in parts):
        return None
    confidence = odds * math.prod(map(_strength, parts))
    return Ranking(tuple(part.candidates[0] for part in parts), codes, confidence)
