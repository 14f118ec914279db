"""Annotated corpora, in DisTEMIST's TSV files or in brat."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dolencia_core.errors import InputError
from dolencia_core.records import DISEASE, Annotation, LabelledText
from loaders.codes import checked_code
from loaders.tables import read_table, read_text

_SPANISH_LABELS = {"DISEASE": DISEASE, "SYMPTOM": "SINTOMA", "PROCEDURE": "PROCEDIMIENTO", "MEDICATION": "FARMACO"}
_NO_CODE = ("", "NOMAP", "NO_CODE")
_BETWEEN_CODES = re.compile(r"\||(?<!\d[Ee])\+")  # The + of 1.23457E+14 joins nothing.
_OFFSET = re.compile(r"(\d{1,12})(?:[.,]00?)?|(\d{1,3}(?:[.,\s]\d{3}){1,3})")
_BRAT_SPAN = re.compile(r"(T\d+)\t(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\t(.*))?")
_BRAT_CODE = re.compile(r"N\d+\tReference (T\d+) [^:\s]+:(\S+)")


class Located(NamedTuple):
    """An annotation, with its file and line. In brat, its text may be several ``fragments`` of its stretch."""

    where: str
    annotation: Annotation
    fragments: tuple[tuple[int, int], ...]

    def check(self, text: str) -> None:
        """Refuse offsets that were counted in another text."""
        row = self.annotation
        found = "".join(text[start:end] for start, end in self.fragments)
        if row.end > len(text):
            problem = f"run past the end of {row.document}, which has {len(text):,} characters"
        elif row.text and _bare(row.text) != _bare(found):
            problem = f"do not hold the span's text in {row.document}"
        else:
            return
        advice = " Its lines end in CRLF, which counts as two." if "\r\n" in text else ""
        raise InputError(
            f"{self.where}: the offsets {row.start}-{row.end} {problem}. Count characters in the file as it is.{advice}"
        )


def document_key(name: str) -> str:
    """DisTEMIST's files name one report both with and without "es-"."""
    return name.removeprefix("es-").removesuffix(".txt")


def read_document_keys(path: Path) -> set[str]:
    """A list of document ids, one a line."""
    return {document_key(line.strip()) for line in read_text(path).splitlines() if line.strip()}


def read_annotations(path: Path) -> list[Annotation]:
    """The rows of a mentions or links TSV, or the spans of a brat file or a folder of them."""
    return [row.annotation for row in locate_annotations(path)]


def locate_annotations(path: Path) -> Iterator[Located]:
    if path.is_dir():
        return (row for file in sorted(path.glob("*.ann")) for row in _brat(file))
    return _brat(path) if path.suffix == ".ann" else _tsv(path)


def read_corpus(annotations: Sequence[Path], texts: Sequence[Path]) -> list[LabelledText]:
    """Join annotation files with their texts, found in ``texts`` or beside brat files.

    A document counts as fully annotated for each label of the files that name it. A row with ``off0`` equal to ``off1``
    only names its document, which is how a TSV lists one with no mentions.
    """
    folders = [*texts, *(path for path in annotations if path.is_dir())]
    files = {document_key(file.stem): file for folder in folders for file in sorted(folder.rglob("*.txt"))}
    spans: dict[str, list[Located]] = defaultdict(list)
    labels: dict[str, set[str]] = defaultdict(set)
    for path in annotations:
        rows = list(locate_annotations(path))
        in_file = {row.annotation.label for row in rows}
        for name in sorted({row.annotation.document for row in rows} | {file.stem for file in path.glob("*.ann")}):
            if document_key(name) not in files:
                raise InputError(
                    f"{path} names the document {name!r}, which has no text file. Give its folder with --texts."
                )
            labels[document_key(name)] |= in_file
        for row in rows:
            if row.annotation.start < row.annotation.end:
                spans[document_key(row.annotation.document)].append(row)

    corpus = []
    for key in sorted(labels):
        text = read_text(files[key])
        for row in spans[key]:
            row.check(text)
        corpus.append(LabelledText(key, text, tuple(row.annotation for row in spans[key]), frozenset(labels[key])))
    return corpus


def _tsv(path: Path) -> Iterator[Located]:
    for number, row in read_table(path, ["filename", "off0", "off1"], ["label", "span", "code", "semantic_rel"]):
        where = f"{path}, line {number}"
        if row["filename"].lower() in ("total", "totales") and not row["span"] + row["label"]:
            continue  # A spreadsheet's sums.
        if not row["filename"]:
            raise InputError(f"{where}: the filename is empty. Give each row its document's.")
        start, end = _offset(row, "off0", where), _offset(row, "off1", where)
        if start > end:
            raise InputError(f"{where}: off0 is past off1. They are the span's start and end.")
        parts = (part for part in _BETWEEN_CODES.split(row["code"]) if part.strip().upper() not in _NO_CODE)
        codes = tuple(checked_code(part, where) for part in parts)
        label, relation = _label(row["label"].upper() or DISEASE), row["semantic_rel"].upper()
        annotation = Annotation(row["filename"], start, end, row["span"], label, codes, relation)
        yield Located(where, annotation, ((start, end),))


def _offset(row: dict[str, str], column: str, where: str) -> int:
    if not (number := _OFFSET.fullmatch(row[column])):
        raise InputError(f"{where}: {column} is not a whole number from 0 up. Check the row's columns.")
    return int(number[1] or re.sub(r"\D", "", number[2]))


def _brat(path: Path) -> Iterator[Located]:
    lines = re.split(r"\r\n?|\n", read_text(path))
    codes = defaultdict(list)
    for number, line in enumerate(lines, 1):
        if reference := _BRAT_CODE.match(line):
            codes[reference[1]].append(checked_code(reference[2], f"{path}, line {number}"))
    for number, line in enumerate(lines, 1):
        if not re.match(r"T\d+\s", line):
            continue
        where, span = f"{path}, line {number}", _BRAT_SPAN.fullmatch(line)
        offsets = [int(offset) for offset in re.split("[ ;]", span[3])] if span else []
        fragments = tuple(zip(offsets[::2], offsets[1::2], strict=True))
        if not span or any(start > end for start, end in fragments):
            raise InputError(f"{where}: this is no brat span. Write: T1, a tab, the label, start and end, a tab, text.")
        annotation = Annotation(
            path.stem, min(offsets), max(offsets), span[4] or "", _label(span[2]), tuple(codes[span[1]])
        )
        yield Located(where, annotation, fragments)


def _label(label: str) -> str:
    return _SPANISH_LABELS.get(label, label)


def _bare(text: str) -> str:
    """Without what tables do not keep: the kind of white space, and quotation marks."""
    return re.sub(r'[\s"]', "", unicodedata.normalize("NFC", text))
