"""Languages are held as lower-case ISO 639-1 codes."""

import re

_UMLS = (
    "ara:ar baq:eu chi:zh cze:cs dan:da dut:nl eng:en est:et fin:fi fre:fr ger:de gre:el heb:he hun:hu isl:is ita:it "
    "jpn:ja kor:ko lav:lv lit:lt nor:no pol:pl por:pt rus:ru scr:hr slk:sk slv:sl spa:es swe:sv tur:tr ukr:uk"
)
_CODES = {pair[:3]: pair[4:] for pair in _UMLS.split()} | {"spanish": "es", "español": "es", "english": "en"}


def language_code(language: str) -> str:
    """The same code for "es-ES", "es_AR" and UMLS's "SPA". An unknown language keeps its own code."""
    primary = re.split("[-_]", language.strip().lower())[0]
    return _CODES.get(primary, primary)
