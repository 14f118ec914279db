"""Gives notes the mentions that a file lists for them, so that the tagger is skipped."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from dolencia_core.errors import InputError
from dolencia_core.records import DISEASE, Document, Failure, Span
from loaders.corpus import Located, document_key, locate_annotations


class GivenMentions:
    """The spans of a DisTEMIST TSV or of brat files. Where some are diseases, the other labels are left out."""

    def __init__(self, path: Path) -> None:
        rows = list(locate_annotations(path))
        diseases = [row for row in rows if row.annotation.label == DISEASE]
        self._rows: dict[str, list[Located]] = defaultdict(list)
        for row in diseases or rows:
            self._rows[document_key(row.annotation.document)].append(row)
        self.unused = set(self._rows)
        """The documents of the file for which no note has come yet."""

    def attach(self, note: Document | Failure) -> Document | Failure:
        """A note that the file does not name has no mentions."""
        key = document_key(note.id)
        self.unused.discard(key)
        if isinstance(note, Failure):
            return note
        rows = self._rows.get(key, [])
        try:
            for row in rows:
                row.check(note.text)
        except InputError as error:
            return Failure(note.id, str(error))
        offsets = sorted({(row.annotation.start, row.annotation.end) for row in rows})
        return replace(note, mentions=tuple(Span(start, end) for start, end in offsets if start < end))
