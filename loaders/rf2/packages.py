"""Reads the files of several RF2 packages as one snapshot."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from sys import intern
from typing import NamedTuple, Self

from dolencia_core.errors import InputError
from loaders.archives import Member, find_members, read_lines

CONCEPTS = "sct2_Concept_"
DESCRIPTIONS = "sct2_Description_"
RELATIONSHIPS = "sct2_Relationship_"
LANGUAGES = r"der2_c+Refset_.*Language"
ASSOCIATIONS = r"der2_cRefset_.*Association"
MAPS = r"der2_\w*Refset_.*ExtendedMap"
DEPENDENCIES = r"der2_ssRefset_.*ModuleDependency"
REFSETS = r"der2_\w*Refset_"

_FILE = re.compile(r"x?(sct|der)2_.*\.txt(\.gz)?")
_COMMON = ("id", "effectiveTime", "active", "moduleId")
_UNPUBLISHED = "99999999"


class Row(NamedTuple):
    """A component's latest state. ``released`` is the date of its file, and ``values`` are the columns asked for."""

    time: str
    active: bool
    module: str
    released: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Packages:
    files: list[Member]

    @classmethod
    def open(cls, paths: Sequence[Path], stack: ExitStack) -> Self:
        """A package's snapshot is read where it has one. Its Full files give the same result, more slowly."""
        files = []
        for path in paths:
            found = [member for member in find_members(path, stack) if _FILE.fullmatch(member.name)]
            if not found:
                raise InputError(f"{path} holds no RF2 files (sct2_*.txt). Name a SNOMED CT release's zip or folder.")
            files += [member for member in found if "Snapshot" in member.name] or found
        return cls(files)

    def latest(self, kind: str, columns: Sequence[str], **only: Container[str]) -> dict[str, Row]:
        """By id, the row with the latest effectiveTime. ``only`` selects on columns that never change for an id."""
        rows: dict[str, Row] = {}
        for file in self.files:
            if re.match(f"x?{kind}", file.name):
                date = re.search(r"_(\d{8})", file.name)
                for cells in _cells(file, [*_COMMON, *columns], only):
                    time = cells[1] or _UNPUBLISHED
                    if cells[0] not in rows or rows[cells[0]].time <= time:
                        released, values = date[1] if date else cells[1], tuple(map(intern, cells[4:]))
                        rows[cells[0]] = Row(intern(time), cells[2] == "1", intern(cells[3]), released, values)
        return rows

    def active(self, kind: str, columns: Sequence[str], **only: Container[str]) -> dict[str, Row]:
        return {id: row for id, row in self.latest(kind, columns, **only).items() if row.active}


def _cells(file: Member, columns: Sequence[str], only: dict[str, Container[str]]) -> Iterator[tuple[str, ...]]:
    header: list[str] = []
    for first, lines in read_lines([file]):
        if not header:
            header, lines[0] = lines[0].split("\t"), ""
            if missing := [column for column in (*columns, *only) if column not in header]:
                raise InputError(f"{file.label}, line 1: the header lacks {missing[0]}. Use the file as published.")
            pick = itemgetter(*map(header.index, columns))
        rows = [line.split("\t") for line in lines if line]
        if set(map(len, rows)) - {len(header)}:
            number, width = next(
                (n, line.count("\t") + 1) for n, line in enumerate(lines, first) if line and _misfits(line, header)
            )
            raise InputError(
                f"{file.label}, line {number}: {width} columns where the header has {len(header)}. "
                "The file is truncated or was edited: download it again."
            )
        for column, allowed in only.items():
            index = header.index(column)
            rows = [row for row in rows if row[index] in allowed]
        yield from map(pick, rows)
    if not header:
        raise InputError(f"{file.label}, line 1: the file is empty, with not even a header. Download it again.")


def _misfits(line: str, header: list[str]) -> bool:
    return line.count("\t") + 1 != len(header)
