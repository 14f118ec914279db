"""One run: notes in, output out, and a journal from which an interrupted run goes on."""

import math
import os
import shutil
import sqlite3
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from itertools import chain, islice, tee
from pathlib import Path
from typing import BinaryIO

from dolencia.backfill.journal import UNCODED_COLUMNS, Journal, Progress, chained
from dolencia.backfill.targets import JOURNAL, Target, is_stream, move_into_place
from dolencia.backfill.workers import Workers
from dolencia_core.errors import DolenciaError, InputError
from dolencia_core.formats import Result, TextFormat, brat, render
from dolencia_core.formats.delimited import spreadsheet_rows
from dolencia_core.formats.fhir import reference
from dolencia_core.records import AnnotatedDocument, Document, Failure
from loaders.notes import Note

_SECONDS_A_SAVE = 1.0


@dataclass(frozen=True)
class Run:
    """``patient`` is whose the notes are, unless a column says so. ``settings`` are any others that change results.

    ``warn`` hears of each bad or empty note, and ``advance`` of each note that is done.
    """

    workers: Workers
    target: Target
    patient: str | None = None
    settings: str = ""
    warn: Callable[[str], object] = field(default=lambda message: None)
    advance: Callable[[], object] = field(default=lambda: None)

    def process(self, notes: Iterable[Document | Failure]) -> Progress:
        """The output takes its name only when it is whole, and not if every note failed."""
        partial = self.target.partial
        if self.target.uncoded:
            self.target.uncoded.parent.mkdir(parents=True, exist_ok=True)
        if partial:
            partial.mkdir(mode=0o700, parents=True, exist_ok=True)
        journal = Journal(partial and partial / JOURNAL)
        progress, finished = None, False
        try:
            remaining = map(self._with_reference, notes) if self.target.format == "fhir" else iter(notes)
            progress = self._start(journal, remaining)
            if self.target.format == "brat":
                self._write_brat(remaining, journal, progress)
            else:
                self._write(self.target.format, remaining, journal, progress)
            if progress.failures < progress.notes or not progress.notes:
                self._publish(journal, progress)
            finished = True
        except sqlite3.OperationalError as error:
            raise DolenciaError(f"The run's progress cannot be saved: {error}. Check the free disk space.") from None
        finally:
            worth_keeping = not finished and journal.saved()
            journal.close()
            if partial and not worth_keeping:
                shutil.rmtree(partial)
            elif partial and progress:
                self.warn(f"The work so far is kept in {partial}. To go on, run the same command with --resume.")
        return progress

    def _start(self, journal: Journal, notes: Iterator[Document | Failure]) -> Progress:
        """Pass over the notes that are done, checking that they are the same ones."""
        annotator, target = self.workers.annotator, self.target
        settings = (annotator.provenance, annotator.ranker, self.workers.options, target.format, bool(target.uncoded))
        fresh = Progress(repr((settings, self.settings)))
        if not (saved := journal.saved()):
            return fresh
        again = f"To start again, delete {target.partial}."
        if not target.resume:
            raise InputError(f"An interrupted run left {saved.notes:,} notes done. Add --resume to go on. {again}")
        if saved.settings != fresh.settings:
            raise InputError(f"The interrupted run had another release, tagger, format or options. Use those. {again}")
        if not self._draft.exists() or self._draft.stat().st_size < saved.size:
            raise InputError(f"The interrupted run's output is missing or cut short. {again}")
        digest = ""
        for note in islice(notes, saved.notes):
            digest = chained(digest, note, self._patient(note))
            self.advance()
        if digest != saved.digest:
            raise InputError(f"The first {saved.notes:,} notes are not those of the interrupted run. {again}")
        self.warn(f"Resuming after {saved.notes:,} notes.")
        return saved

    def _write_brat(self, notes: Iterator[Document | Failure], journal: Journal, progress: Progress) -> None:
        if not progress.notes:
            shutil.rmtree(self._draft, ignore_errors=True)
        self._draft.mkdir(exist_ok=True)
        with closing(self._results(notes, journal, progress, None)) as results:
            for document, _ in results:
                if isinstance(document, AnnotatedDocument):
                    stem = brat.file_stem(document.id)
                    if not journal.claim(brat.stem_key(stem)):
                        stem = brat.spare_stem(document.id)
                        self.warn(f"{document.id}: some disks cannot tell this id from an earlier one. See {stem}.ann.")
                    (self._draft / f"{stem}.txt").write_bytes(document.text.encode())
                    (self._draft / f"{stem}.ann").write_bytes(brat.standoff(document).encode())

    def _write(
        self, format: TextFormat, notes: Iterator[Document | Failure], journal: Journal, progress: Progress
    ) -> None:
        drafting = self.target.partial is not None
        path = self._draft if drafting else self.target.out
        with (
            path.open("ab") if path else nullcontext(sys.stdout.buffer) as file,
            closing(self._results(notes, journal, progress, file)) as results,
        ):
            if drafting:
                file.truncate(progress.size)
            for piece in render(format, results, self.workers.annotator.provenance, continued=progress.notes > 0):
                file.write(piece.encode(errors="backslashreplace"))
                file.flush()
            if drafting:
                os.fsync(file.fileno())

    def _results(
        self, notes: Iterator[Document | Failure], journal: Journal, progress: Progress, file: BinaryIO | None
    ) -> Generator[Result, None, None]:
        """A result counts as done when the writer comes back for the next."""
        ahead, behind = tee(notes)
        resumable, saved_at = self.target.resumable, -math.inf
        with closing(self.workers.annotate(ahead)) as results:
            for result, note in zip(results, behind, strict=True):
                if isinstance(result, Failure):
                    self.warn(f"{result.id}: {result.error}" if result.id not in result.error else result.error)
                elif not result.text.strip():
                    self.warn(f"{result.id}: the note is empty.")
                yield Result(result, self._patient(note))
                progress.add(note, self._patient(note), result)
                if self.target.uncoded and isinstance(result, AnnotatedDocument):
                    journal.count_uncoded(result)
                if resumable and time.monotonic() - saved_at >= _SECONDS_A_SAVE:
                    if file:
                        os.fsync(file.fileno())
                        progress.size = os.fstat(file.fileno()).st_size
                    journal.save(progress)
                    saved_at = time.monotonic()
                self.advance()

    def _publish(self, journal: Journal, progress: Progress) -> None:
        out, uncoded = self.target.out, self.target.uncoded
        if uncoded:
            draft = uncoded if is_stream(uncoded) else uncoded.resolve().with_name(f".{uncoded.name}.{os.getpid()}")
            delimiter = "\t" if uncoded.suffix == ".tsv" else ","
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(
                    spreadsheet_rows([row], delimiter) for row in chain([UNCODED_COLUMNS], journal.uncoded())
                )
            if draft != uncoded:
                self._replace(draft, uncoded, progress)
        if out and self.target.format == "brat":
            with os.scandir(self._draft) as entries:
                for entry in entries:
                    Path(entry).replace(out / entry.name)
            if not (configuration := out / "annotation.conf").exists():
                configuration.write_text(brat.CONFIGURATION, encoding="utf-8")
        elif out and self.target.partial:
            self._replace(self._draft, out, progress)

    def _replace(self, draft: Path, path: Path, progress: Progress) -> None:
        if kept := move_into_place(draft, path, keep_earlier=progress.failures > 0 or not progress.notes):
            self.warn(f"This run's output may lack notes, so the earlier {path.name} is kept as {kept.name}.")

    @property
    def _draft(self) -> Path:
        assert self.target.partial
        return self.target.partial / "output"

    def _with_reference(self, note: Document | Failure) -> Document | Failure:
        """A patient whom FHIR cannot refer to fails their note, not the run."""
        try:
            if isinstance(note, Document) and (patient := self._patient(note)):
                reference(patient)
        except InputError as error:
            return Failure(note.id, str(error))
        return note

    def _patient(self, note: Document | Failure) -> str | None:
        return (note.patient if isinstance(note, Note) else None) or self.patient
