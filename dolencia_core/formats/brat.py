"""brat's standoff files: spans, their codes as normalisations, and their assertion as attributes."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from itertools import count
from urllib.parse import quote

from dolencia_core.formats.delimited import one_line
from dolencia_core.records import ASSERTION_KINDS, DISEASE, AnnotatedDocument

CONFIGURATION = f"[entities]\n{DISEASE}\n\n[relations]\n\n[events]\n\n[attributes]\n" + "".join(
    f"{kind.title()}\tArg:{DISEASE}\n" for kind in ASSERTION_KINDS
)
"""The ``annotation.conf`` under which brat opens these files."""

_FRAGMENT = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f%/\\:*?"<>|]|^\.')
_LONGEST_NAME = 200


def file_stem(id: str) -> str:
    """A name of its own for each id, which leads into no other folder. Unsafe characters are percent-encoded."""
    stem = _UNSAFE.sub(lambda found: "%2E" if found[0] == "." else quote(found[0], safe=""), id)
    return stem if len(stem.encode()) <= _LONGEST_NAME else _with_digest(stem, id)


def spare_stem(id: str) -> str:
    """For an id whose ``file_stem`` has the ``stem_key`` of an earlier one."""
    return _with_digest(file_stem(id), id)


def stem_key(stem: str) -> str:
    """Names with one key are one file on Windows or macOS, which ignore case or how an accent is composed."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", stem).upper().casefold())


def _with_digest(stem: str, id: str) -> str:
    return f"{stem[:40]}%{hashlib.sha256(id.encode()).hexdigest()[:32]}"


def standoff(document: AnnotatedDocument) -> str:
    return "".join(_lines(document))


def _lines(document: AnnotatedDocument) -> Iterator[str]:
    references, attributes = count(1), count(1)
    for number, mention in enumerate(document.mentions, 1):
        parts = _FRAGMENT.finditer(document.text, mention.start, mention.end)
        fragments = [part.span() for part in parts] or [(mention.start, mention.end)]
        offsets = ";".join(f"{start} {end}" for start, end in fragments)
        text = " ".join(document.text[start:end] for start, end in fragments)
        yield f"T{number}\t{DISEASE} {offsets}\t{text if _FRAGMENT.fullmatch(text) else one_line(text)}\n"
        for concept in mention.concepts:
            display = one_line(concept.display or concept.code)
            yield f"N{next(references)}\tReference T{number} SNOMED_CT:{concept.code}\t{display}\n"
        for kind in mention.assertion.kinds:
            yield f"A{next(attributes)}\t{kind.title()} T{number}\n"
