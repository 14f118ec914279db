"""Output formats. Each writes a document before it asks for the next, so that a run streams and can resume."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, assert_never, get_args

from dolencia_core.formats import delimited, jsontext, table
from dolencia_core.records import AnnotatedDocument, Failure, Provenance

TextFormat = Literal["table", "json", "jsonl", "tsv", "csv", "fhir", "html"]
Format = TextFormat | Literal["brat"]
FORMATS: tuple[Format, ...] = (*get_args(TextFormat), "brat")


class Result(NamedTuple):
    """What came of a note, and a reference to its patient where that is known."""

    document: AnnotatedDocument | Failure
    patient: str | None = None


def render(
    format: TextFormat, results: Iterable[Result], provenance: Provenance, *, continued: bool = False
) -> Iterator[str]:
    """The output, a piece at a time. If ``continued``, it follows documents that are already written.

    Failures keep their place in json, jsonl and html. The other formats have no room for them.
    """
    everything = (result.document for result in results)
    annotated = ((document, patient) for document, patient in results if isinstance(document, AnnotatedDocument))
    match format:
        case "json":
            yield from jsontext.envelope(everything, provenance, continued)
        case "jsonl":
            yield from (jsontext.dumps(document.to_dict()) + "\n" for document in everything)
        case "table":
            yield from (table.document_table(document) for document, _ in annotated)
        case "tsv":
            yield "" if continued else delimited.TSV_HEADER
            yield from (delimited.tsv_rows(document) for document, _ in annotated)
        case "csv":
            yield "" if continued else delimited.CSV_HEADER
            yield from (delimited.csv_rows(document, patient, provenance) for document, patient in annotated)
        case "fhir":
            from dolencia_core.formats.fhir import bundle

            yield from (jsontext.dumps(bundle(document, patient, provenance)) + "\n" for document, patient in annotated)
        case "html":
            from dolencia_core.formats.html import page

            yield from page(everything, provenance)
        case _:
            assert_never(format)
