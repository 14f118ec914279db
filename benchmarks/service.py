"""The service beside the command: throughput, a lone note's time, and memory over distinct notes."""

import json
import random
import string
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import click

from benchmarks.running import Service
from benchmarks.timing import dolencia, fastest, timed
from dolencia_core.cpus import usable_cpus

_NOTE_CHARACTERS = 2_500
_BATCH = 100


@contextmanager
def fresh_service(folder: Path) -> Iterator[Service]:
    """Each measurement has its own, so that none finds its mentions in a cache."""
    service = Service(folder / "log")
    try:
        yield service
    finally:
        service.stop()


def send(service: Service, texts: Sequence[str], batch: int, clients: int) -> float:
    """The seconds in all. Each client keeps one connection."""
    groups = (texts[start : start + batch] for start in range(0, len(texts), batch))
    bodies = iter([json.dumps({"documents": [{"text": text} for text in group]}).encode() for group in groups])

    def client(_: int) -> None:
        with closing(service.connect()) as connection:
            for body in bodies:
                connection.request("POST", "/v1/annotate", body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                if b'"error":' in response.read() or response.status != 200:
                    raise click.ClickException(f"A request failed, with status {response.status}.")

    with ThreadPoolExecutor(clients) as pool:
        return timed(lambda: list(pool.map(client, range(clients))))


def command_seconds(texts: Sequence[str], folder: Path) -> float:
    notes = folder / "notes.jsonl"
    notes.write_text("".join(json.dumps({"id": str(n), "text": text}) + "\n" for n, text in enumerate(texts)))
    return dolencia("annotate", notes, "--format", "jsonl").seconds


def service_seconds(texts: Sequence[str], folder: Path, batch: int, clients: int) -> float:
    with fresh_service(folder) as service:
        return send(service, texts, batch, clients)


def throughput(reports: Sequence[str], folder: Path) -> None:
    ways = {
        f"1 client, batches of {_BATCH}": (_BATCH, 1),
        "4 clients, a report a request": (1, 4),
        "16 clients, a report a request": (1, 16),
    }
    start_up, whole, *served = fastest(
        partial(command_seconds, ["Asma."], folder),
        partial(command_seconds, reports, folder),
        *(partial(service_seconds, reports, folder, *way) for way in ways.values()),
    )
    command = whole - start_up
    print(f"| {len(reports)} reports | reports a second | against the command |\n|---|--:|--:|")
    print(f"| the command, less its {start_up:.1f} s start | {len(reports) / command:.1f} | 100% |")
    for name, seconds in zip(ways, served, strict=True):
        print(f"| the service, {name} | {len(reports) / seconds:.1f} | {command / seconds:.0%} |")


def latency(reports: Sequence[str], folder: Path) -> None:
    notes = [report[:_NOTE_CHARACTERS] for report in reports if len(report) >= _NOTE_CHARACTERS][:_BATCH]
    batched, alone = fastest(*(partial(service_seconds, notes, folder, batch, 1) for batch in (len(notes), 1)))
    print(f"\n| {len(notes)} notes of {_NOTE_CHARACTERS:,} characters | ms a note | against a batch |\n|---|--:|--:|")
    for name, seconds in [("in a batch", batched), ("alone", alone)]:
        print(f"| {name} | {1000 * seconds / len(notes):.1f} | {seconds / batched:.2f}x |")


def memory(count: int, folder: Path) -> None:
    """Every note brings new words and a new mention, which is what a vocabulary or a cache would keep."""
    chance = random.Random(0)

    def note() -> str:
        a, b, c = ("".join(chance.choices(string.ascii_lowercase, k=8)) for _ in range(3))
        return f"Acude desde {a.title()} con síndrome de {b.title()}. Toma {c} {chance.randrange(10**6)} mg."

    step = max(1, count // 5)
    print("\n| distinct notes | workers' resident memory, MB |\n|--:|--:|")
    with fresh_service(folder) as service:
        for done in range(0, count + 1, step):
            if done:
                send(service, [note() for _ in range(step)], 1, 4)
            print(f"| {done:,} | {sum(worker.memory_info().rss for worker in service.workers()) / 1e6:.0f} |")


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True, help="The public corpora.")
@click.option("--reports", default=300, help="How many DisTEMIST training reports to time.")
@click.option("--notes", default=10_000, help="How many distinct notes to watch memory over.")
def main(data: Path, reports: int, notes: int) -> None:
    paths = sorted((data / "distemist/train/text_files").glob("*.txt"))[:reports]
    texts = [path.read_text(encoding="utf-8") for path in paths]
    if not any(len(text) >= _NOTE_CHARACTERS for text in texts):
        raise click.UsageError("No report is long enough. Check --data, or ask for more --reports.")
    print(f"{usable_cpus()} CPUs, shared with the clients.\n")
    with tempfile.TemporaryDirectory() as folder:
        throughput(texts, Path(folder))
        latency(texts, Path(folder))
        memory(notes, Path(folder))


if __name__ == "__main__":
    main()
