"""Reads text and tables as people save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path

from dolencia_core import limits
from dolencia_core.errors import InputError
from dolencia_core.text import fold
from loaders.decoding import UNREADABLE, decode, decode_lines

_DELIMITERS = "\t,;|"
_LINES_TO_HEADER = 100


def read_text(path: Path) -> str:
    """A file's text, with its line ends as they are."""
    return decode(path.read_bytes(), str(path))


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Stream each row's line number and trimmed cells. An optional column that the file lacks is empty."""
    with path.open("rb") as file:
        for number, row in parse_table(decode_lines(file, str(path)), str(path), required, optional):
            if isinstance(row, InputError):
                raise row
            yield number, {column: cell.strip() for column, cell in row.items()}


def parse_table(
    lines: Iterator[str], name: str, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str] | InputError]]:
    """Each row's line number, with its untrimmed cells or what is wrong with it.

    It raises only where no further row can be trusted: with no header, or after a broken quotation.
    """
    header_line, delimiter, header = _find_header(lines, name, required)
    wanted = {column_key(column): column for column in (*required, *optional)}
    if twice := [column for key, column in wanted.items() if header.count(key) > 1]:
        raise InputError(f"{name}, line {header_line}: the header has the column {twice[0]} twice. Rename one.")
    columns = [wanted.get(key, key) for key in header]
    fewest = max((index for index, key in enumerate(header, 1) if key in wanted), default=0)
    named = max(index for index, key in enumerate(header, 1) if key)
    blank = dict.fromkeys((*columns, *optional), "")

    for number, cells in _split(lines, name, header_line + 1, delimiter, len(header)):
        content = "".join(cells)
        if not content.strip() or _repeats(header, cells):
            continue
        if len(cells) < fewest or (len(cells) != len(header) and "".join(cells[named:]).strip()):
            problem = f"the header has {named} columns and this row {len(cells)}. Check separators and quotes."
        elif UNREADABLE.search(content):
            problem = "some bytes are not in the file's encoding. Save the whole file as UTF-8."
        else:
            yield number, blank | dict(zip(columns, cells, strict=False))
            continue
        yield number, InputError(f"{name}, line {number}: {problem}")


def is_header(line: str, columns: Sequence[str]) -> bool:
    return {column_key(column) for column in columns} <= set(map(column_key, re.split(f"[{_DELIMITERS}]", line)))


def column_key(name: str) -> str:
    """The form in which column names are compared."""
    return re.sub(r"[\s_-]+", "_", fold(name).strip(" \t\r\n\"'#\xa0"))


def _find_header(lines: Iterator[str], name: str, required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The first line that names every required column. The error quotes no line, since one may be a note."""
    missing = list(required)
    for number, line in enumerate(islice(lines, _LINES_TO_HEADER), 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            header = [column_key(cell) for cell in next(csv.reader([line[:100_000]], delimiter=delimiter), [])]
            lacking = [column for column in required if column_key(column) not in header]
            if not lacking and any(header):
                return number, delimiter, header
            missing = min(missing, lacking, key=len)
    raise InputError(
        f"{name}: the header lacks the column{'s' * (len(missing) > 1)} {', '.join(missing)}. "
        f"The table needs a row that names {', '.join(required)}."
    )


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Joined exports carry the header again."""
    return len(cells) == len(header) and all(
        len(cell) <= len(key) + 8 and column_key(cell) == key for cell, key in zip(cells, header, strict=True)
    )


def _split(lines: Iterator[str], name: str, first: int, delimiter: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """Rows of cells. Spreadsheets quote cells, while in DisTEMIST's files a quotation mark is only a character."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
    numbered = enumerate(pairwise(chain(lines, [""])), first)
    for number, (line, following) in numbered:
        cells = line.rstrip("\r\n").split(delimiter)
        if '"' in line and not (len(cells) == width and _is_bare(line, following, delimiter, width)):
            rest = (more for _, (more, _) in numbered)
            try:
                cells = next(csv.reader(chain([line], rest), delimiter=delimiter, strict=True))
            except csv.Error:
                raise InputError(
                    f"{name}, line {number}: a quoted cell does not end properly, so the rows from here on cannot be "
                    'told apart. Close the quotation, and write each " inside it as "".'
                ) from None
        yield number, cells


def _is_bare(line: str, following: str, delimiter: str, width: int) -> bool:
    """Whether the quotation marks in a line of the right width are text."""
    reader = csv.reader([line, ""], delimiter=delimiter, strict=True)
    try:
        next(reader)
    except csv.Error:
        runs_on = reader.line_num > 1
        return not runs_on or (delimiter == "\t" and (not following or following.count("\t") == width - 1))
    return False
