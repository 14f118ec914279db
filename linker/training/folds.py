"""Splits annotated reports, so that a ranker is fitted on mentions that nothing else has seen."""

import zlib
from collections.abc import Collection, Sequence

from dolencia_core.records import Annotation
from loaders.corpus import document_key


def report_digest(document: str) -> str:
    return f"{zlib.crc32(document_key(document).encode()):08x}"


def fold_of(document: str, folds: int) -> int:
    return int(report_digest(document), 16) % folds


def unknown_without(annotations: Sequence[Annotation], named_from_links: Collection[str]) -> set[str]:
    """The starter's concepts that nobody could have named, given only these annotations."""
    return set(named_from_links) - {a.codes[0] for a in annotations if a.relation == "EXACT" and len(a.codes) == 1}
