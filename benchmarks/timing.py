"""What the speed benchmarks share: their reports, a timed command, and a Markdown table."""

import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import psutil

from dolencia_core.records import Document

ROOT = Path(__file__).parents[1]
SHORT_NOTE = "Varón de 58 años con diabetes mellitus tipo 2 e insuficiencia cardíaca."
_ROUNDS = 3
_SAMPLE_SECONDS = 0.25
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Run(NamedTuple):
    """``peak`` is resident bytes, summed over the processes: pages that they share count once for each."""

    seconds: float
    peak: int


def read_reports(data: Path, count: int) -> list[Document]:
    """The first of the unlabelled case reports, by name."""
    with tarfile.open(data / "unlabelled/codiesp_background.tar.xz") as archive:
        texts = {Path(m.name).stem: file.read().decode() for m in archive if (file := archive.extractfile(m))}
    if count > len(texts):
        raise click.UsageError(f"There are only {len(texts):,} reports.")
    return [Document(name, texts[name]) for name in sorted(texts)[:count]]


def write_reports(reports: Iterable[Document], folder: Path) -> Path:
    folder.mkdir()
    for report in reports:
        (folder / f"{report.id}.txt").write_bytes(report.text.encode())
    return folder


def characters(reports: Iterable[Document]) -> int:
    return sum(len(report.text) for report in reports)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fastest(*timers: Callable[[], float]) -> list[float]:
    """Each timer's least seconds in a few rounds. They take turns, since a shared machine's speed drifts."""
    rounds = [[timer() for timer in timers] for _ in range(_ROUNDS)]
    return [min(seconds) for seconds in zip(*rounds, strict=True)]


def measure(command: Sequence[object], cpus: Collection[int] | None = None) -> Run:
    """Run a command to its end, on ``cpus`` alone if they are given."""
    with tempfile.TemporaryFile() as log, ThreadPoolExecutor(1) as pool:
        pin = (lambda: os.sched_setaffinity(0, cpus)) if cpus else None
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=log, preexec_fn=pin)
        ending = pool.submit(lambda: (os.wait4(process.pid, 0), time.perf_counter()))
        while wait([ending], _SAMPLE_SECONDS).not_done:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(one.memory_info().rss for one in [parent, *parent.children(recursive=True)]))
        (_, status, usage), end = ending.result()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise click.ClickException(f"{' '.join(map(str, command))[:300]} failed:\n{log.read().decode()[-2000:]}")
    return Run(end - start, max(peak, usage.ru_maxrss * _MAXRSS_UNIT))


def dolencia(*arguments: object, cpus: Collection[int] | None = None) -> Run:
    return measure([sys.executable, "-m", "dolencia", *arguments], cpus)


def cold_note(cpus: Collection[int] | None = None) -> float:
    """The median seconds of one short note in a new process, which is the command's start-up."""
    return sorted(dolencia("annotate", "--text", SHORT_NOTE, cpus=cpus).seconds for _ in range(3))[1]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row is printed as soon as it is measured."""
    click.echo(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        click.echo(f"| {' | '.join(row)} |")
    click.echo()
