"""Finds diseases in Spanish clinical text and links them to SNOMED CT."""

from typing import TYPE_CHECKING

from dolencia_core.errors import DolenciaError, InputError, ModelError, ReleaseError, StoreUnavailableError
from dolencia_core.records import AnnotatedDocument, Assertion, Candidate, Document, Failure, Link, Mention, Span
from dolencia_core.terminology import Concept

if TYPE_CHECKING:
    from linker.annotator import Annotator

__all__ = [
    "AnnotatedDocument",
    "Annotator",
    "Assertion",
    "Candidate",
    "Concept",
    "Document",
    "DolenciaError",
    "Failure",
    "InputError",
    "Link",
    "Mention",
    "ModelError",
    "ReleaseError",
    "Span",
    "StoreUnavailableError",
]


def __getattr__(name: str) -> object:
    """Import the models' libraries on first use, so that ``dolencia --help`` is quick."""
    if name != "Annotator":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from linker.annotator import Annotator

    return Annotator
