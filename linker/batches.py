"""Checks documents against the limits, and groups them for the store."""

from collections.abc import Iterable, Iterator, Sequence

from dolencia_core import limits
from dolencia_core.errors import InputError, TooLargeError
from dolencia_core.records import Document, Failure

_DOCUMENTS_A_BATCH = 32
_CHARACTERS_A_BATCH = 16_000


def check_document(document: Document) -> None:
    length = len(document.text)
    if length > limits.NOTE_CHARACTERS:
        raise TooLargeError(f"The note has {length:,} characters; the limit is {limits.NOTE_CHARACTERS:,}. Split it.")
    for span in document.mentions or ():
        where = f"The mention at {span.start}-{span.end}"
        if not 0 <= span.start < span.end <= length:
            raise InputError(
                f"{where} is not a stretch of the note, which has {length:,} characters. Check the offsets."
            )
        if span.end - span.start > limits.MENTION_CHARACTERS:
            raise TooLargeError(f"{where} is over the limit of {limits.MENTION_CHARACTERS:,} characters. Shorten it.")


def check_terms(terms: Sequence[str]) -> None:
    if isinstance(terms, str):
        raise InputError("Give a list of terms, not one string.")
    for number, term in enumerate(terms, 1):
        if len(term) > limits.MENTION_CHARACTERS:
            raise TooLargeError(
                f"Term {number} is over the limit of {limits.MENTION_CHARACTERS:,} characters. For a note, use annotate."
            )


def screened(document: Document | Failure) -> Document | Failure:
    try:
        if isinstance(document, Document):
            check_document(document)
    except InputError as error:
        return Failure(document.id, str(error))
    return document


def batched(documents: Iterable[Document | Failure]) -> Iterator[list[Document | Failure]]:
    batch: list[Document | Failure] = []
    characters = 0
    for document in documents:
        batch.append(document)
        characters += len(document.text) if isinstance(document, Document) else 0
        if len(batch) == _DOCUMENTS_A_BATCH or characters >= _CHARACTERS_A_BATCH:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
