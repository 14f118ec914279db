"""Annotated corpora, in DisTEMIST's TSV files or in brat."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from dolencia_core.errors import InputError
from dolencia_core.records import DISEASE, Annotation, LabelledText
from loaders.tables import read_table, read_text

_SPANISH_LABELS = {"DISEASE": DISEASE, "SYMPTOM": "SINTOMA", "PROCEDURE": "PROCEDIMIENTO", "MEDICATION": "FARMACO"}


def document_key(name: str) -> str:
    """DisTEMIST's files name one report both with and without "es-"."""
    return name.removeprefix("es-").removesuffix(".txt")


def read_document_keys(path: Path) -> set[str]:
    """A list of document ids, one a line."""
    return {document_key(line.strip()) for line in read_text(path).splitlines() if line.strip()}


def read_annotations(path: Path) -> list[Annotation]:
    """The rows of a mentions or links TSV, or the spans of a folder of brat files."""
    return list(_brat(path) if path.is_dir() else _tsv(path))


def read_corpus(annotations: Sequence[Path], texts: Sequence[Path]) -> list[LabelledText]:
    """Join annotation files with their texts, found in ``texts`` or beside brat files.

    A document counts as fully annotated for each label of the files that name it. A row with ``off0`` equal to ``off1``
    only names its document, which is how a TSV lists one with no mentions.
    """
    folders = [*texts, *(path for path in annotations if path.is_dir())]
    files = {document_key(file.stem): file for folder in folders for file in sorted(folder.rglob("*.txt"))}
    spans: dict[str, list[Annotation]] = defaultdict(list)
    labels: dict[str, set[str]] = defaultdict(set)
    for path in annotations:
        rows = read_annotations(path)
        in_file = {row.label for row in rows}
        for name in {row.document for row in rows} | {file.stem for file in path.glob("*.ann")}:
            if document_key(name) not in files:
                raise InputError(
                    f"{path} names the document {name!r}, which has no text file. Give its folder with --texts."
                )
            labels[document_key(name)] |= in_file
        for row in rows:
            if row.start < row.end:
                spans[document_key(row.document)].append(row)
    return [
        LabelledText(key, read_text(files[key]), tuple(spans[key]), frozenset(labels[key])) for key in sorted(labels)
    ]


def _tsv(path: Path) -> Iterator[Annotation]:
    for _, row in read_table(path, ["filename", "off0", "off1"], ["label", "span", "code", "semantic_rel"]):
        codes = tuple(code for code in re.split(r"\s*[+|]\s*", row["code"].strip()) if code not in ("", "NOMAP"))
        label = _SPANISH_LABELS.get(row["label"], row["label"] or DISEASE)
        yield Annotation(
            row["filename"], int(row["off0"]), int(row["off1"]), row["span"], label, codes, row["semantic_rel"]
        )


def _brat(folder: Path) -> Iterator[Annotation]:
    for path in sorted(folder.glob("*.ann")):
        for match in re.finditer(r"^T\d+\t(\S+) (\d+)[\d; ]* (\d+)\t(.*)", read_text(path), re.M):
            yield Annotation(path.stem, int(match[2]), int(match[3]), match[4], _SPANISH_LABELS.get(match[1], match[1]))
