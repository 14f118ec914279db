"""Turns files into text: UTF-8, UTF-16 or Windows-1252. Line ends stay as they are."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO

import chardet

from dolencia_core import limits
from dolencia_core.errors import InputError, TooLargeError

UNREADABLE = re.compile(r"[\ud800-\udfff]")
"""What stands for a byte that the encoding lacks, or for half of a character."""

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_BLOCK = 16_384
_NOT_TEXT = {
    b"%PDF-": "a PDF file",
    b"PK\x03\x04": "a Word or Excel file, or another zip archive",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"{\\rtf": "a Word (RTF) file",
    b"\x1f\x8b": "a gzip archive",
}


def decode(data: bytes, name: str) -> str:
    refuse_documents(data, name)
    try:
        return data.decode(_encoding(data, name))
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is damaged at byte {error.start:,}. Save it again as UTF-8.") from None


def decode_lines(file: BinaryIO, name: str) -> Iterator[str]:
    """Stream a file's lines, which may hold ``UNREADABLE`` characters. A pipe cannot be read twice, so it is UTF-8."""
    encoding = _encoding(_sample(file, name), name) if file.seekable() else "utf-8-sig"
    with io.TextIOWrapper(file, encoding, "surrogateescape", newline="") as text:
        number = 1
        try:
            while line := text.readline(limits.ROW_CHARACTERS + 1):
                if len(line) > limits.ROW_CHARACTERS:
                    raise TooLargeError(
                        f"{name}, line {number}: over the limit of {limits.ROW_CHARACTERS:,} characters. Split it."
                    )
                yield line
                number += 1
        except UnicodeDecodeError:
            raise InputError(f"{name} is damaged at or after line {number}. Save it again as UTF-8.") from None


def _sample(file: BinaryIO, name: str) -> bytes:
    """The first stretch that is not plain ASCII, wherever it is: only that tells the encodings apart."""
    origin = file.tell()
    opening = block = file.read(_BLOCK)
    refuse_documents(opening, name)
    while block and block.isascii() and b"\0" not in opening:
        block = file.read(_BLOCK)
    sample = block + file.readline(_BLOCK)
    file.seek(origin)
    return sample or opening


def _encoding(data: bytes, name: str) -> str:
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    if encoding is None:
        raise InputError(f"{name} is not text: it holds binary data. Save it as plain text or CSV.")
    return encoding


def refuse_documents(opening: bytes, name: str) -> None:
    for signature, kind in _NOT_TEXT.items():
        if opening.startswith(signature):
            raise InputError(f"{name} is {kind}, not text. Save its content as plain text or CSV.")
