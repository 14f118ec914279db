"""JSON that people can read, and that no reader takes for more than one line."""

import json
import re
from collections.abc import Iterable, Iterator

from dolencia_core.records import AnnotatedDocument, Failure, Provenance

_UNESCAPED_CONTROL = re.compile(r"[\x7f-\x9f\u2028\u2029]")


def dumps(value: object) -> str:
    return _UNESCAPED_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def envelope(
    documents: Iterable[AnnotatedDocument | Failure], provenance: Provenance, continued: bool
) -> Iterator[str]:
    """One object, as the service answers, with a document a line."""
    if not continued:
        yield f'{{"release": {dumps(provenance.release)}, "tagger": {dumps(provenance.tagger)}, "documents": ['
    for count, document in enumerate(documents, int(continued)):
        yield (",\n" if count else "\n") + dumps(document.to_dict())
    yield "\n]}\n"
