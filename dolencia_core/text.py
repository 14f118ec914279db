"""Views of a text for matching. Offsets always refer to the text as given."""

import re
import unicodedata

WORD = re.compile(r"[\w\u0300-\u036f]{1,60}|[^\s\ufeff\u200b\u00ad]")
"""A run of letters and digits, or one other visible character."""

_ACCENT = re.compile(r"(?<!n)\u0303|[\u0300-\u0302\u0304-\u036f\ufeff\u200b\u00ad]")
_INVISIBLE = re.compile(r"[\ufeff\u200b\u00ad]")
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_ITEM = re.compile(r"\s*(?:[-–—•*·>#]|\d{1,2}[.)-]+\s|[a-z]\)\s|[A-ZÁÉÍÓÚ][\w ]{0,30}:)")
_UNFINISHED = re.compile(r"(?:,|\b(?:de|del|la|el|los|las|en|con|sin|por|para|y|o|ni|un|una|al|que))$", re.I)
_NARROWEST_WRAP = 48
_WIDEST_WRAP = 160


def fold(text: str) -> str:
    """Drop case and accents. "ñ" stays, since "año" is not "ano"."""
    if text.isascii():
        return text.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text).lower()).replace("n\u0303", "ñ")


def normalise(term: str) -> str:
    """The form in which terms are compared: folded words and signs, one space apart."""
    return " ".join(re.findall(r"[^\W_]+|\+", fold(term)))


def tidy(text: str) -> str:
    """The text as it is read: accents joined to their letters, nothing invisible, and words one space apart."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def unwrap(text: str) -> str:
    """Turn the line breaks of hard-wrapped prose into spaces, keeping those that end an item or a paragraph.

    The result has the same length, so offsets hold in both.
    """
    lines = [(match[1], match[2]) for match in _LINE.finditer(text)]
    bodies = [body.rstrip() for body, _ in lines]
    return "".join(
        body + (" " * len(end) if end and _wraps(bodies, index) else end) for index, (body, end) in enumerate(lines)
    )


def _wraps(lines: list[str], index: int) -> bool:
    line, following = lines[index], lines[index + 1]
    if not line or not following or _ITEM.match(following):
        return False
    if _UNFINISHED.search(line[-8:]):
        return True
    nearby = range(max(0, index - 4), min(len(lines) - 1, index + 5))
    width = max(len(lines[other]) for other in nearby)

    def is_full(other: int) -> bool:
        next_word = lines[other + 1][:_WIDEST_WRAP].split(maxsplit=1)[:1]
        return bool(next_word) and len(lines[other]) + 1 + len(next_word[0]) > width - 3

    if not _NARROWEST_WRAP <= width <= _WIDEST_WRAP or not is_full(index):
        return False
    opening = following.lstrip()
    if opening[0].islower():
        return True
    capitalised = opening[0].isupper() and opening[:2].istitle() and not opening.isupper()
    return not capitalised and sum(map(is_full, nearby)) >= 3
