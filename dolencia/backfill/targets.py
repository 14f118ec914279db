"""Where a run may write, and how a finished file takes its place."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from dolencia_core.errors import InputError
from dolencia_core.formats import FORMATS, Format
from loaders.notes import FOLDER_SUFFIXES

JOURNAL = "journal.sqlite"


@dataclass(frozen=True)
class Target:
    """``out`` is a file, a folder for brat, or None for standard output."""

    format: Format
    out: Path | None = None
    uncoded: Path | None = None
    resume: bool = False

    @property
    def partial(self) -> Path | None:
        """The folder in which the output grows until it is whole. A pipe or a device is written directly."""
        if self.out is None or is_stream(self.out):
            return None
        out = self.out.resolve()
        return out / ".partial" if self.format == "brat" else out.with_name(f"{out.name}.partial")

    @property
    def resumable(self) -> bool:
        return self.partial is not None and self.format != "html"

    def check(self, inputs: Sequence[Path]) -> None:
        """Refuse, before any work, what cannot be written and what would replace an input."""
        brat = self.format == "brat"
        if brat and (self.out is None or (self.out.exists() and not self.out.is_dir())):
            raise InputError("brat output is a folder of files. Name one with -o.")
        if self.resume and not self.resumable:
            raise InputError("--resume needs an output file or folder from -o, in any format but html.")
        if self.out and self.uncoded and self.out.resolve() == self.uncoded.resolve():
            raise InputError("-o and --uncoded name the same file. Give each its own.")
        if (partial := self.partial) and partial.exists() and not _is_ours(partial):
            raise InputError(f"{partial} is in the way of the unfinished output. Move it, or name another output.")
        sources = [source.resolve() for source in inputs if os.access(source, os.F_OK)]
        for path, is_folder in ((self.out, brat), (self.uncoded, False)):
            if path is None or is_stream(path):
                continue
            if path.is_dir() and not is_folder:
                raise InputError(f"{path} is a folder. Name a file: only brat output is a folder.")
            if path.exists() and not os.access(path, os.W_OK):
                raise InputError(f"{path} is read-only. Name another output.")
            if any(_endangers(path.resolve(), is_folder, source) for source in sources):
                raise InputError(f"Writing {path} would overwrite an input, or add to it. Name another output.")


def format_of(out: Path | None) -> Format:
    """The format that an output's suffix names, or else the table."""
    suffix = out.suffix.lower().replace("ndjson", "jsonl") if out else ""
    return next((format for format in FORMATS if suffix == f".{format}"), "table")


def is_stream(path: Path) -> bool:
    """A pipe, a device, or a name such as /dev/stdout: nothing may be moved over it."""
    return path.exists() and not path.is_dir() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd"))


def move_into_place(finished: Path, path: Path, *, keep_earlier: bool = False) -> Path | None:
    """Replace a file in one step, with its permissions. Return where the earlier one was kept, if it was."""
    path, kept = path.resolve(), None
    if path.exists():
        shutil.copymode(path, finished)
        if keep_earlier and not filecmp.cmp(finished, path, shallow=False):
            names = (path.with_name(f"{path.name}.earlier-{number}") for number in count(1))
            kept = path.rename(next(name for name in names if not name.exists()))
    finished.replace(path)
    return kept


def _is_ours(partial: Path) -> bool:
    return partial.is_dir() and ((partial / JOURNAL).exists() or not any(partial.iterdir()))


def _endangers(path: Path, is_folder: bool, source: Path) -> bool:
    if path.exists() and (
        path.samefile(source) or (path.samefile(source.parent) and source.suffix in (".txt", ".ann"))
    ):
        return True
    is_read = is_folder or path.suffix.lower() in (*FOLDER_SUFFIXES, ".ann")
    return source.is_dir() and path.is_relative_to(source) and is_read
