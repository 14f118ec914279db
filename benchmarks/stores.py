"""Both stores at size: loads, refreshes, speed, recall, agreement and memory.

Start a server with: ES_JAVA_OPTS='-Xms2g -Xmx2g' tests/elasticsearch/start 9200
A release is built once and published to both stores, since they share all of a load but that step.
"""

import os
import random
import re
import secrets
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.timing import timed
from dolencia import Annotator
from dolencia.commands.options import FILE
from dolencia_core.terminology import SPANISH, Entry, Name, Source
from dolencia_core.text import normalise
from linker.building.build import write_release
from linker.building.load import load
from linker.building.merge import merge
from linker.bundled import ENCODER, STARTER_RELEASE, STARTER_TSV
from linker.encoder import ExportedEncoder, Vectors, norms, quantise
from linker.release_files import ReleaseFiles
from linker.stores import open_store
from linker.stores.elastic.cluster import Cluster
from linker.stores.elastic.settings import Settings
from loaders.corpus import read_annotations
from loaders.starter import read_starter

_ALIASES_A_CONCEPT = 3
_RECALL_MENTIONS = 300


class RandomEncoder(ExportedEncoder):
    """Aliases get random vectors from a space of 24 dimensions, as real ones are far from filling theirs."""

    def encode_aliases(self, terms: Sequence[str]) -> Vectors:
        basis = np.random.default_rng(0).standard_normal((24, self.identity.dimensions), np.float32)
        return quantise(np.random.default_rng().standard_normal((len(terms), 24), np.float32) @ basis)


def made_up_names(count: int, seed: int) -> list[str]:
    """Distinct names: each is one of the starter's with a word of another added, so none has a vector to borrow."""
    names = [name.text for entry in read_starter(STARTER_TSV).entries for name in entry.names]
    words, chance = [word for name in names for word in name.split() if len(word) > 3], random.Random(seed)
    made: dict[str, str] = {}
    while len(made) < count:
        name = f"{chance.choice(names)} {chance.choice(words)}"
        made[normalise(name)] = name
    return list(made.values())


def gazetteer(texts: Sequence[str], languages: Sequence[str] = (SPANISH,)) -> Source:
    names = [Name(text, languages[row % len(languages)]) for row, text in enumerate(texts)]
    starts = range(0, len(names), _ALIASES_A_CONCEPT)
    entries = [Entry(str(at), tuple(names[at : at + _ALIASES_A_CONCEPT]), names[at], "disorder") for at in starts]
    return Source("made-up", "gazetteer", entries)


def copy_release(folder: str, url: str, name: str) -> None:
    with open_store(folder).files(name) as files, (store := open_store(url)).lock():
        store.publish(files)
        store.activate(name)


