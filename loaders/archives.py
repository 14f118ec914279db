"""Finds and streams files as they are downloaded: bare, gzipped, in a folder, in a zip, or in a zip within one."""

import gzip
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO, cast

from tqdm import tqdm

from dolencia_core import limits
from dolencia_core.errors import InputError

DAMAGE = (EOFError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error)

_ZIPS = (".zip", ".nlm")
_DEEPEST = 2
_BLOCK = 2**18


@dataclass(frozen=True)
class Member:
    """A file, wherever it lies. ``label`` is its whole path, through any archives, for messages."""

    label: str
    name: str
    size: int
    open_raw: Callable[[], IO[bytes]]

    @contextmanager
    def open(self) -> Iterator[BufferedIOBase]:
        """Its content, gunzipped if need be. A bar shows how much has been read."""
        try:
            raw = self.open_raw()
        except RuntimeError:  # What zipfile raises for a password, or for a compression that it lacks.
            raise InputError(f"{self.label} is encrypted, or compressed in an unusual way. Unpack it first.") from None
        with raw, tqdm.wrapattr(raw, "read", self.size, desc=self.name, disable=None, delay=1, leave=False) as counted:
            file = cast(BufferedIOBase, counted)
            yield gzip.GzipFile(fileobj=file) if self.name.lower().endswith(".gz") else file


def find_members(path: Path, stack: ExitStack, nested: str = r"\.zip$") -> list[Member]:
    """The files at ``path``, readable until ``stack`` closes. Inner zips whose names match ``nested`` are entered."""

    def walk(member: Member, depth: int) -> Iterator[Member]:
        if not member.name.lower().endswith(_ZIPS):
            yield member
        elif depth <= _DEEPEST and (member.label == str(path) or re.search(nested, member.name, re.I)):
            for inner in _unzip(member, stack, copied=depth > 0):
                yield from walk(inner, depth + 1)

    files = sorted(file for file in path.rglob("[!.]*") if file.is_file()) if path.is_dir() else [path]
    members = (Member(str(file), file.name, file.stat().st_size, partial(_open, file)) for file in files)
    return [found for member in members for found in walk(member, 0)]


def is_bare(path: Path) -> bool:
    """Whether ``path`` is one file, and not a folder or a zip to look into."""
    return not path.is_dir() and path.suffix.lower() not in _ZIPS


def read_lines(parts: Sequence[Member]) -> Iterator[tuple[int, list[str]]]:
    """Blocks of UTF-8 lines without their ends, each with its first line's number. ``parts`` are joined as bytes."""
    number, pending = 1, bytearray()
    for part in parts:
        try:
            with part.open() as file:
                for block in iter(partial(file.read, _BLOCK), b""):
                    whole, newline, rest = block.rpartition(b"\n")
                    if newline:
                        lines = _decode(pending + whole, part, number)
                        yield number, lines
                        number += len(lines)
                        pending.clear()
                    pending += rest
                    if len(pending) > limits.ROW_CHARACTERS:
                        raise InputError(f"{part.label}, line {number}: the line never ends. Check the file.")
        except DAMAGE:
            raise damaged(part.label, number) from None
    if pending:
        yield number, _decode(pending, parts[-1], number)


def damaged(label: str, line: int | None = None) -> InputError:
    where = f"{label}, at or after line {line}" if line else label
    return InputError(f"{where}: the archive is truncated or damaged. Download it again.")


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _decode(data: bytearray, part: Member, number: int) -> list[str]:
    try:
        text = data.decode("utf-8-sig" if number == 1 else "utf-8")
    except UnicodeDecodeError as error:
        line = number + data.count(b"\n", 0, error.start)
        raise InputError(f"{part.label}, line {line}: this is not UTF-8. Use the file as it was published.") from None
    return text.replace("\r\n", "\n").removesuffix("\r").split("\n")


def _unzip(member: Member, stack: ExitStack, copied: bool) -> list[Member]:
    """A zip within a zip is ``copied`` to a temporary file, since each seek in it would unpack it anew."""
    try:
        file = stack.enter_context(tempfile.TemporaryFile() if copied else member.open_raw())  # noqa: SIM115
        if copied:
            with member.open() as packed:
                shutil.copyfileobj(packed, file)
        archive = stack.enter_context(zipfile.ZipFile(file))
    except DAMAGE:
        raise damaged(member.label) from None
    entries = sorted(archive.infolist(), key=lambda entry: entry.filename)
    return [
        Member(f"{member.label}/{entry.filename}", name, entry.file_size, partial(archive.open, entry))
        for entry in entries
        if not (name := PurePosixPath(entry.filename.replace("\\", "/")).name).startswith(".") and not entry.is_dir()
    ]
