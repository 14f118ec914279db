"""The learned ranker: a small network scores each candidate, and a calibration turns the scores into a confidence."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dolencia_core.terminology import Concept
from linker.ranking import Ranked, Ranking, recalled_first
from linker.ranking.features import Described, Usage, describe
from linker.retrieval import Retrieved, search_names

Array = NDArray[np.float32]

_CONTRADICTION = 6.0  # Off the log odds: an opposite is never the answer by default.
_TRUSTED = 0.6  # The least confidence in an exact name, or in a string that a release's annotations agree on.
_LONGEST_ACRONYM = 5
_OPTIONAL = re.compile(r"(?<=[a-zñ]{4})(?:es|e|s)\b|(?<=\bpos)t|(?<=\btra)n(?=s)|(?<=[a-zñ]{3}) (?=[a-zñ]{3})")
"""What spellings of one name differ by: a plural, post- or pos-, trans- or tras-, and a space within a compound."""


def sigmoid(log_odds: Array) -> Array:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def doubt_features(log_odds: Array) -> Array:
    """What calibration sees: the best score, how far it leads, and how much is left for the rest."""
    first, second, *_ = [*np.sort(log_odds)[::-1], -8.0]
    return np.array(
        [first, max(first, 0), min(first - second, 4), sigmoid(log_odds).sum() - sigmoid(first)], np.float32
    )


def _support_for_name(term: Retrieved, described: Described, scores: Array) -> float:
    """How sure it is that the best candidate's name is meant. Twin concepts share a name, and would split its score."""
    names = [hit and hit.alias.normal for hit in described.best_hits]
    if not (best := names[scores.argmax()]):
        return 0.0
    if len(best) > _LONGEST_ACRONYM and _OPTIONAL.sub("", best) == _OPTIONAL.sub("", term.normal):
        return 1.0
    twins = [score for name, score in zip(names, scores.tolist(), strict=True) if name == best]
    return sum(twins) if len(twins) > 1 else 0.0


@dataclass(frozen=True)
class LearnedRanker:
    """``layers`` are the weights and biases of a ReLU network. ``calibration`` is a logistic model, its bias last."""

    layers: Sequence[tuple[Array, Array]]
    calibration: Array
    usage: Usage

    def log_odds(self, described: Described) -> Array:
        values = described.features
        for weights, bias in self.layers[:-1]:
            values = np.maximum(values @ weights + bias, 0)
        weights, bias = self.layers[-1]
        return np.asarray(
            (values @ weights + bias)[:, 0] - _CONTRADICTION * np.array(described.contradicts, np.float32)
        )

    def rank(self, term: Retrieved, concepts: Mapping[str, Concept]) -> Ranking:
        described = describe(term, concepts, self.usage)
        if not described.codes:
            return Ranking((), (), 0.0)
        log_odds = self.log_odds(described)
        confidence = float(sigmoid(doubt_features(log_odds) @ self.calibration[:-1] + self.calibration[-1]))
        scores = sigmoid(log_odds)
        confidence = max(confidence, min(_TRUSTED, _support_for_name(term, described, scores)))
        scores *= confidence / max(scores.max(), 1e-9)
        candidates = [
            Ranked(code, score, hit.alias.text, search_names(hit.found_by))
            if hit
            else Ranked(code, score, None, ("annotations",))
            for code, score, hit in zip(described.codes, scores.tolist(), described.best_hits, strict=True)
        ]
        candidates.sort(key=lambda candidate: -candidate.score)
        if term.recall is None:
            return Ranking(tuple(candidates), (candidates[0].code,), confidence)
        own = next((c.score for c in candidates if (c.code,) == term.recall.codes), 0.0)
        confidence = max(own, _TRUSTED * term.recall.share)
        return Ranking(tuple(recalled_first(term, candidates, confidence)), term.recall.codes, confidence)

    def to_json(self) -> str:
        layers = [[part.astype(float).round(5).tolist() for part in layer] for layer in self.layers]
        return json.dumps({"layers": layers, "calibration": self.calibration.tolist(), "usage": self.usage})

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        fields = json.loads(text)
        return cls(
            [(np.array(weights, np.float32), np.array(bias, np.float32)) for weights, bias in fields["layers"]],
            np.array(fields["calibration"], np.float32),
            {code: (exactly, narrowly) for code, (exactly, narrowly) in fields["usage"].items()},
        )
