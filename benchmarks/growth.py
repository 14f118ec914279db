"""How soon the command answers, and how its time changes with the input and with the cores."""

import os
import re
import statistics
from collections.abc import Sequence
from functools import partial

import click

from benchmarks.timing import characters, cold_note, dolencia, fastest, print_table
from benchmarks.workload import Workload, in_library
from dolencia import Document
from dolencia_core import limits


def start(work: Workload) -> None:
    helping = statistics.median(dolencia("--help").seconds for _ in range(5))
    rows = [["`--help`", f"{helping:.2f}"], ["one short note", f"{work.start_up:.2f}"]]
    print_table(["from a new process", "median seconds"], rows)


def scaling(work: Workload) -> None:
    """In the library, since a start-up would flatter the ratio."""
    words = " ".join(re.findall(r"\w+", " ".join(report.text for report in work.reports)))
    note = words[: min(limits.NOTE_CHARACTERS, 1000 * len(work.reports))]

    def seconds(notes: Sequence[Document]) -> float:
        return in_library(lambda annotator: list(annotator.annotate_many(notes)))

    def row(name: str, small: Sequence[Document], large: Sequence[Document]) -> list[str]:
        less, more = fastest(partial(seconds, small), partial(seconds, large))
        return [
            name,
            f"{less:.2f}",
            f"{more:.2f}",
            f"{characters(large) / characters(small):.1f}x",
            f"{more / less:.1f}x",
        ]

    tenth = Document("tenth", note[: len(note) // 10])
    rows = [
        row(f"{len(work.reports):,} reports", work.reports[::10], work.reports),
        row(f"one note of {len(note):,} characters, no punctuation", [tenth], [Document("whole", note)]),
    ]
    print_table(["input", "a tenth, s", "all, s", "characters", "time"], rows)


def workers(work: Workload) -> None:
    cpus = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    if len(cpus) < 2:
        click.echo("Workers were not measured: that needs Linux and two CPUs.\n")
        return
    folder, count = work.files(), len(work.reports)

    def run(n: int) -> float:
        return dolencia("annotate", folder, "--format", "jsonl", "--workers", n, cpus=cpus[:n]).seconds

    runs = fastest(partial(run, 1), partial(run, 2))
    steady = [seconds - cold_note(cpus[:n]) for n, seconds in enumerate(runs, 1)]
    print_table(
        [f"{count:,} reports, a second", "one worker on one core", "two workers on two", "gain"],
        (
            [name, f"{count / one:.1f}", f"{count / two:.1f}", f"{one / two:.2f}x"]
            for name, (one, two) in [("start-up included", runs), ("less start-up", steady)]
            if min(one, two) > runs[1] / 3  # Otherwise the start-up's variation is all that is left.
        ),
    )
