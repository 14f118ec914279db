"""SapBERT's self-alignment: names of one concept are pulled together, and pushed from mined hard negatives."""

import copy
import random
import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from dolencia_core.records import Annotation
from dolencia_core.text import normalise
from dolencia_core.training.compact import MINILM, Compact, resumable_vocabulary
from dolencia_core.training.export import export
from dolencia_core.training.loop import Schedule, fit, half_precision
from linker.encoder import MOST_PIECES
from linker.training.folds import fold_of, report_digest, unknown_without
from linker.training.pairs import Anchor, Batch, Group, make_batches

_TEMPERATURE = 0.05
_NEAREST = 12
_MOST_ANCHORS_AN_EPOCH = 12_000
_FOREIGN_WEIGHT = 0.3
_MENTIONS = "checkpoint-mentions"


@dataclass(frozen=True)
class EncoderSettings:
    base: str = MINILM
    layers: int = 4
    vocabulary: int = 16_000
    dimensions: int = 256
    mention_epochs: int = 2


SCHEDULE = Schedule(epochs=7, rate=5e-4, weight_decay=0.01)


class EncoderNetwork(nn.Module):
    def __init__(self, encoder: Compact, tokenizer: Tokenizer, dimensions: int) -> None:
        super().__init__()
        self.encoder, self._tokenizer = encoder, tokenizer
        self.projection = nn.Linear(encoder.width, dimensions, bias=False)
        nn.init.orthogonal_(self.projection.weight)

    def forward(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.projection(self.encoder(self.encoder.embed(ids)).mean(1))
        return vectors

    def encode(self, names: Sequence[str], at_once: int) -> Tensor:
        """Unit vectors, computed in groups of like length."""
        device = self.projection.weight.device
        pieces = [torch.tensor(e.ids[:MOST_PIECES]) for e in self._tokenizer.encode_batch_fast(list(names))]
        order = torch.tensor([len(ids) for ids in pieces]).argsort(stable=True)
        embedded = self.encoder.embed(torch.cat(pieces).to(device)).split([len(ids) for ids in pieces])
        means = []
        for rows in order.split(at_once):
            vectors = pad_sequence([embedded[row] for row in rows.tolist()], batch_first=True)
            mask = vectors.any(-1)
            with half_precision(device):
                hidden = self.encoder(nn.functional.dropout(vectors, 0.1, self.training), mask)
            means.append((hidden.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        return nn.functional.normalize(self.projection(torch.cat(means)[order.argsort()]), dim=1)


def train_encoder(
    groups: Mapping[str, Group],
    annotations: Sequence[Annotation],
    named_from_links: Collection[str],
    folds: int,
    settings: EncoderSettings,
    schedule: Schedule,
    out: Path,
) -> None:
    """Align the names, then the annotated mentions with them, and export to ``out``.

    ``out/folds/K`` are the same encoder without the reports of fold K, for fitting a ranker on what it has not seen.
    """
    if not (out / "checkpoint.pt").exists():
        # These go on from the names' checkpoint and its vocabulary, so they cannot outlive it.
        for folder in (out, *out.glob("folds/*")):
            (folder / _MENTIONS / "checkpoint.pt").unlink(missing_ok=True)
    words = Counter(word for group in groups.values() for name in group.names for word in name.split())
    tokenizer = resumable_vocabulary(words, str, settings.vocabulary, out)
    torch.manual_seed(schedule.seed)
    network = EncoderNetwork(
        Compact(settings.base, settings.layers, words, str, tokenizer), tokenizer, settings.dimensions
    )
    names_only = {key: group for key, group in groups.items() if key not in named_from_links}
    _align(network, names_only, [], replace(settings, mention_epochs=0), schedule, out)

    linked = [a for a in annotations if len(a.codes) == 1 and normalise(a.text)]
    jobs = {out / "folds" / str(k): [a for a in linked if fold_of(a.document, folds) != k] for k in range(folds)}
    for folder, seen in {out: linked, **jobs}.items():
        tuned = copy.deepcopy(network)
        if seen:
            unknown = unknown_without(seen, named_from_links)
            known = {key: group for key, group in groups.items() if key not in unknown}
            gentler = replace(schedule, epochs=settings.mention_epochs, rate=schedule.rate / 3)
            _align(tuned, known, seen, settings, gentler, folder / _MENTIONS)
        reports = " ".join(sorted({report_digest(annotation.document) for annotation in seen}))
        description = {"kind": "encoder", "name": out.resolve().name, **asdict(settings), "reports_seen": reports}
        export(tuned, tuned.encoder, ["ids"], tokenizer, description, folder)


def _align(
    network: EncoderNetwork,
    keyed: Mapping[str, Group],
    mentions: Sequence[Annotation],
    settings: EncoderSettings,
    schedule: Schedule,
    folder: Path,
) -> None:
    groups, number = list(keyed.values()), {key: index for index, key in enumerate(keyed)}
    origin_names = sorted({group.origin for group in groups})
    origins = torch.tensor([origin_names.index(group.origin) for group in groups])
    names = [Anchor(name, index) for index, group in enumerate(groups) for name in group.names]
    weights = [1.0 if groups[anchor.group].origin == "coded" else _FOREIGN_WEIGHT for anchor in names]
    annotated = sorted({Anchor(normalise(a.text), number[a.codes[0]]) for a in mentions if a.codes[0] in number})
    # Some names are replayed beside the mentions, so that the rarer concepts are not forgotten.
    replayed = len(annotated) // 4 if annotated else min(len(names), _MOST_ANCHORS_AN_EPOCH)

    @torch.no_grad()
    def batches(model: EncoderNetwork, _: int, rng: random.Random) -> list[Batch]:
        anchors = annotated + rng.choices(names, weights, k=replayed)
        rng.shuffle(anchors)
        rivals = (
            torch.arange(len(groups)) if not annotated else (origins == origin_names.index("coded")).nonzero()[:, 0]
        )
        keys = model.encode([groups[index].names[0] for index in rivals.tolist()], 512).cpu()
        queries = model.encode([anchor.name for anchor in anchors], 512).cpu()
        nearest = []
        for block, own in zip(queries.split(1024), origins[[a.group for a in anchors]].split(1024), strict=True):
            scores = (block @ keys.T).masked_fill_(own[:, None] != origins[rivals], -2)
            nearest += rivals[scores.topk(min(_NEAREST, len(rivals))).indices].tolist()
        return make_batches(anchors, nearest, groups, rng)

    def loss(model: EncoderNetwork, batch: Batch) -> Tensor:
        vectors = model.encode([name for name, _ in batch], len(batch) // 4 + 1)
        labels = torch.tensor([group for _, group in batch])
        spelling = torch.tensor([zlib.crc32(name.encode()) for name, _ in batch])
        same = (labels[:, None] == labels) & (labels >= 0)
        comparable = (origins[labels][:, None] == origins[labels]) | (labels < 0)
        negative = ~same & comparable & (spelling[:, None] != spelling)
        positive = same & ~torch.eye(len(batch), dtype=torch.bool)
        scores = vectors @ vectors.T / _TEMPERATURE
        against = scores.masked_fill(~negative.to(scores.device), -1e4).logsumexp(1, keepdim=True)
        return nn.functional.softplus(against - scores)[positive.to(scores.device)].mean()

    recipe = [asdict(settings), zlib.crc32(repr([groups, annotated]).encode())]
    fit(network, schedule, batches, loss, None, folder / "checkpoint.pt", recipe)
