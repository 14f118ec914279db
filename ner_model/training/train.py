"""Fine-tunes a hub encoder into a compact tagger."""

import hashlib
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from dolencia_core.errors import InputError
from dolencia_core.records import DISEASE, LabelledText
from dolencia_core.text import WORD
from dolencia_core.training.compact import Compact, resumable_vocabulary
from dolencia_core.training.export import export
from dolencia_core.training.loop import Schedule, fit
from ner_model.segment import Segmenter
from ner_model.tagger import CompactReader, Tagger
from ner_model.training.earlier import Earlier
from ner_model.training.examples import Corpus, Example, examples, prepare
from ner_model.training.network import TaggerNetwork
from ner_model.windows import Speller, plain

Place = tuple[str, int, int]

_TEMPERATURES = (1.0, 1.2, 1.4, 1.6, 1.8, 2.0, 2.5)


@dataclass(frozen=True)
class TaggerSettings:
    base: str
    layers: int | None = None
    vocabulary: int = 24_000
    window: int = 128
    batch_pieces: int = 1024
    label_smoothing: float = 0.0


def train_tagger(
    corpora: Sequence[Corpus],
    development: Sequence[LabelledText],
    names: Sequence[str],
    settings: TaggerSettings,
    schedule: Schedule,
    out: Path,
    start: Path | None = None,
) -> float | None:
    """Train, export to ``out``, and return the best strict F1 on ``development``.

    ``names`` are disease names that stand in for some training mentions. ``start`` is an earlier run's folder.
    """
    texts = [text for corpus in corpora for text in corpus.texts]
    labels = {annotation.label for text in texts for annotation in text.annotations}
    if DISEASE not in labels:
        raise InputError(f"The training files have no {DISEASE} mention. Check their label column.")
    kinds = [DISEASE, *sorted(labels - {DISEASE})]
    segmenter = Segmenter()
    prepared = [[prepare(text, kinds, segmenter) for text in corpus.texts] for corpus in corpora]
    words = Counter(word for corpus in prepared for text in corpus for word in text.segments.words)
    words.update({word for name in names for word in WORD.findall(name)})

    earlier = Earlier.read(start, out) if start else None
    if earlier:
        settings = replace(settings, **{name: earlier.settings[name] for name in ("base", "layers", "vocabulary")})
    tokenizer = earlier.tokenizer if earlier else resumable_vocabulary(words, plain, settings.vocabulary, out)
    speller = Speller(tokenizer)
    torch.manual_seed(schedule.seed)
    network = TaggerNetwork(Compact(settings.base, settings.layers, words, plain, tokenizer), len(kinds))
    if earlier:
        earlier.load_into(network)

    def batches(_: TaggerNetwork, epoch: int, rng: random.Random) -> list[list[Example]]:
        pool: list[Example] = []
        for corpus, members in zip(corpora, prepared, strict=True):
            count = max(1, round(corpus.share * len(members))) if members else 0
            for index in range(epoch * count, (epoch + 1) * count):
                pool += examples(members[index % len(members)], speller, settings.window, corpus.marked, names, rng)
        return _batched(pool, settings.batch_pieces, rng)

    def score(model: TaggerNetwork) -> float:
        return strict_f1(tagger(model.scores), development)

    def tagger(run: Callable[..., NDArray[np.float32]]) -> Tagger:
        return Tagger(CompactReader(run, speller, settings.window), segmenter, "training")

    best = fit(
        network,
        schedule,
        batches,
        lambda model, batch: model.loss(batch, settings.label_smoothing),
        score if development else None,
        out / "checkpoint.pt",
        recipe(corpora, settings),
    )
    temperature = earlier.settings["temperature"] if earlier else 1.0
    if development:
        # A fitted network is too sure of itself. Its doubt goes into each mention's confidence, so it must be right.
        remembered = cache(network.scores)

        def error(temperature: float) -> float:
            return _brier(tagger(lambda ids, shapes: remembered(tuple(ids), tuple(shapes)) / temperature), development)

        temperature = min(_TEMPERATURES, key=error)
    network.cool(temperature)
    description = {"kind": "tagger", **asdict(settings), "temperature": temperature}
    export(network, network.encoder, ["ids", "shapes"], tokenizer, description, out)
    return best


def recipe(corpora: Sequence[Corpus], settings: TaggerSettings) -> list[object]:
    """What must be the same for a run to resume."""
    data = repr([(c.share, c.marked, [(t.id, t.annotations) for t in c.texts]) for c in corpora])
    return [asdict(settings), hashlib.sha256(data.encode()).hexdigest()]


def strict_f1(tagger: Tagger, texts: Sequence[LabelledText]) -> float:
    gold, found = _gold_and_found(tagger, texts)
    return 2 * len(gold & found.keys()) / max(1, len(gold) + len(found))


def _brier(tagger: Tagger, texts: Sequence[LabelledText]) -> float:
    gold, found = _gold_and_found(tagger, texts)
    return sum((found.get(place, 0.0) - (place in gold)) ** 2 for place in gold | found.keys())


def _gold_and_found(tagger: Tagger, texts: Sequence[LabelledText]) -> tuple[set[Place], dict[Place, float]]:
    gold = {(text.id, a.start, a.end) for text in texts for a in text.annotations if a.label == DISEASE}
    return gold, {(text.id, s.start, s.end): s.probability for text in texts for s in tagger.tag(text.text)}


def _batched(pool: list[Example], pieces: int, rng: random.Random) -> list[list[Example]]:
    rng.shuffle(pool)
    batches: list[list[Example]] = [[]]
    for example in sorted(pool, key=lambda example: len(example.ids)):
        if batches[-1] and (len(batches[-1]) + 1) * len(example.ids) > pieces:
            batches.append([])
        batches[-1].append(example)
    rng.shuffle(batches)
    return [batch for batch in batches if batch]
