"""Streams notes from text files, folders, JSON Lines and tables. What cannot be read is a ``Failure`` in its place."""

import io
import json
import os
import re
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, cast

from dolencia_core import limits
from dolencia_core.errors import InputError, TooLargeError
from dolencia_core.records import Document, Failure, Span
from loaders.codes import SCIENTIFIC
from loaders.decoding import UNREADABLE, decode, decode_lines, refuse_documents
from loaders.tables import column_key, is_header, parse_table

STDIN = Path("-")

_KINDS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv", ".tab": "csv"}
FOLDER_SUFFIXES = (".txt", ".pdf", ".doc", ".docx", ".odt", ".rtf")
"""What a folder is read for. All but text files are then named as failures, so that no note is lost unseen."""

_NOTE_BYTES = 4 * limits.NOTE_CHARACTERS + 4
_OPENING = 2_048
_NOT_ASCII = bytes([0, *range(128, 256)])


@dataclass(frozen=True, slots=True)
class Note(Document):
    """A document, and whose it is, where a column says so."""

    patient: str | None = None


@dataclass(frozen=True, slots=True)
class Layout:
    """Where tables and JSON Lines keep a note's parts. ``kind`` is text, jsonl or csv; by default as a file looks."""

    id_column: str = "id"
    text_column: str = "text"
    patient_column: str | None = None
    kind: str | None = None


_DEFAULT = Layout()


def read_notes(paths: Iterable[Path], layout: Layout = _DEFAULT) -> Iterator[Document | Failure]:
    """Each note of each path, in order. The second note with an id is a failure."""
    # SQLite spills to a temporary file, so millions of ids take no more memory than a few.
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:
        seen.execute("CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")
        for where, note in (found for path in paths for found in _read_path(path, layout)):
            if isinstance(note, Failure) or seen.execute("INSERT OR IGNORE INTO ids VALUES (?)", [note.id]).rowcount:
                yield note
            else:
                yield Failure(note.id, f"{where}: an earlier note has the same id. Give each note its own.")


def checked_note(note: Note, where: str) -> Note | Failure:
    if len(note.id) > limits.ID_CHARACTERS:
        return Failure(where, f"{where}: the id is over the limit of {limits.ID_CHARACTERS} characters. Shorten it.")
    if len(note.text) > limits.NOTE_CHARACTERS:
        return Failure(note.id, _too_long(where))
    if UNREADABLE.search(note.id + (note.patient or "")) or UNREADABLE.search(note.text):
        id = UNREADABLE.sub("\ufffd", note.id)
        return Failure(id, f"{where}: the note or its id has bytes that are no characters. Save it again as UTF-8.")
    return note


def _read_path(path: Path, layout: Layout) -> Iterator[tuple[str, Note | Failure]]:
    if path == STDIN or not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir can raise.
        yield from _read_file(path, "text" if path == STDIN else path.stem, layout)
        return
    found = False
    for item in _walk(path):
        found = True
        if isinstance(item, Failure):
            yield item.id, item
        else:
            yield from _read_file(item, item.relative_to(path).with_suffix("").as_posix(), replace(layout, kind="text"))
    if not found:
        yield str(path), Failure(str(path), f"{path} holds no .txt files. Name tables and JSON Lines files themselves.")


def _walk(folder: Path) -> Iterator[Path | Failure]:
    """The notes under a folder, in an order that is the same on every run."""
    errors: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        names = (name for name in sorted(files) if name.lower().endswith(FOLDER_SUFFIXES))
        yield from (Path(parent, name) for name in names if not name.startswith((".", "~$")))
    yield from (Failure(str(error.filename), f"{error.filename}: {error.strerror}.") for error in errors)


