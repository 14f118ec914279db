"""Presets, and the paper's grid search."""

import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

from dolencia_core.errors import InputError
from dolencia_core.records import LabelledText
from dolencia_core.runtime import MODEL_FILES
from dolencia_core.training.compact import MINILM
from dolencia_core.training.loop import Schedule
from ner_model.training.examples import Corpus
from ner_model.training.train import TaggerSettings, recipe, train_tagger

PRESETS = {
    "compact": (TaggerSettings(MINILM, layers=8), Schedule(epochs=7, rate=2.5e-4)),
    # The paper's batch is 32 sentences, which have about 1,024 pieces.
    "paper": (
        TaggerSettings("PlanTL-GOB-ES/roberta-base-biomedical-clinical-es"),
        Schedule(epochs=100, rate=1e-5, warmup=0.0, weight_decay=0.2),
    ),
}


def grid_search(
    corpora: Sequence[Corpus],
    development: Sequence[LabelledText],
    names: Sequence[str],
    settings: TaggerSettings,
    schedule: Schedule,
    fixed: Collection[str],
    out: Path,
) -> float | None:
    """Try each combination of what is not ``fixed``, and keep the best model. ``grid.json`` lets a search resume."""
    grid: dict[str, list[Any]] = {
        "rate": [schedule.rate / 2, schedule.rate, schedule.rate * 2],
        "shape": ["linear", "cosine"],
        "warmup": [0.0, 0.1],
        "label_smoothing": [0.0, 0.1],
        "weight_decay": [0.0, 0.2],
    }
    grid = {name: values for name, values in grid.items() if name not in fixed}
    record = out / "grid.json"
    identity = [recipe(corpora, settings), asdict(schedule), grid]
    search: dict[str, Any] = {"scores": {}, "identity": identity}
    if record.exists():
        search = json.loads(record.read_bytes())
    if search["identity"] != identity:
        raise InputError(f"{record} is from a search with other data or settings. Delete it, or name another output.")
    scores: dict[str, float] = search["scores"]
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        if (key := " ".join(f"{name}={value}" for name, value in point.items())) in scores:
            continue
        smoothed = replace(settings, label_smoothing=point.pop("label_smoothing", settings.label_smoothing))
        score = train_tagger(corpora, development, names, smoothed, replace(schedule, **point), out / "trial") or 0.0
        if score > max(scores.values(), default=-1):
            for name in MODEL_FILES:
                (out / "trial" / name).replace(out / name)
        shutil.rmtree(out / "trial")
        scores[key] = score
        record.write_text(json.dumps(search, indent=2) + "\n")
    return max(scores.values())
