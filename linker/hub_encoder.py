"""SapBERT, or any other transformers checkpoint, as the encoder."""

import json
import unicodedata
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dolencia_core.cpus import usable_cpus
from dolencia_core.errors import ModelError
from dolencia_core.hub import POOLING, Checkpoint, HubModel
from linker.encoder import EncoderIdentity, Vectors, quantise

SAPBERT = "cambridgeltl/SapBERT-UMLS-2020AB-all-lang-from-XLMR"

_SAPBERT_TOKENS = 25
_SENTENCE_TOKENS = 64
_ALIASES_A_BATCH = 128
_POOLS: dict[str, Callable[[NDArray[np.float32]], NDArray[np.float32]]] = {
    "cls": lambda states: states[:, 0],
    "mean": lambda states: states.mean(axis=1),
    "max": lambda states: states.max(axis=1),
    "lasttoken": lambda states: states[:, -1],
}


class HubEncoder:
    """A model with no sentence-transformers pooling is read as the paper reads SapBERT: the CLS vector of 25 tokens.

    To open a release's encoder again, give its ``revision`` and the folder that it was ``saved`` to.
    """

    def __init__(self, model: str, revision: str | None = None, saved: Path | None = None) -> None:
        model = SAPBERT if model.lower() == "sapbert" else model
        self._checkpoint = Checkpoint.reopen(model, revision, saved) if revision and saved else Checkpoint.find(model)
        pooling = None if model == SAPBERT else _pooling(self._checkpoint)
        self._model = HubModel(self._checkpoint, "encoder")
        self._pool = _POOLS[pooling or "cls"]
        self._room = self._model.room(_SENTENCE_TOKENS if pooling else _SAPBERT_TOKENS)
        self.identity = EncoderIdentity(
            "hub", self._checkpoint.name, self._checkpoint.revision, self._model.config.hidden_size
        )

    def encode(self, terms: Sequence[str]) -> Vectors:
        """One at a time, since a batch's size changes how floating-point sums round."""
        vectors = np.empty((len(terms), self.identity.dimensions), np.int8)
        for row, term in enumerate(terms):
            vectors[row] = self._encode([self._pieces(term)])[0]
        return vectors

    def encode_aliases(self, terms: Sequence[str]) -> Vectors:
        pieces = list(map(self._pieces, terms))
        by_length = sorted(range(len(terms)), key=lambda row: len(pieces[row]))
        groups = [list(rows) for _, rows in groupby(by_length, key=lambda row: len(pieces[row]))]
        batches = [rows[at : at + _ALIASES_A_BATCH] for rows in groups for at in range(0, len(rows), _ALIASES_A_BATCH)]
        vectors = np.empty((len(terms), self.identity.dimensions), np.int8)
        with ThreadPoolExecutor(usable_cpus()) as pool:
            encoded = pool.map(self._encode, ([pieces[row] for row in rows] for rows in batches))
            for rows, own in zip(batches, encoded, strict=True):
                vectors[rows] = own
        return vectors

    def save(self, folder: Path) -> None:
        self._checkpoint.save(folder)

    def _pieces(self, term: str) -> list[int]:
        return self._model.pieces(" ".join(unicodedata.normalize("NFC", term).split()) or "?")[: self._room]

    def _encode(self, sequences: Sequence[list[int]]) -> Vectors:
        return quantise(self._pool(self._model(sequences)))


def _pooling(checkpoint: Checkpoint) -> str | None:
    """sentence-transformers writes either one ``pooling_mode``, or a flag for each: ``pooling_mode_mean_tokens``."""
    if POOLING not in checkpoint.files:
        return None
    path = checkpoint.folder / POOLING
    try:
        settings = json.loads(path.read_bytes())
    except ValueError:
        raise ModelError(f"{path} is not JSON. Download or save the model again.") from None
    flags = [key.removeprefix("pooling_mode_") for key in settings if key.startswith("pooling_mode_") and settings[key]]
    mode = str(settings.get("pooling_mode") or "+".join(flags)).removesuffix("_tokens").removesuffix("_token")
    if mode not in _POOLS:
        raise ModelError(
            f"{checkpoint.name} pools by {mode!r}. Name a model that pools by one of: {', '.join(_POOLS)}."
        )
    return mode
