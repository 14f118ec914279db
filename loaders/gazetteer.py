"""Tables of codes and terms, such as DisTEMIST's gazetteer."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, cast

from tqdm import tqdm

from dolencia_core.errors import InputError
from dolencia_core.terminology import SPANISH, Entry, Name, Source
from dolencia_core.text import fold
from loaders.archives import DAMAGE, Member, damaged, find_members, is_bare
from loaders.codes import checked_code
from loaders.decoding import decode_lines
from loaders.languages import language_code
from loaders.semantic_tags import english_tag, split_tag
from loaders.tables import parse_table

_YES = ("1", "1.0", "1,0", "true", "verdadero", "yes", "y", "si", "x")


def read_gazetteers(paths: Sequence[Path]) -> Source:
    """One source from all the tables, whole: no scope applies. Only a main term can be a concept's display."""
    names: dict[str, dict[Name, None]] = defaultdict(dict)
    tags: dict[str, str] = {}
    with ExitStack() as stack:
        tables = [table for path in paths for table in _tables(path, stack)]
        rows = (row for table in tables for row in _rows(table))
        for code, name, tag in tqdm(rows, "gazetteer", unit=" rows", disable=None, delay=1, leave=False):
            names[code][name] = None
            if tag:
                tags.setdefault(code, tag)
    entries = []
    for code, own in names.items():
        display = min((name for name in own if name.preferred), key=lambda name: name.language != SPANISH, default=None)
        entries.append(Entry(code, tuple(own), display, tags.get(code)))
    return Source("gazetteer", "gazetteer", entries, ", ".join(table.name for table in tables))


def _tables(path: Path, stack: ExitStack) -> list[Member]:
    """DisTEMIST's own zip holds the corpus's tables too."""
    members = find_members(path, stack)
    tables = [member for member in members if is_bare(path) or re.search(r"\.[tc]sv(\.gz)?$", member.name, re.I)]
    if not tables:
        raise InputError(f"{path} holds no .tsv or .csv file. Name the gazetteer, such as dictionary_distemist.tsv.")
    return [table for table in tables if re.search("dictionary|gazetteer", table.name, re.I)] or tables


def _rows(table: Member) -> Iterator[tuple[str, Name, str | None]]:
    number = 0
    try:
        with table.open() as file:
            lines = decode_lines(cast(BinaryIO, file), table.label)
            for number, row in parse_table(
                lines, table.label, ["code", "term"], ["language", "semantic_tag", "mainterm"]
            ):
                if isinstance(row, InputError):
                    raise row
                yield _row(row, f"{table.label}, line {number}")
    except DAMAGE:
        raise damaged(table.label, number + 1) from None
    if not number:
        raise InputError(f"{table.label} has no usable rows: no line follows its header. Add codes and their terms.")


def _row(row: dict[str, str], where: str) -> tuple[str, Name, str | None]:
    code, term = checked_code(row["code"], where), split_tag(row["term"].strip())
    if not code or not term.text:
        raise InputError(f"{where}: the {'term' if code else 'code'} is empty. Fill it in, or remove the row.")
    language = language_code(row["language"]) or term.language or SPANISH
    name = Name(term.text, language, fold(row["mainterm"].strip()) in _YES)
    return code, name, english_tag(row["semantic_tag"].strip()) or term.tag
