"""Cues that follow their mention: "VIH (-)", "neumonía descartada", "IAM en 2010", "diabetes en su madre"."""

from collections.abc import Iterator, Sequence

from ner_model.assertion.lexicon import Mark
from ner_model.assertion.sentences import MENTION

_KINDS = ("negated", "uncertain", "historical", "family")
_TRAILING = frozenset(
    {
        "date",
        "relative",
        "denied_family",
        "minus",
        *(f"{place}_{kind}" for place in ("after", "last") for kind in _KINDS),
    }
)
_BARRIERS = frozenset({"contrast", "except", "presupposes", "verb", "arrival", "now", "pause", "negated", "uncertain"})
_BETWEEN = frozenset({":", "[", "=", "-"})
_PHRASE_ENDS = frozenset({".", ",", ";", "]", "\n", "y", "e", "pero"})
_MEANS = frozenset({"por", "mediante", "con", "tras", "en"})
_LOOK_BACK = 40
_DATE_REACH = 7


def trailing(words: Sequence[str], marks: Sequence[Mark]) -> Iterator[tuple[Mark, str, Mark]]:
    """Each mention of a sentence that a later cue speaks of, with the kind and the cue."""
    for at, cue in enumerate(marks):
        if cue.roles.isdisjoint(_TRAILING) or not (kind := _kind(words, cue)):
            continue
        before = marks[max(0, at - _LOOK_BACK) : at][::-1]
        if "minus" in cue.roles and any("minus" in m.roles and not _kind(words, m) for m in before):
            continue
        if "denied_family" in cue.roles and not any("negated" in mark.roles for mark in before[:4]):
            continue
        if "date" in cue.roles:
            mentions = _dated(words, cue, before)
        elif "relative" in cue.roles:
            mentions = _of_relative(words, cue, before)
        else:
            mentions = _adjacent(words, cue, cue.first, before)
            if "after_negated" in cue.roles:
                mentions = _tested(words, before) or [m for m in mentions if _is_result(words, m, cue)]
        for mention in mentions:
            yield mention, kind, cue


def _kind(words: Sequence[str], cue: Mark) -> str | None:
    if "date" in cue.roles:
        return "historical"
    if cue.roles & {"relative", "denied_family"}:
        return "family"
    following = words[cue.last] if cue.last < len(words) else "."
    if "minus" in cue.roles:
        return "negated" if following in (",", ".", ";") else None
    is_last = following in _PHRASE_ENDS or (following in _MEANS and "lists" in cue.roles)
    return next((k for k in _KINDS if f"after_{k}" in cue.roles or (is_last and f"last_{k}" in cue.roles)), None)


def _adjacent(words: Sequence[str], cue: Mark, edge: int, before: Sequence[Mark]) -> list[Mark]:
    """The mentions that end at ``edge`` but for little words, and the one joined to them if the cue is plural."""
    fillers = {at for mark in before if "filler" in mark.roles for at in range(mark.first, mark.last)}
    mentions = [mark for mark in before if mark.roles is MENTION]
    found: list[Mark] = []
    while edge > 0 and not (found := [mention for mention in mentions if mention.first < edge <= mention.last]):
        if edge > 3 and words[edge - 3 : edge : 2] == ["[", "]"] and words[edge - 2].isalpha():
            return [m for m in mentions if m.last == edge - 3 or m.first == edge - 2]  # "Lupus (LES) materno".
        if edge - 1 not in fillers and words[edge - 1] not in _BETWEEN:
            return []
        edge -= 1
    if found and (words[cue.last - 1].endswith(("os", "as", "es")) or "relative" in cue.roles):
        joint = found[-1].first - 1
        if words[joint] in ("y", "e", "o") and not any("relative" in mark.roles for mark in before):
            found += [mention for mention in mentions if mention.last == joint]
    return found


def _is_result(words: Sequence[str], mention: Mark, cue: Mark) -> bool:
    """Within a mention, "negativo" denies "VIH" or "hepatitis B", but describes "endocarditis con cultivo"."""
    name = [word for word in words[mention.first : min(cue.first, mention.first + 4)] if len(word) > 1]
    return mention.last <= cue.first or len(name) == 1


def _tested(words: Sequence[str], before: Sequence[Mark]) -> list[Mark]:
    """The mentions between a test and its result: "serologías de lúes, VIH y hepatitis negativas"."""
    for at, mark in enumerate(before):
        if "test" in mark.roles:
            return [mention for mention in before[:at] if mention.roles is MENTION]
        if not mark.roles.isdisjoint(_BARRIERS | {"after_negated", "positive"}) or (words[mark.first] == "con" and at):
            break
    return []


def _dated(words: Sequence[str], cue: Mark, before: Sequence[Mark]) -> list[Mark]:
    for mark in before:
        if mark.roles is MENTION:
            arrived = any(not other.roles.isdisjoint({"arrival", "now", "present"}) for other in before)
            aside = words[mark.first - 1] == "[" and "]" in words[mark.last : mark.last + 1]  # "Lupus (LES)".
            named = [m for m in before if aside and m.roles is MENTION and m.last == mark.first - 1]
            return [mark, *named] if cue.first - mark.last <= _DATE_REACH and not arrived else []
        is_participle = words[mark.last - 1].endswith(("ado", "ido"))
        if mark.roles & (_BARRIERS | {"comma", "and", "relative", "historical"}) and not is_participle:
            break
    return []


def _of_relative(words: Sequence[str], cue: Mark, before: Sequence[Mark]) -> list[Mark]:
    """The mention in "diabetes en su madre" or "diabetes (madre)"."""
    for edge in range(cue.first - 1, max(0, cue.first - 4), -1):
        if words[edge] == "en" or (words[edge] == "[" and words[cue.last : cue.last + 1] != ["con"]):
            return _adjacent(words, cue, edge, before)
        if words[edge] == "del" or (words[edge] == "de" and words[edge + 1] in ("su", "la")):
            return _adjacent(words, cue, edge, before)
        if words[edge] not in ("su", "sus", "el", "la", "los", "un", "una", "dos", "tres", "9", "ambos"):
            break
    return []
