"""What is particular to the personal history: whether a cue speaks of the past, and how far the past goes."""

from collections.abc import Sequence

from ner_model.assertion.lexicon import Mark
from ner_model.assertion.sentences import MENTION, NOTHING

_TOPICAL = frozenset({"como", "entre", "dentro", "en"})
_DETERMINERS = frozenset({"de", "los", "sus", "otros", "otro", "unico", "unicos", "principales"})
_STORY_ENDS = frozenset({"short_course", "arrival", "now"})


def is_topic(words: Sequence[str], cue: Mark) -> bool:
    """Whether a cue makes the history the subject of its whole sentence: "como antecedentes", "entre sus …"."""
    said = [word for word in words[max(0, cue.first - 3) : cue.first] if word not in _DETERMINERS]
    return "history" in cue.roles and not _TOPICAL.isdisjoint([*said[-1:], words[cue.first]])


def is_recent(marks: Sequence[Mark], at: int) -> bool:
    """Whether a story has lasted so little that it is the present illness: "historia de tos de tres días"."""
    ending = next((mark for mark in marks[at + 1 : at + 20] if mark.roles & _STORY_ENDS), NOTHING)
    return "short_course" in ending.roles


def is_past_event(marks: Sequence[Mark], at: int) -> bool:
    """Whether a year or an age dates a diagnosis or a treatment, rather than a step of the present illness."""
    return any("event" in mark.roles for mark in marks[max(0, at - 4) : at + 6])


def goes_on(marks: Sequence[Mark], first: int) -> bool:
    """Whether a sentence adds items to the history before it: "Antecedentes de asma. Gota. También glaucoma"."""
    if not marks or marks[0].first != first:
        return False
    if any(mark.roles & {"arrival", "now", "present", "relative"} for mark in marks):
        return False
    is_item = marks[0].roles is MENTION or "item" in marks[0].roles
    return "also" in marks[0].roles or (is_item and not any("verb" in mark.roles for mark in marks))
