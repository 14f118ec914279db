"""The tagger in torch, and its loss."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from dolencia_core.training.compact import Compact
from dolencia_core.training.loop import half_precision
from ner_model.labels import BEGIN, END, INSIDE, LABELS, OUTSIDE
from ner_model.training.examples import UNKNOWN, Example
from ner_model.windows import MARKED, PAD

_OTHER_KINDS_WEIGHT = 0.4


class TaggerNetwork(nn.Module):
    """A compact encoder with one head for each kind of mention. Only the first head, diseases, is exported."""

    def __init__(self, encoder: Compact, kinds: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.shapes = nn.Embedding(MARKED + 1, encoder.depth)
        nn.init.zeros_(self.shapes.weight)
        self.heads = nn.Linear(encoder.width, kinds * LABELS)

    def forward(self, ids: Tensor, shapes: Tensor) -> Tensor:
        """Disease label scores for each piece of unpadded windows."""
        scores: Tensor = self.heads(self.encoder(self.encoder.embed(ids) + self.shapes(shapes)))
        return scores[..., :LABELS]

    def scores(self, ids: Sequence[int], shapes: Sequence[int]) -> NDArray[np.float32]:
        """As the exported model gives them, for one window."""
        with torch.no_grad():
            rows = (torch.tensor([row], device=self.heads.weight.device) for row in (ids, shapes))
            return np.asarray(self(*rows)[0].cpu().numpy())

    def cool(self, temperature: float) -> None:
        """Divide all scores by ``temperature``."""
        for parameter in self.heads.parameters():
            parameter.data /= temperature

    def loss(self, batch: Sequence[Example], smoothing: float) -> Tensor:
        """The negative log-likelihood of the labels among all valid label sequences, a word."""
        device = self.heads.weight.device

        def padded(rows: Sequence[Sequence[object]], value: int) -> Tensor:
            return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value).to(device)

        ids, labels = padded([e.ids for e in batch], PAD), padded([e.labels for e in batch], UNKNOWN)
        vectors = self.encoder.embed(ids) + self.shapes(padded([e.shapes for e in batch], 0))
        with half_precision(device):
            hidden = self.encoder(nn.functional.dropout(vectors, 0.1), ids != PAD)
        pieces = self.heads(nn.functional.dropout(hidden.float(), 0.1))[:, 1:]

        # A word's scores are the mean of its pieces'.
        sizes = padded([e.sizes for e in batch], 0)[..., None]
        ends, position = sizes.cumsum(1), torch.arange(pieces.shape[1], device=device)
        scores = (((position >= ends - sizes) & (position < ends)) / sizes.clamp(min=1)) @ pieces
        scores = scores.unflatten(-1, (-1, LABELS)).log_softmax(-1)

        known = labels != UNKNOWN
        gold = (scores.gather(-1, labels.clamp(min=0)[..., None])[..., 0] * known).sum(1)
        uniform = (scores.mean(-1) * known).sum(1)
        losses = (1 - smoothing) * (_log_partition(scores, labels) - gold) - smoothing * uniform
        # A batch may hold only texts that were not annotated for diseases.
        words = known[..., 0].sum() or known.any(-1).sum().clamp(min=1)
        loss: Tensor = (losses[:, 0].sum() + _OTHER_KINDS_WEIGHT * losses[:, 1:].sum()) / words
        return loss


def _log_partition(scores: Tensor, labels: Tensor) -> Tensor:
    """Sum the paths of the two-state automaton. A window that cuts a mention starts or ends inside it."""
    outside, begin, inside, end, single = scores.clamp(min=-30).exp().unbind(-1)
    steps = torch.stack([outside + single, begin, end, inside], -1).unflatten(-1, (2, 2))
    known = labels != UNKNOWN
    steps = torch.where(known[..., None, None], steps, torch.eye(2, device=scores.device))
    last = labels.gather(1, (known.sum(1, keepdim=True) - 1).clamp(min=0))[:, 0].clamp(min=OUTSIDE)
    starts_inside, ends_inside = (labels[:, 0] == INSIDE) | (labels[:, 0] == END), (last == BEGIN) | (last == INSIDE)
    state = nn.functional.one_hot(starts_inside.long(), 2).float()[..., None]
    scales = []
    for step in steps.unbind(1):
        state = (state * step).sum(-2)[..., None]
        scales.append(state.sum(-2, keepdim=True))
        state = state / scales[-1]
    final = state[..., 0].gather(-1, ends_inside.long()[..., None])[..., 0]
    return torch.stack(scales).log().sum(0)[..., 0, 0] + final.log()
