"""One row a mention: DisTEMIST's submission TSV, and CSV for spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable

from dolencia_core.records import ASSERTION_KINDS, DISEASE, AnnotatedDocument, Provenance

TSV_HEADER = "filename\tmark\tlabel\toff0\toff1\tspan\tcode\n"
CSV_HEADER = (
    f"id,patient,start,end,text,code,display,semantic_tag,confidence,{','.join(ASSERTION_KINDS)},release,tagger\r\n"
)

_BREAK = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# Where the decimal sign is a comma, Excel also opens a cell at each semicolon.
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+\-@＝＋－＠])')


def one_line(text: str) -> str:
    """A space for each tab, line break or other control character, so that the length still fits the offsets."""
    return _BREAK.sub(" ", text)


def tsv_rows(document: AnnotatedDocument) -> str:
    return "".join(
        f"{_tsv_cell(document.id)}\tT{number}\t{DISEASE}\t{mention.start}\t{mention.end}\t{_tsv_cell(mention.text)}\t"
        f"{'+'.join(mention.codes) or 'NOMAP'}\n"
        for number, mention in enumerate(document.mentions, 1)
    )


def csv_rows(document: AnnotatedDocument, patient: str | None, provenance: Provenance) -> str:
    return spreadsheet_rows(
        (
            document.id,
            patient,
            mention.start,
            mention.end,
            mention.text,
            "+".join(mention.codes),
            " + ".join(concept.display or "" for concept in mention.concepts),
            " + ".join(concept.semantic_tag or "" for concept in mention.concepts),
            None if mention.confidence is None else round(mention.confidence, 4),
            *(str(mention.assertion.has(kind)).lower() for kind in ASSERTION_KINDS),
            provenance.release,
            provenance.tagger,
        )
        for mention in document.mentions
    )


def spreadsheet_rows(rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """CSV in which text that a spreadsheet would run as a formula gets a leading apostrophe."""
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(map(_text_stays_text, row) for row in rows)
    return output.getvalue()


def _text_stays_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return _FORMULA.sub("'", one_line(cell))


def _tsv_cell(text: str) -> str:
    """DisTEMIST's cells are unquoted, but readers take an opening quotation mark for quoting."""
    return '"' + one_line(text).replace('"', '""') + '"' if text.startswith('"') else one_line(text)
