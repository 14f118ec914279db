"""Turns terms into vectors."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from dolencia_core.cpus import usable_cpus
from dolencia_core.errors import ModelError
from dolencia_core.runtime import MODEL_FILES, ExportedModel, fingerprint, is_exported
from dolencia_core.text import normalise
from linker.bundled import ENCODER

Vectors = NDArray[np.int8]
"""Vectors that are compared by cosine. Sums of their products are exact in float32, so no batch changes a score."""

MOST_PIECES = 32


@dataclass(frozen=True)
class EncoderIdentity:
    """Enough to get the same encoder again. ``revision`` is a hub commit, or a fingerprint of the weights."""

    kind: Literal["exported", "hub"]
    model: str
    revision: str
    dimensions: int


class Encoder(Protocol):
    @property
    def identity(self) -> EncoderIdentity: ...

    def encode(self, terms: Sequence[str]) -> Vectors:
        """For mentions: a term's vector does not depend on the other terms."""

    def encode_aliases(self, terms: Sequence[str]) -> Vectors:
        """For loads: as fast as the whole machine allows."""

    def save(self, folder: Path) -> None:
        """Write what ``reopen_encoder`` needs besides the identity."""


def quantise(vectors: NDArray[np.float32]) -> Vectors:
    scaled: NDArray[np.float32] = vectors * (127 / np.abs(vectors).max(axis=-1, keepdims=True).clip(min=1e-12))
    return scaled.round().astype(np.int8)


def norms(vectors: Vectors) -> NDArray[np.float32]:
    squares: NDArray[np.float32] = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32)
    return np.sqrt(squares).clip(min=1)


class ExportedEncoder:
    """An encoder written by ``dolencia train encoder``, such as the bundled one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._model = ExportedModel(folder, "encoder")
        settings = self._model.settings
        self.identity = EncoderIdentity("exported", settings["name"], fingerprint(folder), settings["dimensions"])

    def encode(self, terms: Sequence[str]) -> Vectors:
        vectors = np.empty((len(terms), self.identity.dimensions), np.float32)
        for row, term in enumerate(terms):
            vectors[row] = self._model(ids=self._model.tokenizer.encode(normalise(term) or "?").ids[:MOST_PIECES])
        return quantise(vectors)

    def encode_aliases(self, terms: Sequence[str]) -> Vectors:
        with ThreadPoolExecutor(usable_cpus()) as pool:
            blocks = (terms[start : start + 64] for start in range(0, len(terms) or 1, 64))
            return np.concatenate(list(pool.map(self.encode, blocks)))

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for name in MODEL_FILES:
            shutil.copyfile(self._folder / name, folder / name)


def load_encoder(model: str) -> Encoder:
    """``bundled``, an exported folder, ``sapbert``, or any other hub id or folder."""
    folder = ENCODER if model == "bundled" else Path(model)
    if is_exported(folder):
        return ExportedEncoder(folder)
    from linker.hub_encoder import HubEncoder

    return HubEncoder(model)


def reopen_encoder(identity: EncoderIdentity, folder: Path) -> Encoder:
    """The encoder that built a release. With any other, its vectors would give nonsense."""
    encoder: Encoder
    if identity.kind == "exported":
        encoder = ExportedEncoder(folder)
    else:
        from linker.hub_encoder import HubEncoder

        encoder = HubEncoder(identity.model, identity.revision, folder)
    if encoder.identity != identity:
        raise ModelError(
            f"The release was built with another encoder ({identity.model}, {identity.revision}) than the one found "
            f"({encoder.identity.model}, {encoder.identity.revision}). Build it again: dolencia load --encoder MODEL"
        )
    return encoder
