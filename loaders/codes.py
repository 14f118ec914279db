"""Catches the codes that a spreadsheet has damaged."""

import re

from stdnum import verhoeff

from dolencia_core.errors import InputError

SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+|\d[.,]\d+[Ee]\d+")
"""How a spreadsheet shows, and then saves, a long number."""

# A concept id ends in its partition, 00 or 10, and a check digit. Shorter numbers, and eight digits that open with
# 100, are left alone: OMIM's, RxNorm's and MedDRA's codes look like that.
_CONCEPT_ID = re.compile(r"(?!100\d{5}$)[1-9]\d{4,14}00\d|[1-9]\d{7,14}10\d", re.ASCII)
_ZEROED = re.compile(r"(?!900000000000)\d{9,15}000")  # Only SNOMED CT's metadata has long ids in partition 00.
_FORMATTED = re.compile(r"'?(\d+|\d{1,3}(?:[.,\s]\d{3})+)(?:[.,]00?)?")


def checked_code(value: str, where: str) -> str:
    """The code in a cell, without a spreadsheet's number format. ``where`` names the file and line for the error.

    Codes that do not look like SNOMED CT's pass as they are.
    """
    code = value.strip()
    number = _FORMATTED.fullmatch(code)
    digits = re.sub(r"\D", "", number[1]) if number else ""
    if SCIENTIFIC.fullmatch(code) or _ZEROED.fullmatch(digits):
        raise InputError(
            f"{where}: a spreadsheet has rounded the code {code}. "
            "Take the codes from the original again, and open their column as text."
        )
    if not _CONCEPT_ID.fullmatch(digits):
        return code
    if not verhoeff.is_valid(digits):
        raise InputError(
            f"{where}: the code {code} fails SNOMED CT's check digit, so it is mistyped or a spreadsheet has rounded "
            f"it. Take it from the original again. If it is another terminology's, give it a prefix: LOCAL:{digits}."
        )
    return digits