def mentions_a_second(annotator: Annotator, mentions: Sequence[str]) -> float:
    """The median of five tenths, after a first half that warms the server up. No mention comes twice."""
    annotator.link(mentions[: len(mentions) // 2])
    tenths = [mentions[len(mentions) // 2 + at :: 5] for at in range(5)]
    return statistics.median(len(tenth) / timed(partial(annotator.link, tenth)) for tenth in tenths)


def shares_found(annotator: Annotator, files: ReleaseFiles, mentions: Sequence[str]) -> tuple[float, float]:
    """Of the ten best aliases by vectors, and by all 3-grams, in an exhaustive search. A tie counts."""
    retriever = annotator.release.retriever
    aliases = retriever.ngrams.transform([alias.normal for alias in files.aliases()])
    lexical = (retriever.ngrams.transform([normalise(mention) for mention in mentions]) @ aliases.T).toarray()
    queries, vectors = retriever.encoder.encode(mentions), files.vectors()
    dense = (queries / norms(queries)[:, None]) @ (vectors / norms(vectors)[:, None]).T
    results = retriever.retrieve(mentions)

    def share(exact: Any, field: str) -> float:
        tenths = [np.partition(row, -10)[-10] - 1e-5 for row in exact]
        counts = [sum(getattr(hit, field) >= t for hit in r.hits) for r, t in zip(results, tenths, strict=True)]
        return float(np.minimum(counts, 10).mean() / 10)

    return share(dense, "dense"), share(lexical, "ngram")


def table(title: str, rows: dict[str, Sequence[str]]) -> None:
    lines = [f"| {name} | {' | '.join(cells)} |" for name, cells in rows.items()]
    click.echo("\n".join([f"| {title} | embedded | Elasticsearch |", "|---|---|---|", *lines, ""]))


def at_size(folder: str, url: str, count: int, mentions: Sequence[str], refresh: bool) -> None:
    names = made_up_names(count + count // 50, seed=0)
    built = timed(lambda: load(open_store(folder), [gazetteer(names[:count])], name="first"))
    published = timed(lambda: copy_release(folder, url, "first"))
    annotators = [Annotator.load(location) for location in (folder, url)]
    speeds = [mentions_a_second(annotator, mentions) for annotator in annotators]
    with annotators[0].store.files("first") as files:
        shares = [shares_found(one, ReleaseFiles(files), mentions[:_RECALL_MENTIONS]) for one in annotators]
    rows = {
        "load, s": [f"{built:.0f}", f"{built + published:.0f}"],
        "distinct mentions a second": [f"{speed:.0f}" for speed in speeds],
        "exact top 10 found, by vectors": [f"{dense:.3f}" for dense, _ in shares],
        "exact top 10 found, by 3-grams": [f"{lexical:.3f}" for _, lexical in shares],
    }
    if refresh:
        changed = gazetteer([*names[count:], *names[count // 50 : count]])
        seconds = [timed(partial(load, one.store, [changed], name="second")) for one in annotators]
        rows["refresh with 2% changed, s"] = [f"{second:.0f}" for second in seconds]
    table(f"{count:,} aliases", rows)


def agreement(folder: str, url: str, links: Path, annotations: Sequence[Path]) -> None:
    """On the starter, with each mention linked apart from its note."""
    given = {path.name: read_annotations(path) for path in annotations}
    load(open_store(folder), [read_starter(STARTER_TSV)], given, name="starter", fresh=True, force=True)
    copy_release(folder, url, "starter")
    gold = [row for row in read_annotations(links) if row.codes]
    codes = [[set(link.codes) for link in Annotator.load(at).link([row.text for row in gold])] for at in (folder, url)]
    right = [np.mean([own == set(row.codes) for own, row in zip(side, gold, strict=True)]) for side in codes]
    same = np.mean([one == other for one, other in zip(*codes, strict=True)])
    table(f"{len(gold):,} mentions", {"accuracy": [f"{r:.4f}" for r in right], "same codes": [f"{same:.4f}"] * 2})


def _build_large(folder: str, count: int) -> float:
    sources, store = [gazetteer(made_up_names(count, seed=0), (SPANISH, "en", "en", "fr"))], open_store(folder)
    with store.lock():
        staging, start = store.workspace() / "large", time.perf_counter()
        rankers = [ReleaseFiles(STARTER_RELEASE)]
        write_release(staging, "large", sources, [], merge(sources, []), RandomEncoder(ENCODER), rankers)
        store.publish(staging)
        store.activate("large")
    return time.perf_counter() - start


def _serve(location: str, mentions: Sequence[str]) -> tuple[float, float]:
    start = time.perf_counter()
    annotator = Annotator.load(location)
    return time.perf_counter() - start, mentions_a_second(annotator, mentions)


def _with_peak(work: Callable[[], Any]) -> tuple[Any, float]:
    return work(), int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**20


def at_scale(folder: str, url: str, count: int, mentions: Sequence[str], cluster: Cluster) -> None:
    """Each step has a process of its own, whose peak memory is read from Linux. A quarter of the names are Spanish."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        built, building = pool.submit(_with_peak, partial(_build_large, folder, count)).result()
        copy = partial(timed, partial(copy_release, folder, url, "large"))
        published, publishing = pool.submit(_with_peak, copy).result()
        served = [pool.submit(_with_peak, partial(_serve, at, mentions)).result() for at in (folder, url)]
    stats = cluster.read(lambda client: client.indices.stats(index=f"{cluster.settings.prefix}-*-large-*"))
    with open_store(folder).files("large") as files:
        sizes = [sum(p.stat().st_size for p in files.rglob("*")), stats["_all"]["primaries"]["store"]["size_in_bytes"]]
    rows = {
        "load without encoding, s": [f"{built:.0f}", f"{built + published:.0f}"],
        "loader's peak, GiB": [f"{building:.2f}", f"{max(building, publishing):.2f}"],
        "disk, GiB": [f"{size / 2**30:.2f}" for size in sizes],
        "opening, s": [f"{opening:.1f}" for (opening, _), _ in served],
        "distinct mentions a second": [f"{speed:.0f}" for (_, speed), _ in served],
        "service's peak, GiB": [f"{peak:.2f}" for _, peak in served],
    }
    table(f"{count:,} aliases, random vectors", rows)


@click.command(context_settings={"show_default": True}, help=__doc__)
@click.argument("parts", nargs=-1, required=True, type=click.Choice(["search", "refresh", "agreement", "scale"]))
@click.option("--elasticsearch", "url", required=True, help="A server's URL. The indices made there are deleted.")
@click.option("--aliases", default=150_000, help="For search, which times a load too, and refresh, which adds to it.")
@click.option("--large", default=1_500_000, help="Aliases for scale.")
@click.option("--mentions", "count", default=10_000, help="Distinct mentions; half of them warm up.")
@click.option("--links", type=FILE, help="A links TSV, for agreement.")
@click.option("--annotations", type=FILE, multiple=True, help="Links to load for agreement. They are the mentions too.")
def main(
    parts: Sequence[str],
    url: str,
    aliases: int,
    large: int,
    count: int,
    links: Path | None,
    annotations: Sequence[Path],
) -> None:
    if "agreement" in parts and not links:
        raise click.UsageError("agreement needs --links.")
    real = [row.text for path in annotations for row in read_annotations(path)]
    mentions = list({normalise(text): text for text in [*real, *made_up_names(count, seed=1)]}.values())[:count]
    random.Random(0).shuffle(mentions)
    os.environ["DOLENCIA_ES_PREFIX"] = prefix = f"benchmark{secrets.token_hex(4)}"
    cluster = Cluster(Settings.read(url))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        try:
            if {"search", "refresh"} & set(parts):
                at_size(folder, url, aliases, mentions, "refresh" in parts)
            if links and "agreement" in parts:
                agreement(folder, url, links, annotations)
            if "scale" in parts:
                at_scale(folder, url, large, mentions[: count // 5], cluster)
        finally:
            if indices := list(cluster.read(lambda client: client.indices.get_alias(index=f"{prefix}-*"))):
                cluster.write(lambda client: client.indices.delete(index=indices))


if __name__ == "__main__":
    main()
