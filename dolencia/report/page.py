"""One HTML page that needs no other file and makes no request."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from dolencia.report.analysis import Analysis, analyse
from dolencia.report.comparison import Comparison
from dolencia_core.errors import DolenciaError, InputError
from dolencia_core.scoring import MEASURES, calibration_error
from linker.release import Release
from linker.stores import active_name, open_store
from loaders.corpus import document_key, read_corpus


def write_report(
    folder: Path, comparison: Comparison, gold: Path, predictions: Path, texts: Sequence[Path], store: str | None
) -> tuple[Path, str | None]:
    """The page's path, and why it lacks the analysis of linking, if it does."""
    with_texts = texts or any(gold.glob("*.txt"))
    notes = {document_key(note.id): note.text for note in read_corpus([gold], texts)} if with_texts else {}
    release = analysis = missing = None
    try:
        release, analysis = _analysed(comparison, notes, store)
    except DolenciaError as error:
        missing = str(error)

    environment = Environment(
        loader=PackageLoader("dolencia.report", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["figure"] = "{:.3f}".format
    page = environment.get_template("page.html").render(
        gold=gold.name,
        predictions=predictions.name,
        comparison=comparison,
        mistakes=comparison.mistakes(),
        notes=notes,
        release=release,
        analysis=analysis,
        missing=missing,
        measures=MEASURES,
        calibration_error=calibration_error,
    )
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "index.html"
    path.write_text(page, encoding="utf-8", errors="replace")
    return path, missing


def _analysed(comparison: Comparison, notes: Mapping[str, str], store: str | None) -> tuple[Release, Analysis]:
    gold = [
        replace(row, text=notes[name][row.start : row.end]) if name in notes else row
        for name, sides in comparison.links.items()
        for row in sides.gold
    ]
    if not gold:
        raise InputError("The gold has no codes to compare with. Give a file with a code column.")
    if not any(row.text for row in gold):
        raise InputError("The gold has no span column to link. Give the notes with --texts.")
    opened = open_store(store)
    release = opened.open(active_name(opened))
    return release, analyse(release, gold, notes)
