"""A training loop that resumes after an interruption and keeps its best epoch."""

import json
import logging
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from dolencia_core.errors import InputError

Batch = TypeVar("Batch")
Model = TypeVar("Model", bound=nn.Module)

log = logging.getLogger(__name__)
_AVERAGE_EVERY = 8
_NOISE = 0.002  # A later epoch that is this close to the best is as good, and has learned more of the other corpora.


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float
    shape: Literal["linear", "cosine", "constant"] = "linear"
    warmup: float = 0.05
    weight_decay: float = 0.05
    seed: int = 1

    def factor(self, progress: float) -> float:
        if progress < self.warmup:
            return progress / self.warmup
        left = (1 - progress) / (1 - self.warmup)
        return {"linear": left, "cosine": (1 - math.cos(math.pi * left)) / 2, "constant": 1.0}[self.shape]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def half_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it; elsewhere it would be slower than float32."""
    native = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def fit(
    model: Model,
    schedule: Schedule,
    batches: Callable[[Model, int, random.Random], Sequence[Batch]],
    loss: Callable[[Model, Batch], Tensor],
    score: Callable[[Model], float] | None,
    checkpoint: Path,
    recipe: object,
) -> float | None:
    """Train ``model`` in place, and leave in it the running average of its weights at the best epoch.

    Without ``score`` the last epoch is the best. ``recipe`` describes the data and the model: a checkpoint of another
    recipe is refused, not resumed.
    """
    device = best_device()
    model.to(device)
    matrices = [p for name, p in model.named_parameters() if p.ndim > 1 and ".body." in f".{name}"]
    others = [p for name, p in model.named_parameters() if p.ndim == 1 or ".body." not in f".{name}"]
    optimizer = torch.optim.AdamW(
        [{"params": matrices, "weight_decay": schedule.weight_decay}, {"params": others, "weight_decay": 0.0}],
        betas=(0.9, 0.98),
        fused=True,
    )
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.9))
    identity = json.dumps([recipe, asdict(schedule)], default=str)
    state: dict[str, Any] = {"identity": identity, "epoch": 0, "score": None, "best": None}
    if checkpoint.exists():
        try:
            state = torch.load(checkpoint, map_location=device)
        except Exception as error:  # What torch raises depends on where the file breaks off.
            raise InputError(f"{checkpoint} is damaged. Delete it, or name another output.") from error
        if state["identity"] != identity:
            raise InputError(
                f"{checkpoint} is from a run with other data or settings. Delete it, or name another output."
            )
        model.load_state_dict(state["model"])
        average.load_state_dict(state["average"])
        optimizer.load_state_dict(state["optimizer"])

    for epoch in range(state["epoch"], schedule.epochs):
        torch.manual_seed(schedule.seed * 1000 + epoch)
        work = batches(model.eval(), epoch, random.Random(schedule.seed * 1000 + epoch))
        model.train()
        total = 0.0
        bar = tqdm(work, desc=f"epoch {epoch + 1}/{schedule.epochs}", unit="batch", mininterval=2)
        for step, batch in enumerate(bar, 1):
            for group in optimizer.param_groups:
                group["lr"] = schedule.rate * schedule.factor((epoch + (step - 0.5) / len(work)) / schedule.epochs)
            value = loss(model, batch)
            value.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            if step % _AVERAGE_EVERY == 0 or step == len(work):
                average.update_parameters(model)
            total += value.item()
            bar.set_postfix(loss=f"{total / step:.4f}", refresh=False)
        with torch.no_grad():
            result = score(cast(Model, average.module).eval()) if score else None
        if result is not None:
            log.info("epoch %d: development score %.4f", epoch + 1, result)
        if result is None or state["score"] is None or result >= state["score"] - _NOISE:
            state |= {"score": result, "best": {k: v.clone() for k, v in average.module.state_dict().items()}}
        state |= {"epoch": epoch + 1, "model": model.state_dict(), "average": average.state_dict()}
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        torch.save(state | {"optimizer": optimizer.state_dict()}, partial := checkpoint.with_suffix(".partial"))
        partial.replace(checkpoint)

    model.load_state_dict(state["best"])
    model.eval()
    best: float | None = state["score"]
    return best
