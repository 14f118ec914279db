"""Which relative a family cue names, as a code of HL7's RoleCode system."""

import re
from typing import NamedTuple

from dolencia_core.text import normalise


class Relative(NamedTuple):
    code: str
    display: str


_ANY = Relative("FAMMEMB", "family member")

# A masculine plural may cover both sexes: "padres", "hermanos".
_WORDS = {
    Relative("MTH", "mother"): "madre",
    Relative("FTH", "father"): "padre papa",
    Relative("PRN", "parent"): "padres progenitor progenitores",
    Relative("SIS", "sister"): "hermana hermanas",
    Relative("BRO", "brother"): "hermano",
    Relative("SIB", "sibling"): "hermanos",
    Relative("DAUC", "daughter"): "hija hijas",
    Relative("SONC", "son"): "hijo",
    Relative("CHILD", "child"): "hijos",
    Relative("GRMTH", "grandmother"): "abuela abuelas",
    Relative("GRFTH", "grandfather"): "abuelo",
    Relative("GRPRN", "grandparent"): "abuelos",
    Relative("GGRMTH", "great grandmother"): "bisabuela bisabuelas",
    Relative("GGRFTH", "great grandfather"): "bisabuelo",
    Relative("GRNDDAU", "granddaughter"): "nieta nietas",
    Relative("GRNDSON", "grandson"): "nieto",
    Relative("AUNT", "aunt"): "tia tias",
    Relative("UNCLE", "uncle"): "tio",
    Relative("COUSN", "cousin"): "prima primas primo primos",
    Relative("NIECE", "niece"): "sobrina sobrinas",
    Relative("NEPHEW", "nephew"): "sobrino",
    Relative("WIFE", "wife"): "esposa",
    Relative("HUSB", "husband"): "esposo marido",
    Relative("SIGOTHR", "significant other"): "pareja conyuge novia novio",
}
_BY_WORD = {word: who for who, words in _WORDS.items() for word in words.split()}


def relative(cue: str) -> Relative:
    """A cue that names several relatives, or none, gives "family member"."""
    words = re.sub(r"\b(prim[oa]s?) herman[oa]s?", r"\1", normalise(cue)).split()
    named = {_BY_WORD[word] for word in words if word in _BY_WORD}
    return named.pop() if len(named) == 1 else _ANY
