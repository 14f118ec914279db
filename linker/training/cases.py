"""Held-out mentions with their candidates, as a ranker would meet them in each kind of deployment."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dolencia_core.records import Annotation, Span
from dolencia_core.terminology import SPANISH, Alias, Concept
from dolencia_core.text import normalise
from linker.building.load import remember
from linker.encoder import Encoder, Vectors
from linker.index import MemoryIndex
from linker.memory import Memory
from linker.ngrams import Ngrams
from linker.ranking.features import Usage
from linker.reading import Reading, read_mentions
from linker.release_files import ReleaseFiles
from linker.retrieval import Retrieved, Retriever
from linker.training.folds import fold_of, unknown_without

_NARROWER = (
    *("aguda", "crónica", "congénita", "recurrente", "primaria", "secundaria", "por fármacos", "postoperatoria"),
    *("traumática", "neonatal", "familiar", "idiopática", "en el embarazo", "con complicación", "sin complicación"),
    *("no especificada", "del lado derecho", "del lado izquierdo", "localizada", "generalizada", "por radiación"),
    *("infantil", "tipo 3", "con hemorragia", "en remisión", "debida a infección"),
)
_CROWDED_CONCEPTS = 3
_NEIGHBOURS_A_CONCEPT = 3


@dataclass(frozen=True)
class Setting:
    """One fold in one deployment. A case is a reading and its right codes, which are none for what is no disease."""

    name: str
    fold: int
    cases: Sequence[tuple[Reading, tuple[str, ...]]]
    retrieved: Mapping[str, Retrieved]
    concepts: Mapping[str, Concept]
    usage: Usage


def usage_of(annotations: Iterable[Annotation]) -> Usage:
    reports: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for annotation in annotations:
        for code in annotation.codes:
            reports[code][annotation.relation == "NARROW"].add(annotation.document)
    return {code: (len(exactly), len(narrowly)) for code, (exactly, narrowly) in sorted(reports.items())}


def held_out_settings(
    files: ReleaseFiles,
    encoders: Sequence[Encoder],
    annotations: Sequence[Annotation],
    texts: Mapping[str, str],
    negatives: Sequence[str],
    named_from_links: Collection[str],
) -> Iterator[Setting]:
    """One fold for each encoder. The annotations, usage counts and link-derived names come from the other folds."""
    all_aliases, ngrams, concepts = list(files.aliases()), Ngrams(files.idf()), files.concepts()
    annotations = [a for a in annotations if a.codes and normalise(a.text)]
    concepts = {code: Concept(code) for a in annotations for code in a.codes} | concepts
    for fold, encoder in enumerate(encoders):
        seen = [a for a in annotations if fold_of(a.document, len(encoders)) != fold]
        held = [a for a in annotations if fold_of(a.document, len(encoders)) == fold]
        cases = _cases(held, texts) + [(_alone(term), ()) for term in negatives[fold :: len(encoders)]]
        terms = list(dict.fromkeys(term for reading, _ in cases for term in reading.terms))

        unknown = unknown_without(seen, named_from_links)
        rows = [row for row, a in enumerate(all_aliases) if a.source != "starter" or a.code not in unknown]
        aliases = [all_aliases[row] for row in rows]
        own = encoder.identity == files.manifest().encoder
        vectors = files.vectors()[rows] if own else encoder.encode_aliases([alias.text for alias in aliases])
        memory = Memory([remember("", a) for a in seen], encoder.encode_aliases([a.text for a in seen]), ngrams)
        retriever = Retriever(encoder, ngrams, MemoryIndex(aliases, vectors, ngrams), memory)
        retrieved = _retrieve(retriever, terms)
        usage = usage_of(seen)
        yield Setting("annotations", fold, cases, retrieved, concepts, usage)
        yield Setting("plain", fold, cases, _forgetting(retrieved), concepts, usage)

        # A far larger terminology has many near misses, and more right answers that no annotator has used.
        rng = random.Random(fold)
        crowd = _crowd(retrieved.values(), concepts, rng)
        index = _widened(aliases, vectors, crowd, encoder, ngrams)
        retrieved = _retrieve(replace(retriever, index=index), terms)
        wider = concepts | {alias.code: Concept(alias.code, semantic_tag="disorder") for alias in crowd}
        sparser = {code: counts for code, counts in usage.items() if rng.random() < 0.7}
        yield Setting("larger", fold, cases, retrieved if fold % 2 else _forgetting(retrieved), wider, sparser)


def _cases(annotations: Sequence[Annotation], texts: Mapping[str, str]) -> list[tuple[Reading, tuple[str, ...]]]:
    by_report: dict[str, list[Annotation]] = defaultdict(list)
    for annotation in annotations:
        by_report[annotation.document].append(annotation)
    cases = []
    for report, own in by_report.items():
        if report in texts:
            readings = read_mentions(texts[report], [Span(a.start, a.end) for a in own])
        else:
            readings = [_alone(a.text) for a in own]
        cases += [(reading, tuple(sorted(set(a.codes)))) for reading, a in zip(readings, own, strict=True)]
    return cases


def _alone(term: str) -> Reading:
    return read_mentions(term, [Span(0, len(term))])[0]


def _retrieve(retriever: Retriever, terms: Sequence[str]) -> dict[str, Retrieved]:
    return {found.text: found for at in range(0, len(terms), 256) for found in retriever.retrieve(terms[at : at + 256])}


def _forgetting(retrieved: Mapping[str, Retrieved]) -> dict[str, Retrieved]:
    return {term: replace(found, memories=[], recall=None) for term, found in retrieved.items()}


def _crowd(terms: Collection[Retrieved], concepts: Mapping[str, Concept], rng: random.Random) -> list[Alias]:
    """Invented narrower neighbours of the likely candidates. None says what a mention says, so none is right."""
    said: dict[str, set[str]] = defaultdict(set)
    for term in terms:
        for code in list(dict.fromkeys(hit.alias.code for hit in term.hits))[:_CROWDED_CONCEPTS]:
            said[code] |= {word[:5] for word in term.normal.split()}
    return [
        Alias(f"{code}/{qualifier}", text := f"{display} {qualifier}", normalise(text), SPANISH, "", True)
        for code, stems in said.items()
        if (display := concepts[code].display)
        for qualifier in rng.sample(_NARROWER, _NEIGHBOURS_A_CONCEPT)
        if normalise(qualifier).split()[-1][:5] not in stems
    ]


def _widened(
    aliases: list[Alias], vectors: Vectors, more: list[Alias], encoder: Encoder, ngrams: Ngrams
) -> MemoryIndex:
    return MemoryIndex(
        aliases + more, np.concatenate([vectors, encoder.encode_aliases([a.text for a in more])]), ngrams
    )
