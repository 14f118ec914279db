"""Coded mentions for a release to learn from."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from dolencia_core import limits
from dolencia_core.errors import InputError
from dolencia_core.records import DISEASE, Annotation
from loaders.corpus import document_key, locate_annotations, read_corpus


def read_annotation_sources(
    paths: Sequence[Path], texts: Sequence[Path] = (), labels: Collection[str] = (DISEASE,)
) -> dict[str, list[Annotation]]:
    """Each file's rows of ``labels``, under the file's name. ``texts`` check the spans' text, or fill it in."""
    sources: dict[str, list[Annotation]] = {}
    for path in paths:
        rows = [row for row in locate_annotations(path) if row.annotation.start < row.annotation.end]
        wanted = [row for row in rows if row.annotation.label.upper() in labels]
        if not any(row.annotation.codes for row in wanted):
            others = sorted({row.annotation.label for row in rows if row.annotation.codes})
            advice = f"Choose with --label: {', '.join(others[:5])}." if others else "It needs a column named code."
            raise InputError(f"{path} has no usable rows: no {' or '.join(labels)} span has a code. {advice}")
        documents = {document.id: document.text for document in read_corpus([path], texts)} if texts else {}
        for where, annotation, _ in wanted:
            key = document_key(annotation.document)
            text = annotation.text or documents.get(key, "")[annotation.start : annotation.end]
            if annotation.codes and not text.strip():
                raise InputError(f"{where}: the span has no text. Add a span column, or name the notes with --texts.")
            if len(text) > limits.MENTION_CHARACTERS:
                raise InputError(f"{where}: the span is over {limits.MENTION_CHARACTERS:,} characters. Shorten it.")
            sources.setdefault(path.absolute().name, []).append(replace(annotation, document=key, text=text))
    return sources
