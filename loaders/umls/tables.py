"""Finds and streams the Metathesaurus's RRF tables."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import product, repeat
from pathlib import Path
from string import ascii_lowercase

from dolencia_core.errors import InputError
from loaders.archives import Member, find_members, is_bare, read_lines

CUI, LAT, TS, STT, ISPREF, SAB, TTY, CODE, STR, SUPPRESS = 0, 1, 2, 4, 6, 11, 12, 13, 14, 16
"""Columns of MRCONSO."""

_WIDTHS = {"MRCONSO": 18, "MRSTY": 6}


class Metathesaurus:
    """A META folder, MRCONSO alone, or the full release with its ``.nlm`` zips and split tables; zipped or not."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        members = find_members(path, stack, nested=r"(?<!otherks)\.nlm$|(umls|mrconso).*\.zip$")
        self._parts = {table: _parts(path, members, table) for table in _WIDTHS}
        if is_bare(path) and not self._parts["MRCONSO"]:
            self._parts = {"MRCONSO": members, "MRSTY": []}
        if not self._parts["MRCONSO"]:
            raise InputError(f"{path} holds no MRCONSO.RRF. Name a UMLS release's zip, or its META folder.")
        self.label = self._label("MRCONSO")
        versions = re.findall(r"(?<!\d)20\d\dA[A-D](?![A-Z])", self.label.upper())
        self.version: str | None = versions[-1] if versions else None

    def lines(self, table: str) -> Iterator[list[str]]:
        """Blocks of lines, each checked for its number of columns. A table that is not there has none."""
        width = _WIDTHS[table]
        for first, lines in read_lines(self._parts[table]):
            if set(map(str.count, lines, repeat("|"))) != {width}:
                for number, line in enumerate(lines, first):
                    if line and (found := line.count("|")) != width:
                        raise InputError(
                            f"{self._label(table)}, line {number}: {found} columns where {table} has {width}, each "
                            "closed by |. The file is truncated or was edited: download it again."
                        )
                lines = list(filter(None, lines))
            yield lines

    def _label(self, table: str) -> str:
        first, *others = self._parts[table]
        return f"{first.label} to {others[-1].name}" if others else first.label


def _parts(path: Path, members: Sequence[Member], table: str) -> list[Member]:
    pattern = re.compile(rf"{table}\.RRF(?:\.([a-z]{{2}}))??(?:\.gz)?", re.I)
    found = [((match[1] or "").lower(), member) for member in members if (match := pattern.fullmatch(member.name))]
    found.sort(key=lambda part: part[0])
    suffixes = [suffix for suffix, _ in found]
    if len(set(suffixes)) < len(suffixes) or ("" in suffixes and len(suffixes) > 1):
        raise InputError(f"{path} holds {table} more than once, as in {found[0][1].label}. Name one release.")
    for suffix, letters in zip(suffixes, product(ascii_lowercase, repeat=2), strict=False):
        if suffix not in ("", expected := "".join(letters)):
            raise InputError(f"{path} lacks the part {table}.RRF.{expected}.gz. Name the whole release.")
    if found and suffixes[0] and is_bare(path):
        raise InputError(f"{path} is only one part of {table}. Name the folder that holds them all.")
    return [member for _, member in found]
