"""The inputs of ``benchmarks.interfaces``. The store under test is the one in the environment."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from benchmarks.timing import SHORT_NOTE, cold_note, timed, write_reports
from dolencia import AnnotatedDocument, Annotator, Document


def fresh_annotator(threads: int | None = None) -> Annotator:
    """Each measurement has its own, so that none finds its mentions in a cache."""
    annotator = Annotator.load(threads=threads)
    annotator.annotate(SHORT_NOTE)
    return annotator


def in_library(call: Callable[[Annotator], object], threads: int | None = None) -> float:
    return timed(partial(call, fresh_annotator(threads)))


@dataclass(frozen=True)
class Workload:
    data: Path
    reports: list[Document]
    folder: Path

    @cached_property
    def results(self) -> list[AnnotatedDocument]:
        return [done for done in fresh_annotator().annotate_many(self.reports) if isinstance(done, AnnotatedDocument)]

    @cached_property
    def terms(self) -> list[str]:
        """The reports' distinct mentions."""
        return list(dict.fromkeys(mention.text for result in self.results for mention in result.mentions))

    @cached_property
    def start_up(self) -> float:
        return cold_note()

    def new_path(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder)) / name

    def files(self, count: int | None = None) -> Path:
        """A folder with the first reports."""
        return write_reports(self.reports[:count], self.new_path("reports"))
