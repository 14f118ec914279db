"""Checks documents against the limits, and groups them for the store."""

from collections.abc import Iterable, Iterator
from numbers import Integral

from dolencia_core import limits
from dolencia_core.errors import InputError, TooLargeError
from dolencia_core.records import Document, Failure

_DOCUMENTS_A_BATCH = 32
_CHARACTERS_A_BATCH = 16_000


def check_document(document: Document) -> None:
    if not isinstance(document.text, str):
        raise InputError(f"The note is of the type {type(document.text).__name__}. Give its text as a string.")
    length = len(document.text)
    if length > limits.NOTE_CHARACTERS:
        raise TooLargeError(f"The note has {length:,} characters; the limit is {limits.NOTE_CHARACTERS:,}. Split it.")
    if len(document.mentions or ()) > limits.NOTE_MENTIONS:
        raise TooLargeError(f"The note is given more than the limit of {limits.NOTE_MENTIONS:,} mentions. Split it.")
    for span in document.mentions or ():
        if not all(isinstance(offset, Integral) for offset in (span.start, span.end)):
            raise InputError("A mention's offsets are not whole numbers. Give its start and end as integers.")
        where = f"The mention at {span.start}-{span.end}"
        if not 0 <= span.start < span.end <= length:
            raise InputError(
                f"{where} is not a stretch of the note, which has {length:,} characters. Check the offsets."
            )
        if span.end - span.start > limits.MENTION_CHARACTERS:
            raise TooLargeError(f"{where} is over the limit of {limits.MENTION_CHARACTERS:,} characters. Shorten it.")


def checked_terms(terms: Iterable[str]) -> list[str]:
    if isinstance(terms, str):
        raise InputError("Give a list of terms, not one string.")
    listed = list(terms)
    for number, term in enumerate(listed, 1):
        if not isinstance(term, str):
            raise InputError(f"Term {number} is of the type {type(term).__name__}. Give it as a string.")
        if len(term) > limits.MENTION_CHARACTERS:
            raise TooLargeError(
                f"Term {number} is over the limit of {limits.MENTION_CHARACTERS:,} characters. "
                "For a note, use annotate."
            )
    return listed


def screened(document: Document | Failure) -> Document | Failure:
    if isinstance(document, Failure):
        return document
    if not isinstance(document, Document):
        raise InputError(f"A document is of the type {type(document).__name__}. Give each as Document(id, text).")
    try:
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
