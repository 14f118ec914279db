"""Cues that come before their mentions. Each opens a scope, which lasts until something ends it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ner_model.assertion import history
from ner_model.assertion.lexicon import Mark
from ner_model.assertion.sentences import MENTION, NOTHING


@dataclass(frozen=True)
class Rule:
    """How far one kind of scope goes: so many words from its cue or its last item, or to a phrase of some role."""

    reach: int
    ends: frozenset[str]
    ends_once_filled: frozenset[str]
    """These belong to the cue while nothing else has come: "no presenta fiebre", but "sin fiebre presenta tos"."""


_TURNS = frozenset({"contrast", "except", "pause"})
_CLAUSES = frozenset({"link", "verb", "arrival", "now", "patient"})
RULES = {
    "negated": Rule(10, _TURNS | {"presupposes", "arrival"}, _CLAUSES),
    "uncertain": Rule(10, _TURNS, _CLAUSES | {"negated", "presupposes"}),
    "hypothetical": Rule(6, _TURNS | {"presupposes", "actual"}, (_CLAUSES - {"link"}) | {"advice", "cause"}),
    "historical": Rule(25, frozenset({"now", "present"}), frozenset({"arrival", "verb"})),
    "family": Rule(14, frozenset({"patient"}), frozenset({"arrival"})),
}
_LISTED = ("negated", "uncertain", "hypothetical")
_SEPARATORS = frozenset({"comma", "and"})
_LIST_BREAKS = _TURNS | {"verb", "arrival", "now", "negated", "uncertain", "after_negated"}
_LIGHT = frozenset({"filler", "verb", "link", "hedge", "lists", "suffers", "open", "now", *RULES})
_LONGEST_ITEM = 7
_NEEDS = {"conditional": "advice", "alarm": "help", "against": "protection"}
"""Roles that open a hypothetical scope only in a sentence that has the other."""
_ARTICLES = frozenset({"el", "la", "los", "las", "un", "una"})
_AIMS = frozenset({"de", "del", "para", "contra", "frente", "anti", ":", "-"})
_CONJUNCTIONS = frozenset({"y", "e", "o", "u", "ni", "/"})
_JOINTS = _CONJUNCTIONS | {",", "+", "[", "como", "tipo"}


@dataclass(slots=True)
class Scope:
    cue: Mark
    anchor: int
    """The word from which its reach is counted."""
    lists: bool = False
    filled: bool = False
    found: Mark | None = None
    """The last mention that it covers."""
    denied: bool = False
    """Whether it opened under a negation, with which it ends: "sin antecedentes de interés, con neumonía"."""
    complete: bool = False
    """Whether it has been said in full with no mention: "antecedentes de interés"."""


@dataclass
class _Walk:
    """One pass over a sentence, left to right."""

    words: Sequence[str]
    marks: Sequence[Mark]
    spent: set[Mark]
    scopes: dict[str, Scope] = field(default_factory=dict)
    outer: list[dict[str, Scope]] = field(default_factory=list)
    roles: frozenset[str] = frozenset()
    """Every role in the sentence."""
    arrived: bool = False

    def run(self) -> Iterator[tuple[Mark, str, Mark]]:
        self.roles = self.roles.union(*(mark.roles for mark in self.marks))
        edge = 0
        for at, mark in enumerate(self.marks):
            for kind, scope in list(self.scopes.items()):
                scope.filled |= mark.first > edge
                if mark.first - scope.anchor > RULES[kind].reach:
                    self._end(kind)
            if mark.roles is MENTION:
                yield from self._mention(at)
            elif mark.roles != {"filler"}:
                self._cue(at)
            edge = max(edge, mark.last)

    def _mention(self, at: int) -> Iterator[tuple[Mark, str, Mark]]:
        mention = self.marks[at]
        ahead = [mark for mark in self.marks[at + 1 : at + 8] if mark.roles is not MENTION]
        if ahead and ahead[0].first == mention.first and "name" not in ahead[0].roles:
            yield from ((mention, kind, ahead[0]) for kind in _swallowed(ahead[0], mention))
        if (before := self._before(at)).roles & {"next_historical"} and before not in self.spent:
            if "negated" not in self.scopes:
                yield mention, "historical", before
            elif not self.scopes["negated"].found:  # "Sin resolución de la neumonía" grants the pneumonia.
                self._end("negated")
        if "next_hypothetical" in before.roles and before.last == mention.first:
            yield mention, "hypothetical", before
        if (feared := self.scopes.get("hypothetical")) and not self._may_come(feared, at):
            self._end("hypothetical")
        hedged = any("hedge" in m.roles and mention.first <= m.first <= mention.last for m in ahead[:3])
        for kind, scope in self.scopes.items():
            doubted = kind == "negated" and (hedged or "hedge" in scope.cue.roles)
            yield mention, "uncertain" if doubted else kind, scope.cue
            scope.anchor, scope.filled, scope.found = max(scope.anchor, mention.last), True, mention

    def _may_come(self, scope: Scope, at: int) -> bool:
        """Whether a mention is what is feared or prevented, rather than its setting or its source."""
        between = self.words[(scope.found or scope.cue).last : self.marks[at].first]
        said = [word for word in between if word not in _ARTICLES]
        if said[-1:] == ["en"]:
            return "becomes" in self._before(at).roles
        if scope.found:
            return not between or not (_CONJUNCTIONS if "factors" in scope.cue.roles else _JOINTS).isdisjoint(said)
        return not said or "protection" not in scope.cue.roles or not _AIMS.isdisjoint(said)

    def _cue(self, at: int) -> None:
        mark = self.marks[at]
        if "open" in mark.roles:
            self.outer.append({kind: replace(scope) for kind, scope in self.scopes.items()})
        elif "close" in mark.roles and self.outer:
            self.scopes = {kind: replace(scope, anchor=mark.last) for kind, scope in self.outer.pop().items()}
        for kind, scope in list(self.scopes.items()):
            if self._ends(kind, scope, at):
                self._end(kind, spare="except" in mark.roles)
            else:
                scope.lists |= "verb" in mark.roles or "lists" in mark.roles
                scope.lists &= bool(scope.found) or "complete" not in mark.roles
                scope.complete |= "complete" in mark.roles and not scope.found
                scope.filled |= mark.roles.isdisjoint(_LIGHT)
                if not mark.roles.isdisjoint({"comma", "and", "or", "lists"}):
                    scope.anchor = max(scope.anchor, mark.last)
        self.arrived |= not mark.roles.isdisjoint({"arrival", "now", "present"})
        if mark not in self.spent and (opened := self._opens(at)):
            denial = self.scopes.get("negated")
            lists = "lists" in mark.roles or opened == "hypothetical" or (bool(denial) and "or" in mark.roles)
            denied = bool(denial) and opened not in ("negated", "hypothetical")
            self.scopes[opened] = Scope(mark, mark.last, lists, denied=denied)

    def _ends(self, kind: str, scope: Scope, at: int) -> bool:
        roles, rule = self.marks[at].roles, RULES[kind]
        filled = scope.filled or "protection" in scope.cue.roles  # "Pese a la profilaxis presentó" starts a clause.
        if roles & rule.ends or (filled and roles & rule.ends_once_filled):
            return kind != "historical" or self._leaves_the_past(scope, at)
        if scope.denied and kind not in _LISTED and "negated" in roles and (scope.complete or not scope.filled):
            return True  # "Sin antecedentes de interés ni hábitos tóxicos" denies two things.
        if kind == "historical" and "episode" in roles and "1999" in self.words[scope.cue.first : scope.cue.last]:
            return True  # "En 2015 ingresa por" dates the present episode.
        if kind == "family":
            return self._leaves_the_family(scope, at)
        if kind == "negated" and "complete" in roles and scope.filled:  # Items that run on with no punctuation.
            return any(m.roles is MENTION and m.first == self.marks[at].last for m in self.marks[at + 1 : at + 2])
        if kind in _LISTED and roles & _SEPARATORS:
            enclosed = bool(self.outer) and kind in self.outer[-1] and self.outer[-1][kind].cue == scope.cue
            return not enclosed and not self._list_goes_on(scope, at)
        return False

    def _leaves_the_family(self, scope: Scope, at: int) -> bool:
        mark = self.marks[at]
        if "verb" in mark.roles and self.words[mark.first - 2 : mark.first] == [",", "se"]:
            # "Dada la historia familiar, se diagnosticó" is of the patient, and "en la madre, se halló" is not.
            return "relative" not in scope.cue.roles or mark.first - 2 > scope.cue.last
        if "relative" in scope.cue.roles:
            if scope.found:
                return bool(mark.roles & {"now", "pause"}) and "same_subject" not in mark.roles
            return "tells" in mark.roles and self.words[mark.first - 1] != "se"
        # With no relative named, "…, diagnosticada de" and "…, con" go back to the patient.
        resumes = "suffers" in mark.roles or self.words[mark.first] == "con"
        return "therefore" in mark.roles or (bool(scope.found) and resumes and self.words[mark.first - 1] == ",")

    def _leaves_the_past(self, scope: Scope, at: int) -> bool:
        mark = self.marks[at]
        if not scope.denied and history.is_topic(self.words, scope.cue):
            return not mark.roles.isdisjoint({"episode", "present", *(("arrival", "now") if scope.found else ())})
        if "verb" in mark.roles:
            return self.words[mark.first - 1] in (("se", "y", "ni", ",", ";") if scope.found else ("se",))
        # "Tratada hace años por un cuadro de" says why.
        return scope.denied or "date" not in scope.cue.roles or "cause" not in self._before(at).roles

    def _end(self, kind: str, spare: bool = False) -> None:
        self.scopes.pop(kind, None)
        if kind == "negated" and not spare:
            self.scopes = {kind: scope for kind, scope in self.scopes.items() if not scope.denied}

    def _list_goes_on(self, scope: Scope, at: int) -> bool:
        """Whether what follows a comma or an "y" is one more item of the scope's list."""
        separator, ahead = self.marks[at], self.marks[at + 1 : at + 40]
        if not scope.filled:
            return False
        following = next((m for m in ahead if m.roles != {"filler"} and self.words[m.first] != "de"), NOTHING)
        if "and" in separator.roles and following.roles is MENTION and following.first - separator.last <= 1:
            return scope.lists or "negated" not in scope.cue.roles
        edge, bare = separator.last, True
        for mark in ahead:
            if mark.first - edge > _LONGEST_ITEM:
                return False
            if "or" in mark.roles or (scope.lists and "and" in mark.roles):
                return True
            if mark.roles & _LIST_BREAKS or (mark.first == edge and "link" in mark.roles):
                return False
            bare &= mark.roles is MENTION or "comma" in mark.roles
            if mark.roles is MENTION or mark.roles & _SEPARATORS:
                edge = mark.last
        return scope.lists and bare and "comma" in separator.roles

    def _opens(self, at: int) -> str | None:
        """The kind of scope that this mark opens here, if any."""
        mark, denial = self.marks[at], self.scopes.get("negated")
        if "name" in mark.roles and at and self.marks[at - 1].first == mark.first:
            return None
        if "hedge" in mark.roles and denial:
            if not denial.found:
                denial.cue = Mark(denial.cue.first, mark.last, denial.cue.roles | {"hedge"})
            return None
        if "relative" in mark.roles:
            return "family" if self._is_subject(at) else None
        if needs := next((_NEEDS[role] for role in _NEEDS if role in mark.roles), None):
            return "hypothetical" if needs in self.roles and "contrast" not in self._before(at).roles else None
        kind = next((kind for kind in RULES if kind in mark.roles), None)
        if kind == "uncertain" and denial and "adjective" in mark.roles and "link" not in self._before(at).roles:
            denial.anchor, denial.filled = mark.last, False  # "Sin imágenes sugestivas de" is a denial.
            return None
        if kind == "negated" and "or" in mark.roles and denial and "hedge" in denial.cue.roles:
            return None
        if kind == "historical" and not self._is_past(at):
            return None
        if kind == "family" and (open_ := self.scopes.get(kind)) and not open_.found:
            open_.anchor = max(open_.anchor, mark.last)
            return None
        if kind == "historical" and denial and (open_ := self.scopes.get(kind)) and open_.found and not open_.denied:
            return None  # "Antecedentes de asma, sin otros factores de riesgo, gota" is one list.
        return kind

    def _is_past(self, at: int) -> bool:
        """Whether a date or a story is of the past, rather than of what brought the patient."""
        roles = self.marks[at].roles
        if "story" in roles:
            return "negated" in self.scopes or not (self.arrived or history.is_recent(self.marks, at))
        if "moment" in roles and not history.is_past_event(self.marks, at):
            return False
        return not ("date" in roles and self.arrived)

    def _is_subject(self, at: int) -> bool:
        """Whether the note speaks of this relative, rather than of who came along or told the story."""
        before = self._before(at).roles
        if "household" in before:  # "Casada, con un hijo con asma", but "casada con dos hijos, con asma".
            after = [m for m in self.marks[at + 1 : at + 6] if "filler" not in m.roles and self.words[m.first] != "con"]
            if after and after[0].roles is MENTION:
                return True
        if before.isdisjoint({"companion", "household", "tells"}):
            return True
        if "cause" in before and self.words[self.marks[at].first - 1] == "por":  # "Cesárea por madre con".
            return True
        following = next((mark for mark in self.marks[at + 1 : at + 3] if "comma" not in mark.roles), NOTHING)
        if "tells" in before and "arrival" not in before:  # "Refiere un hermano con asma", but "refiere su madre que".
            return self.words[self.marks[at].first - 1] not in ("su", "sus", "la", "el", "los")
        return "suffers" in following.roles or (following.roles is MENTION and following.first == self.marks[at].last)

    def _before(self, at: int) -> Mark:
        """The mark just before this one, but for articles and the like."""
        edge = self.marks[at].first
        for mark in self.marks[max(0, at - 6) : at][::-1]:
            if mark.first >= edge:
                continue
            if mark.last < edge:
                break
            if "filler" not in mark.roles:
                return mark
            edge = mark.first
        return NOTHING


def leading(words: Sequence[str], marks: Sequence[Mark], spent: set[Mark]) -> Iterator[tuple[Mark, str, Mark]]:
    """Each mention of a sentence that an earlier cue speaks of, with the kind and the cue. ``spent`` open nothing."""
    return _Walk(words, marks, spent).run()


def open_at(words: Sequence[str], marks: Sequence[Mark], colon: int) -> dict[str, Mark]:
    """The cues still open at a colon that ends a line, by kind. They hold for the items listed below it."""
    item = Mark(colon, colon, MENTION)
    found = leading(words, [*(mark for mark in marks if mark.first < colon), item], set())
    return {kind: cue for mention, kind, cue in found if mention == item}


def _swallowed(cue: Mark, mention: Mark) -> list[str]:
    """What a cue at the head of a mention makes of it: "no fumador", "exfumador"."""
    if "next_historical" in cue.roles:
        return ["historical"]
    if cue.last >= mention.last:
        return []
    return ["family"] if "relative" in cue.roles else [kind for kind in RULES if kind in cue.roles]
