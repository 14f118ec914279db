"""Runs exported models on ONNX Runtime."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from dolencia_core.errors import ModelError

GRAPH, TOKENIZER, SETTINGS = MODEL_FILES = ("model.onnx", "tokenizer.json", "dolencia.json")


def is_exported(folder: Path) -> bool:
    return (folder / SETTINGS).is_file()


def fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in (GRAPH, TOKENIZER):
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()[:12]


class ExportedModel:
    """A model written by ``dolencia train``.

    It reads one sequence at a time, on the calling thread. int8 scales are chosen for each run, so in a batch one
    patient's note would change another's result. Alone, a sequence also needs no padding and no mask, and threads
    or forked workers can share the model.
    """

    def __init__(self, folder: Path, kind: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        try:
            self.settings: dict[str, Any] = json.loads((folder / SETTINGS).read_bytes())
            found = self.settings["kind"]
            self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self.tokenizer.model._resize_cache(0)  # Each thread would keep megabytes of words of its own.
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Both libraries raise plain exceptions.
            raise ModelError(f"The {kind} in {folder} is missing or damaged. Install or export it again.") from error
        if found != kind:
            raise ModelError(f"The model in {folder} is of the kind {found!r}. Name the {kind}'s folder.")

    def __call__(self, **inputs: list[int]) -> NDArray[np.float32]:
        feed = {name: np.array([row], dtype=np.int64) for name, row in inputs.items()}
        output: NDArray[np.float32] = self._session.run(None, feed)[0][0]
        return output
