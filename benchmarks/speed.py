"""Reports a second and peak memory of `dolencia annotate`, beside the paper's two base-size transformers in torch.

Run it where torch is not installed, as users have it, and name an interpreter that has torch with --python.
"""

import json
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import click

from benchmarks.timing import ROOT, characters, cold_note, dolencia, measure, print_table, read_reports, write_reports
from dolencia.commands import options
from dolencia_core.cpus import usable_cpus


@click.command(context_settings={"show_default": True}, help=__doc__)
@click.option("--data", type=options.FOLDER, required=True, help="The public corpora.")
@click.option("--reports", "count", type=click.IntRange(1), default=1000, help="Unlabelled case reports to annotate.")
@click.option("--baseline-reports", type=click.IntRange(1), default=60, help="The first of them, for the baseline.")
@click.option("--python", type=options.FILE, default=sys.executable, show_default=False, help="One with torch.")
@click.option("--model", default="FacebookAI/xlm-roberta-base", help="The baseline's model: a hub id, or a full path.")
def main(data: Path, count: int, baseline_reports: int, python: Path, model: str) -> None:
    reports, python = read_reports(data, count), python.absolute()
    sample = reports[:baseline_reports]
    with tempfile.TemporaryDirectory() as name, chdir(ROOT):
        folder = Path(name)
        os.environ["XDG_DATA_HOME"] = name
        start_up = cold_note()
        ours = dolencia("annotate", write_reports(reports, folder / "reports"), "-o", out := folder / "out.jsonl")

        found = {document["id"]: document["mentions"] for document in map(json.loads, out.read_bytes().splitlines())}
        mentions = [mention["text"] for report in sample for mention in found[report.id]]
        given, stages = folder / "given.json", folder / "stages.json"
        given.write_text(json.dumps({"texts": [report.text for report in sample], "mentions": mentions}))
        theirs = measure([python, "-E", "-m", "benchmarks.baseline", model, usable_cpus(), given, stages])
        seconds = json.loads(stages.read_text())

    baseline = sum(seconds.values()) * characters(reports) / characters(sample)
    click.echo(
        f"{count:,} reports, {characters(reports):,} characters, {sum(map(len, found.values())):,} mentions,"
        f" {usable_cpus()} CPUs. The command's start-up, with one short note, takes {start_up:.2f} s.\n"
        f"The baseline tagged the first {len(sample)} in {seconds['tagging']:.1f} s and encoded their mentions in"
        f" {seconds['encoding']:.1f} s; its time is scaled by characters.\n"
    )
    rows = [
        (f"{model} twice, torch fp32, less loading", baseline, theirs.peak),
        ("`dolencia annotate`, start-up included", ours.seconds, ours.peak),
    ]
    if ours.seconds > 1.5 * start_up:  # Otherwise the start-up's variation would be all that is left.
        rows.append(("the same, less start-up", ours.seconds - start_up, ours.peak))
    print_table(
        ["system", "seconds", "reports a second", "against the baseline", "peak memory, MB"],
        ([row, f"{s:.1f}", f"{count / s:.2f}", f"{baseline / s:.1f}x", f"{peak / 1e6:,.0f}"] for row, s, peak in rows),
    )


if __name__ == "__main__":
    main()
