"""Reads text and tables as people save them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dolencia_core.errors import InputError


def read_text(path: Path) -> str:
    """A file's text, with its line ends as they are."""
    return path.read_bytes().decode("utf-8-sig")


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """Stream each row's line number and cells. An optional column that the file lacks is empty."""
    lines = enumerate(read_text(path).split("\n"), 1)
    header = next(lines)[1].rstrip("\r").split("\t")
    if missing := [name for name in required if name not in header]:
        raise InputError(f"{path}: the header lacks the columns {', '.join(missing)}.")
    for number, line in lines:
        if line.strip():
            cells = line.rstrip("\r").split("\t")
            if len(cells) != len(header):
                raise InputError(f"{path}, line {number}: {len(cells)} columns where the header has {len(header)}.")
            yield number, dict.fromkeys(optional, "") | dict(zip(header, cells, strict=True))
