"""Runs checkpoints from the Hugging Face hub, or folders in its layout, through transformers."""

import hashlib
import json
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from dolencia_core.errors import ModelError

try:
    import torch
    import transformers
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, RemoteEntryNotFoundError
except ImportError:
    raise ModelError(
        "A model that Dolencia did not export needs torch and transformers. Check the model's name or folder; to use "
        "a hub model, run in Dolencia's checkout: pip install '.[train]'"
    ) from None

POOLING = "1_Pooling/config.json"

_CONFIG = "config.json"
_PINNED = "hub-files.json"
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_BESIDE_WEIGHTS = (
    *(_CONFIG, POOLING, "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt", "sentencepiece.bpe.model", "spiece.model", "spm.model"),
)


@dataclass(frozen=True)
class Checkpoint:
    """A model's files on this machine. ``revision`` is a hub commit, or a fingerprint if it is not ``on_hub``."""

    name: str
    revision: str
    folder: Path
    files: Sequence[str]
    on_hub: bool

    @classmethod
    def find(cls, model: str) -> Self:
        folder = Path(model).expanduser()
        return cls._in_folder(folder, folder.resolve().name) if folder.is_dir() else cls._on_hub(model)

    @classmethod
    def reopen(cls, name: str, revision: str, saved: Path) -> Self:
        """What ``save`` wrote. A hub model needs the same files as before, and no network once they are cached."""
        if not (saved / _PINNED).is_file():
            return cls._in_folder(saved, name)
        files = json.loads((saved / _PINNED).read_bytes())
        with _fetching(name):
            paths = [hf_hub_download(name, file, revision=revision) for file in files]
        return cls(name, revision, Path(paths[0]).parent, files, on_hub=True)

    def save(self, folder: Path) -> None:
        """A hub model is pinned by its commit and its list of files. A folder may go, so it is copied."""
        folder.mkdir(exist_ok=True)
        if self.on_hub:
            (folder / _PINNED).write_text(json.dumps(self.files))
            return
        for file in self.files:
            (folder / file).parent.mkdir(exist_ok=True)
            shutil.copyfile(self.folder / file, folder / file)

    @classmethod
    def _in_folder(cls, folder: Path, name: str) -> Self:
        files, digest = _files(folder), hashlib.sha256()
        for file in files:
            with (folder / file).open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
        return cls(name, digest.hexdigest()[:12], folder, files, on_hub=False)

    @classmethod
    def _on_hub(cls, model: str) -> Self:
        with _fetching(model):
            cached = try_to_load_from_cache(model, _CONFIG)
            folder = Path(cached if isinstance(cached, str) else hf_hub_download(model, _CONFIG)).parent
            any(_fetch(model, file, folder.name) for file in _WEIGHTS)
            with suppress(LocalEntryNotFoundError):  # With no network, the cached files may be all that there are.
                for file in _BESIDE_WEIGHTS:
                    _fetch(model, file, folder.name)
        return cls(model, folder.name, folder, _files(folder), on_hub=True)


class HubModel:
    """Like an exported model, it computes on the calling thread, so threads and forked workers can share it."""

    def __init__(self, checkpoint: Checkpoint, kind: Literal["encoder", "tagger"]) -> None:
        torch.set_num_threads(1)  # A pool of threads would not survive the service's fork.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        loader: Any = transformers.AutoModel if kind == "encoder" else transformers.AutoModelForTokenClassification
        local = {"local_files_only": True, "trust_remote_code": False}
        try:
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, **local)
            self.tokenizer: Tokenizer = tokenizer.backend_tokenizer
            self._network, loading = loader.from_pretrained(
                checkpoint.folder, dtype=torch.float32, output_loading_info=True, **local
            )
        except Exception as error:  # transformers raises whatever the library beneath it does.
            raise ModelError(
                f"transformers cannot open {checkpoint.name} as the {kind} ({type(error).__name__}). "
                "Check that it is a whole checkpoint that needs no code of its own."
            ) from error
        # transformers makes up both a missing vocabulary and missing weights.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ModelError(f"{checkpoint.name} has no tokenizer files. Save its tokenizer beside its weights.")
        if missing := [key for key in loading["missing_keys"] if "pooler" not in key]:
            raise ModelError(f"{checkpoint.name} lacks the weights {min(missing)}. Name a trained {kind}.")

        self.config = self._network.config
        self.most_pieces = min(
            512, tokenizer.model_max_length, getattr(self.config, "max_position_embeddings", 514) - 2
        )
        # Changing these while another thread encodes is what raises "Already borrowed", so they are set once.
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        framed = self.tokenizer.encode("a")
        own = [at for at, special in enumerate(framed.special_tokens_mask) if not special]
        self.opening, self.closing = framed.ids[: own[0]], framed.ids[own[-1] + 1 :]
        self._moving = threading.Lock()

    def pieces(self, text: str) -> list[int]:
        """Without the special tokens. Lone surrogates cannot be encoded."""
        ids: list[int] = self.tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids
        return ids

    def room(self, most_pieces: int) -> int:
        """How many pieces fit in a sequence beside its special tokens."""
        return int(min(most_pieces, self.most_pieces)) - len(self.opening) - len(self.closing)

    def __call__(self, sequences: Sequence[list[int]]) -> NDArray[np.float32]:
        """The output at each piece of sequences of one length, special tokens included. Nothing is padded."""
        with self._moving:  # CUDA cannot be started before a fork, so the move waits for the first call.
            if self._network.device.type == "cpu" and torch.cuda.is_available():
                self._network.cuda()
        ids = torch.tensor([[*self.opening, *own, *self.closing] for own in sequences], device=self._network.device)
        with torch.inference_mode():
            output: NDArray[np.float32] = self._network(ids, attention_mask=torch.ones_like(ids))[0].cpu().numpy()
        return output


def _files(folder: Path) -> list[str]:
    weights = [file for file in _WEIGHTS if (folder / file).is_file()]
    if not weights or not (folder / _CONFIG).is_file():
        raise ModelError(
            f"The folder {folder} holds no model. Name one written by dolencia train, or by transformers' "
            f"save_pretrained, with {_CONFIG} and {' or '.join(_WEIGHTS)}."
        )
    return [weights[0], *(file for file in _BESIDE_WEIGHTS if (folder / file).is_file())]


def _fetch(model: str, file: str, commit: str) -> bool:
    """Whether the repository has the file. The hub is asked only if the cache does not know."""
    if (cached := try_to_load_from_cache(model, file, revision=commit)) is not None:
        return isinstance(cached, str)
    try:
        hf_hub_download(model, file, revision=commit)
    except RemoteEntryNotFoundError:
        return False
    except LocalEntryNotFoundError as error:  # A mirror says the same with a plain 404.
        if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404:
            return False
        raise
    return True


@contextmanager
def _fetching(model: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's errors and its HTTP library's have no common base.
        raise ModelError(
            f"The model {model!r} is no folder, and cannot be had from the Hugging Face hub "
            f"({type(error).__name__}). Check its name, the network and HF_TOKEN, or name a downloaded folder."
        ) from error
