"""``dolencia annotate``."""

import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dolencia.commands import options
from dolencia_core.formats import FORMATS, Format

if TYPE_CHECKING:
    from dolencia.backfill.journal import Progress

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("paths", nargs=-1, type=_PATH, metavar="[PATH]...")
@click.option("--text", help="A note, in place of a PATH.")
@click.option("--input", "kind", type=click.Choice(["text", "jsonl", "csv"]), help="By default, as each file looks.")
@click.option("--id-column", metavar="NAME", default="id", help="In tables and JSON Lines.")
@click.option("--text-column", metavar="NAME", default="text", help="In tables and JSON Lines.")
@click.option("--patient-column", metavar="NAME", help="Whose each note is, for fhir and csv output.")
@click.option("--patient", metavar="REFERENCE", help="Whose all the notes are, such as Patient/123.")
@click.option("--mentions", type=options.FILE_OR_FOLDER, help="Spans to link, in a DisTEMIST TSV or brat: no tagging.")
@click.option("--format", type=click.Choice(FORMATS), help="By default the suffix of -o, or else table.")
@click.option("-o", "--out", type=_PATH, help="A file, or a folder for brat. By default standard output.")
@click.option("--resume", is_flag=True, help="Go on from where the same command was interrupted.")
@click.option("--uncoded", type=_PATH, metavar="FILE", help="Also write the terms with no code, commonest first.")
@click.option("--workers", type=click.IntRange(1), help="Processes. By default one for each two CPUs.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress and no summary.")
@options.top_k
@options.min_confidence
@options.ranker
@options.ner
@options.spacy_pipeline
@options.store
def annotate(
    paths: tuple[Path, ...],
    text: str | None,
    kind: str | None,
    id_column: str,
    text_column: str,
    patient_column: str | None,
    patient: str | None,
    mentions: Path | None,
    format: Format | None,
    out: Path | None,
    resume: bool,
    uncoded: Path | None,
    workers: int | None,
    quiet: bool,
    top_k: int,
    min_confidence: float,
    **models: Any,
) -> None:
    """Find the diseases in notes, and code them.

    A PATH is a text file, a folder of them, a JSON Lines or CSV file with an id and a text, or - for standard input.
    A bad note is named and the run goes on; the exit status is then 1.
    """
    from dolencia.backfill.targets import Target, format_of
    from dolencia_core.formats.fhir import reference
    from dolencia_core.records import Document, Failure
    from loaders.mentions import GivenMentions
    from loaders.notes import STDIN, Layout, Note, checked_note, read_notes

    if bool(paths) == (text is not None) or paths.count(STDIN) > 1:
        raise click.UsageError("Give the notes in one way: as PATHs, as - for standard input, or with --text.")
    if patient and patient_column:
        raise click.UsageError("Give --patient or --patient-column, not both.")
    target = Target(format or format_of(out), None if out == STDIN else out, uncoded, resume)
    if patient is not None and target.format == "fhir":
        reference(patient)
    target.check([Path("/dev/stdin") if path == STDIN else path for path in (*paths, mentions) if path])
    notes: Iterable[Document | Failure] = read_notes(paths, Layout(id_column, text_column, patient_column, kind))
    if text is not None:
        notes = [checked_note(Note("text", text), "--text")]
    given = GivenMentions(mentions) if mentions else None

    from dolencia.backfill.progress import ProgressLine
    from dolencia.backfill.run import Run
    from dolencia.backfill.workers import Workers
    from linker.annotator import Annotator
    from linker.linking import Options

    load = partial(Annotator.load, **models)
    pool = Workers(load(), load, Options(top_k, min_confidence), workers)
    with ProgressLine(hidden=quiet or (target.out is None and sys.stdout.isatty())) as line:
        run = Run(pool, target, patient, f"spacy={models['spacy_pipeline']}", line.warn, line.update)
        done = run.process(map(given.attach, notes) if given else notes)
        if given and given.unused:
            line.warn(f"{mentions} names {len(given.unused):,} documents with no note, such as {min(given.unused)}.")
    if done.failures or (not quiet and (target.out or done.notes != 1)):
        click.echo(_summary(done, target.out), err=True)
    if done.failures:
        sys.exit(1)


def _summary(done: "Progress", out: Path | None) -> str:
    annotated = done.notes - done.failures
    counts = f"Notes: {annotated:,} annotated, {done.failures:,} failed."
    counts += f" Mentions: {done.mentions:,} found, {done.coded:,} coded."
    if not out:
        return counts
    return f"{counts} " + ("Nothing was written." if done.failures and not annotated else f"Wrote {out}.")
