"""Times each feature through the library, the command and HTTP, on the starter terminology, in each store.

With no PARTS it runs them all. For a server: tests/elasticsearch/start 9200
"""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from benchmarks import features, growth
from benchmarks.timing import ROOT, dolencia, read_reports
from benchmarks.workload import Workload
from dolencia.commands import options
from dolencia_core.cpus import usable_cpus
from linker.stores.elastic.cluster import Cluster
from linker.stores.elastic.settings import Settings

Part = Callable[[Workload], None]

_PARTS: Sequence[Part] = (
    growth.start,
    features.annotate,
    features.formats,
    features.link,
    features.linking,
    features.search,
    features.evaluate,
    growth.scaling,
    growth.workers,
    features.tune,
)
_ALIKE_IN_ANY_STORE = (features.formats, features.evaluate)
_LOADER_SIZES = ("rf2-concepts", "gazetteer-rows", "valueset-concepts", "diff-concepts")
_NAMES = [*(part.__name__ for part in _PARTS), "loads"]


@contextmanager
def _own_indices(url: str) -> Iterator[None]:
    os.environ["DOLENCIA_ES_PREFIX"] = prefix = f"benchmark{secrets.token_hex(4)}"
    cluster = Cluster(Settings.read(url))
    try:
        yield
    finally:
        if indices := list(cluster.read(lambda client: client.indices.get_alias(index=f"{prefix}-*"))):
            cluster.write(lambda client: client.indices.delete(index=indices))


def _in_store(title: str, location: str, parts: Sequence[Part], work: Workload) -> None:
    if parts:
        os.environ["DOLENCIA_STORE"] = location
        click.echo(f"## {title}\n\nThe starter was loaded in {dolencia('load', '--starter').seconds:.1f} s.\n")
    for part in parts:
        part(work)


def _benchmark(name: str, *arguments: object) -> None:
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)], cwd=ROOT).returncode:
        raise click.ClickException(f"benchmarks.{name} failed.")


@click.command(context_settings={"show_default": True}, help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(_NAMES))
@click.option("--data", type=options.FOLDER, required=True, help="The public corpora.")
@click.option("--reports", "count", type=click.IntRange(10), default=300, help="Case reports in a large input.")
@click.option("--size", type=click.IntRange(1000), default=10_000, help="Entries in the terminologies of loads.")
@click.option(
    "--elasticsearch", "url", metavar="URL", help="Also time this server. The indices made there are deleted."
)
def main(parts: Sequence[str], data: Path, count: int, size: int, url: str | None) -> None:
    names, reports, start = parts or _NAMES, read_reports(data, count), time.perf_counter()
    chosen = [part for part in _PARTS if part.__name__ in names]
    click.echo(f"{usable_cpus()} CPUs, shared with the clients and any server on this machine.\n")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_DATA_HOME"] = name
        os.environ.pop("DOLENCIA_API_KEY", None)
        _in_store("The embedded store", str(folder / "store"), chosen, Workload(data, reports, folder))
        if url:
            with _own_indices(url):
                chosen = [part for part in chosen if part not in _ALIKE_IN_ANY_STORE]
                _in_store("Elasticsearch", url, chosen, Workload(data, reports, folder))
        os.environ.pop("DOLENCIA_STORE", None)
        if "loads" in names:
            click.echo("## Loads\n")
            sizes = [f"--{name}={size}" for name in _LOADER_SIZES]
            _benchmark("loaders", f"--umls-rows={10 * size}", *sizes)
            click.echo()
            if url:
                _benchmark("stores", "refresh", "--elasticsearch", url, "--aliases", size, "--mentions", size // 5)
    click.echo(f"It took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
