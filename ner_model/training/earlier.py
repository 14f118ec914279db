"""An earlier run, from whose weights a new one starts."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from tokenizers import Tokenizer

from dolencia_core.errors import InputError
from dolencia_core.runtime import SETTINGS, TOKENIZER
from ner_model.labels import LABELS
from ner_model.training.network import TaggerNetwork


@dataclass(frozen=True)
class Earlier:
    settings: dict[str, Any]
    tokenizer: Tokenizer
    weights: dict[str, torch.Tensor]

    @classmethod
    def read(cls, folder: Path, out: Path) -> Self:
        checkpoint = folder / "checkpoint.pt"
        if folder.resolve() == out.resolve() or not (checkpoint.exists() and (folder / SETTINGS).exists()):
            raise InputError(
                f"--start needs another finished run's folder, with its checkpoint.pt. {folder} is not one."
            )
        return cls(
            json.loads((folder / SETTINGS).read_bytes()),
            Tokenizer.from_file(str(folder / TOKENIZER)),
            torch.load(checkpoint, map_location="cpu")["best"],
        )

    def load_into(self, network: TaggerNetwork) -> None:
        """With another number of extra heads, only the disease head carries over."""
        weights = dict(self.weights)
        for name, own in network.heads.named_parameters(prefix="heads"):
            if own.shape != weights[name].shape:
                weights[name] = torch.cat([weights[name][:LABELS], own.detach()[LABELS:]])
        network.load_state_dict(weights)
