"""Turns any tagger's labels into the five that spans are decoded from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dolencia_core.errors import ModelError
from dolencia_core.text import fold
from ner_model.labels import BEGIN, END, INSIDE, LABELS, OUTSIDE, SINGLE

_ROLES = {"B": BEGIN, "I": INSIDE, "M": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}
_PREFIXED = re.compile(r"(?P<role>[BIMELSU])(?:[-_](?P<kind>.*))?", re.I)
_SUFFIXED = re.compile(r"(?P<kind>.+)[-_](?P<role>[BIMELSU])", re.I)
_UNNAMED = re.compile(r"LABEL_\d+")
_DISEASE = re.compile(r"enfermedad|disease|disorder|patolog|^(?:diso?|problema?|diagnosis|diagnostico)$")


@dataclass(frozen=True)
class Scheme:
    """``roles`` has a row for each of the model's labels, with a 1 for its role. Other entity types are outside."""

    roles: NDArray[np.float32]

    @classmethod
    def of(cls, id2label: Mapping[int, str], label2id: Mapping[str, int], model: str, wanted: str = "") -> Self:
        """For the entity type ``wanted``; by default the only one, or those named for diseases."""
        named = {index: name for index, name in id2label.items() if not _UNNAMED.fullmatch(name)}
        named = named or {int(index): name for name, index in label2id.items() if not _UNNAMED.fullmatch(name)}
        labels = {index: _parse(name) for index, name in named.items() if name.upper() not in ("O", "0")}
        if not labels or len(labels) == len(named):
            raise ModelError(
                f"{model} does not name its labels as a tagger does: O, B-ENFERMEDAD and so on. "
                "Name a tagger, or set id2label in a copy of its config.json."
            )
        types = {kind for _, kind in labels.values()}
        if wanted:
            chosen = {kind for kind in types if fold(kind) == fold(wanted)}
        else:
            chosen = types if len(types) == 1 else {kind for kind in types if not kind or _DISEASE.search(fold(kind))}
        if not chosen:
            raise ModelError(
                f"{model} has no entity type for {wanted or 'diseases'}, only {', '.join(sorted(types))}. "
                f"Choose one of them: --ner '{model}#{min(types)}'"
            )
        roles = {index: role for index, (role, kind) in labels.items() if kind in chosen}
        return cls(np.eye(LABELS, dtype=np.float32)[[roles.get(index, OUTSIDE) for index in range(len(id2label))]])

    def scores(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        """Five log scores for each word. Where the scheme lacks one of the five, its nearest label stands in."""
        weights = np.exp(logits - logits.max(axis=1, keepdims=True)) @ self.roles
        outside, begin, inside, end, single = weights.T
        has = self.roles.sum(axis=0).tolist()
        # An I that continues nothing opens a mention: always in IO and IOB1, and by mistake in the other schemes.
        continues = np.isin([OUTSIDE, *weights.argmax(axis=1)[:-1]], (BEGIN, INSIDE))
        opening = begin + inside * ~continues
        if not has[END]:
            end, single = inside, single + opening
        elif not has[SINGLE]:
            single = begin if has[BEGIN] else end
        five: NDArray[np.float32] = np.log(np.stack([outside, opening, inside, end, single], axis=1).clip(min=1e-30))
        return five


def _parse(label: str) -> tuple[int, str]:
    """A label's role and entity type, from "B-ENFERMEDAD", "ENFERMEDAD-B", "B" or "ENFERMEDAD"."""
    if found := _PREFIXED.fullmatch(label) or _SUFFIXED.fullmatch(label):
        return _ROLES[found["role"].upper()], found["kind"] or ""
    return INSIDE, label
