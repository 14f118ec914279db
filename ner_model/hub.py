"""Any transformers token classifier as the tagger's reader."""

import unicodedata
from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dolencia_core.hub import Checkpoint, HubModel
from ner_model.schemes import Scheme
from ner_model.segment import LINE_BREAK

_MOST_PIECES_A_WORD = 12
_WINDOW = 256


class HubReader:
    """``model`` is a hub id or a folder. ``#TYPE`` after it chooses the entity type."""

    def __init__(self, model: str) -> None:
        source, _, wanted = (model, "", "") if Path(model).is_dir() else model.partition("#")
        checkpoint = Checkpoint.find(source)
        self._model = HubModel(checkpoint, "tagger")
        self._scheme = Scheme.of(self._model.config.id2label, self._model.config.label2id or {}, source, wanted)
        self.name = f"{checkpoint.name}{'#' * bool(wanted)}{wanted}@{checkpoint.revision[:12]}"
        self.limit = self._model.room(_WINDOW)

    def size(self, word: str) -> int:
        return len(self._pieces(word))

    def read(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Such models are trained to label a word on its first piece."""
        pieces = list(map(self._pieces, words))
        firsts = list(accumulate(map(len, pieces[:-1]), initial=len(self._model.opening)))
        return self._scheme.scores(self._model([list(chain.from_iterable(pieces))])[0, firsts])

    def _pieces(self, word: str) -> list[int]:
        """A byte-level tokenizer knows the start of a word by the space before it, and the others drop that space.

        Models that learned from sentences never saw a line break, so it is read as a full stop. So is a word that the
        tokenizer drops, which would have no piece to be labelled on.
        """
        pieces = [] if word == LINE_BREAK else self._model.pieces(" " + unicodedata.normalize("NFC", word))
        return (pieces or self._model.pieces(" ."))[: min(_MOST_PIECES_A_WORD, self.limit)]
