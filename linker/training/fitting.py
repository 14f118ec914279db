"""Fits the learned ranker, and searches the rules' settings."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
from bayes_opt import BayesianOptimization
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from tqdm import trange

from dolencia_core.errors import InputError
from dolencia_core.scoring import Score
from linker.choosing import choose
from linker.ranking.features import Described, Usage, describe
from linker.ranking.learned import Array, LearnedRanker, doubt_features
from linker.ranking.rules import RulesRanker
from linker.training.cases import Setting

_HIDDEN = 32
_EPOCHS = 12
_FEWEST_RIGHT = 50
_PAPER_SUPPRESSION = 1.191
_SPACE: dict[str, Any] = {
    "ngram_k": (1, 16),
    "ngram_threshold": (0.5, 0.9),
    "ngram_weight": (0.1, 1.0),
    "dense_k": (1, 16),
    "dense_threshold": (0.5, 0.9),
    "dense_weight": (0.1, 1.0),
    "disorder": (0.0, 1.5),
    "finding": (0.0, 1.5),
    "morphologic_abnormality": (0.0, 1.5),
    "agreement": (0.0, 1.0),
    "suppression": (-1.5, 1.5),
    "preferred": (0.0, 1.5),
}


class Fitted(NamedTuple):
    """The ranker, and for each fold one that has not seen that fold."""

    ranker: LearnedRanker
    held_out: list[LearnedRanker]


def fit_ranker(settings: Sequence[Setting], usage: Usage) -> Fitted:
    """One network for each fold, fitted on the others. Their held-out scores fit the calibration; their mean ranks."""
    folds: dict[int, list[tuple[Described, Array, bool]]] = {setting.fold: [] for setting in settings}
    for setting in settings:
        for reading, codes in setting.cases:
            described = describe(setting.retrieved[reading.spelled], setting.concepts, setting.usage)
            right = np.array([(code,) == codes for code in described.codes], np.float32)
            folds[setting.fold] += [(described, right, bool(codes))] if described.codes else []
    if sum(right.any() for own in folds.values() for _, right, _ in own) < 3 * _FEWEST_RIGHT:
        raise InputError(f"Fitting a ranker needs at least {_FEWEST_RIGHT} linked mentions with codes in the release.")

    networks, doubts, outcomes = [], [], []
    for fold, own in folds.items():
        others = [case for number, cases in folds.items() if number != fold for case in cases]
        network = _network(
            np.concatenate([d.features for d, _, _ in others]), np.concatenate([r for _, r, _ in others]), fold
        )
        networks.append(LearnedRanker(network, np.zeros(0, np.float32), usage))
        for described, right, is_mention in own:
            if is_mention:
                doubts.append(doubt_features(log_odds := networks[-1].log_odds(described)))
                outcomes.append(right[log_odds.argmax()])
    logistic = LogisticRegression().fit(doubts, outcomes)
    calibration = np.append(logistic.coef_[0], logistic.intercept_).astype(np.float32)

    hidden, output = zip(*(network.layers for network in networks), strict=True)
    mean = [
        (np.hstack([weights for weights, _ in hidden]), np.hstack([bias for _, bias in hidden])),
        (np.vstack([weights for weights, _ in output]) / len(output), np.mean([bias for _, bias in output], axis=0)),
    ]
    return Fitted(LearnedRanker(mean, calibration, usage), [replace(n, calibration=calibration) for n in networks])


def _network(features: Array, right: Array, seed: int) -> list[tuple[Array, Array]]:
    """The scaling of the features is folded into the first layer."""
    centre, spread = features.mean(axis=0), features.std(axis=0).clip(min=0.05)
    model = MLPClassifier((_HIDDEN,), alpha=0.03, batch_size=min(512, len(right)), max_iter=_EPOCHS, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit((features - centre) / spread, right)
    weights = model.coefs_[0] / spread[:, None]
    return [(weights, model.intercepts_[0] - centre @ weights), (model.coefs_[1], model.intercepts_[1])]


def held_out_accuracy(fitted: Fitted, settings: Sequence[Setting], name: str) -> float:
    outcomes = []
    for setting in (setting for setting in settings if setting.name == name):
        ranker = fitted.held_out[setting.fold]
        rankings = {text: ranker.rank(term, setting.concepts) for text, term in setting.retrieved.items()}
        answers = ((choose(reading, rankings), codes) for reading, codes in setting.cases)
        outcomes += [set(answer.codes) == set(codes) for answer, codes in answers if codes]
    return sum(outcomes) / len(outcomes)


def score_rules(rules: RulesRanker, settings: Sequence[Setting]) -> Score:
    """Recall is accuracy, since the mentions are given. A code for what is no disease costs precision."""
    answers = [
        (rules.rank(setting.retrieved[reading.spelled], setting.concepts).codes, codes)
        for setting in settings
        for reading, codes in setting.cases
    ]
    right = sum(given == codes for given, codes in answers if codes)
    return Score(right, sum(bool(given) for given, _ in answers), right, sum(bool(codes) for _, codes in answers))


def tune_rules(plain: Sequence[Setting], trials: int) -> RulesRanker:
    """The paper's Gaussian-process search, from the plain ensemble.

    It maximises F1 plus accuracy: for F1 alone, the best rules answer little but exact matches.
    """
    start, space = RulesRanker(), dict(_SPACE)
    if not any(concept.suppressed_share for concept in plain[0].concepts.values()):
        start = replace(start, suppression=_PAPER_SUPPRESSION)  # It has no effect until UMLS is loaded.
        del space["suppression"]

    def rules(point: dict[str, Any]) -> RulesRanker:
        values: dict[str, Any] = {
            name: round(float(v), None if name.endswith("_k") else 3) for name, v in point.items()
        }
        return replace(start, **values)

    search = BayesianOptimization(None, space, random_state=1, verbose=0, allow_duplicate_points=True)
    point = {name: asdict(start)[name] for name in space}
    best, best_score = start, -1.0
    for _ in trange(trials, desc="tuning the rules", disable=None):
        result = score_rules(candidate := rules(point), plain)
        search.register(point, score := result.f1 + result.recall)
        if score > best_score:
            best, best_score = candidate, score
        point = search.suggest()
    return best