def _read_file(path: Path, id: str, layout: Layout) -> Iterator[tuple[str, Note | Failure]]:
    name = "Standard input" if path == STDIN else str(path)
    try:
        with io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer)) if path == STDIN else path.open("rb") as file:
            kind = layout.kind or _KINDS.get(path.suffix.lower()) or _kind(file.peek(_OPENING)[:_OPENING], layout)
            if kind != "text":
                yield from _read_rows(decode_lines(file, name), name, kind, layout)
            elif layout.patient_column:
                raise InputError(f"{name} is one note, with no column for its patient. Use --patient.")
            else:
                yield name, checked_note(Note(id, _read_text(file, name)), name)
    except InputError as error:
        yield name, Failure(id, str(error))
    except OSError as error:
        yield name, Failure(id, f"{name}: {error.strerror}.")


def _kind(opening: bytes, layout: Layout) -> str:
    """What a pipe or a .txt file holds. Excel saves tables under that suffix too."""
    text = opening.translate(None, _NOT_ASCII).decode()
    if re.match(r'\s*\{\s*"', text):
        return "jsonl"
    columns = (layout.id_column, layout.text_column)
    named = columns != (_DEFAULT.id_column, _DEFAULT.text_column)
    return "csv" if named or any(is_header(line, columns) for line in text.splitlines()[:10]) else "text"


def _read_text(file: BinaryIO, name: str) -> str:
    data = file.read(_NOTE_BYTES + 1)
    if len(data) > _NOTE_BYTES:
        refuse_documents(data, name)
        raise TooLargeError(_too_long(name))
    return decode(data, name)


def _read_rows(lines: Iterator[str], name: str, kind: str, layout: Layout) -> Iterator[tuple[str, Note | Failure]]:
    columns = [layout.id_column, layout.text_column, *filter(None, [layout.patient_column])]
    rows = _parse_json_lines(lines, name, columns) if kind == "jsonl" else parse_table(lines, name, columns)
    for number, row in rows:
        where = f"{name}, line {number}"
        yield where, Failure(where, str(row)) if isinstance(row, InputError) else _note(row, where, layout)


def _parse_json_lines(
    lines: Iterator[str], name: str, columns: list[str]
) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    wanted = {column_key(column): column for column in columns}
    for count, (number, line) in enumerate(pair for pair in enumerate(lines, 1) if pair[1].strip()):
        if not count and (line.strip() == "{" or line.lstrip().startswith("[")):
            raise InputError(f"{name} is one JSON value, not JSON Lines. Write one object a line, as jq -c '.[]' does.")
        try:
            row = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            yield number, InputError(f"{name}, line {number}: this is not a whole JSON object. Write one a line.")
        elif all(column in row for column in columns):
            yield number, row
        else:
            yield number, {wanted.get(column_key(key), str(key)): value for key, value in row.items()} | row


def _note(row: Mapping[str, Any], where: str, layout: Layout) -> Note | Failure:
    id, text = _identifier(row.get(layout.id_column)), row.get(layout.text_column)
    patient = _identifier(row.get(layout.patient_column)) if layout.patient_column else None
    mentions = row.get("mentions") if isinstance(row.get("mentions"), list) else None
    if not id:
        problem = f"there is no id under {layout.id_column!r}. Give each note one, or name another --id-column."
    elif any(SCIENTIFIC.fullmatch(value) for value in (id, patient or "")):
        problem = "a spreadsheet has rounded the note's or the patient's id. Export it again, with ids as text."
    elif not isinstance(text, str):
        problem = f"there is no text under {layout.text_column!r}. Give a string, or name another --text-column."
    elif patient == "":
        problem = f"there is no patient under {layout.patient_column!r}. Give each note one."
    elif not all(isinstance(m, dict) and type(m.get("start")) is type(m.get("end")) is int for m in mentions or ()):
        problem = 'each of "mentions" needs a whole "start" and "end".'
    else:
        spans = None if mentions is None else tuple(Span(mention["start"], mention["end"]) for mention in mentions)
        return checked_note(Note(id, text, spans, patient), where)
    return Failure(id if 0 < len(id) <= limits.ID_CHARACTERS else where, f"{where}: {problem}")


def _identifier(value: object) -> str:
    """A database writes ids as numbers, and pandas as 17.0."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value).strip() if type(value) in (str, int) else ""


def _too_long(where: str) -> str:
    return f"{where}: the note is over the limit of {limits.NOTE_CHARACTERS:,} characters. Split it."
