"""The paper's analysis of linking: a release links the gold mentions in each step of the ablation."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dolencia.report.comparison import Figures
from dolencia_core import limits
from dolencia_core.records import Annotation, Link, Span
from dolencia_core.scoring import Bin, Score, reliability, total
from dolencia_core.terminology import Concept
from dolencia_core.text import normalise
from linker.linking import Linker, Options
from linker.ranking import Ranker
from linker.ranking.rules import RulesRanker
from linker.release import Release

ENSEMBLE, RULES, WHOLE = "ensemble", "+ rules", "+ abbreviations, composites and context"
"""Steps that the rest of the analysis looks into. ``WHOLE`` is the linker as ``annotate`` runs it."""

_TERMS_A_SEARCH = 128


class Answer(NamedTuple):
    """What one step made of a gold mention. ``candidates`` are codes, best first."""

    gold: Annotation
    codes: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    confidence: float | None = None

    @property
    def right(self) -> bool:
        return set(self.codes) == set(self.gold.codes)

    @property
    def score(self) -> Score:
        return Score(self.right, bool(self.codes), self.right, 1)


@dataclass(frozen=True)
class Analysis:
    """On gold mentions, recall is accuracy. ``calibration`` is empty for a release with no fitted ranker."""

    ablation: Mapping[str, Figures]
    at_k: Mapping[int, Score]
    semantic_types: Mapping[str, Counter[str]]
    calibration: Sequence[Bin]
    familiarity: Mapping[str, Score]


def analyse(release: Release, gold: Sequence[Annotation], texts: Mapping[str, str]) -> Analysis:
    """``gold`` rows have codes. A row whose document is not in ``texts`` is linked as a bare term."""
    steps = link_in_steps(release, gold, texts)
    whole = steps[WHOLE]
    answered = {
        "gold": [row.codes for row in gold],
        "before reranking": [answer.codes for answer in steps[ENSEMBLE]],
        "after the rules": [answer.codes for answer in steps[RULES]],
        "whole linker": [answer.codes for answer in whole],
    }
    seen = release.retriever.memory.recalls
    return Analysis(
        {name: figures(answers) for name, answers in steps.items()},
        {k: score_at(k, whole) for k in range(1, 11)},
        {name: semantic_types(codes, release.concepts) for name, codes in answered.items()},
        reliability((a.confidence, a.right) for a in whole if a.confidence is not None),
        {
            "seen": total(a.score for a in whole if normalise(a.gold.text) in seen),
            "unseen": total(a.score for a in whole if normalise(a.gold.text) not in seen),
        },
    )


def rankers(release: Release) -> dict[str, Ranker]:
    """The paper's five steps, then the learned ranker where the release has one."""
    plain = RulesRanker(lookup=False)
    steps: dict[str, Ranker] = {
        "n-grams": replace(plain, dense_k=0),
        "encoder": replace(plain, ngram_k=0),
        ENSEMBLE: plain,
        RULES: replace(release.rules, lookup=False),
        "+ lookup": replace(release.rules, lookup=True),
    }
    return steps | ({"learned ranker": release.learned} if release.learned else {})


def link_in_steps(release: Release, gold: Sequence[Annotation], texts: Mapping[str, str]) -> dict[str, list[Answer]]:
    """Each step's answers, in the order of ``gold``. As in the paper, the rankers see a mention as it is written."""
    chosen = rankers(release)
    steps = {name: [Answer(row) for row in gold] for name in chosen}
    places = defaultdict(list)
    for place, row in enumerate(gold):
        places[row.text[: limits.MENTION_CHARACTERS]].append(place)
    terms = [term for term in places if normalise(term)]
    for start in range(0, len(terms), _TERMS_A_SEARCH):
        for retrieved in release.retriever.retrieve(terms[start : start + _TERMS_A_SEARCH]):
            for name, ranker in chosen.items():
                ranking = ranker.rank(retrieved, release.concepts)
                candidates = tuple(candidate.code for candidate in ranking.candidates)
                for place in places[retrieved.text]:
                    steps[name][place] = Answer(gold[place], ranking.codes, candidates, ranking.confidence)

    steps[WHOLE] = [
        Answer(row, link.codes, tuple(candidate.concept.code for candidate in link.candidates), link.confidence)
        for row, link in zip(gold, _link_whole(release, gold, texts), strict=True)
    ]
    if release.learned:
        least = Options().min_confidence
        steps[f"+ abstaining below {least}"] = [
            a._replace(codes=()) if a.confidence is not None and a.confidence < least else a for a in steps[WHOLE]
        ]
    return steps


def figures(answers: Sequence[Answer]) -> Figures:
    documents = defaultdict(list)
    for answer in answers:
        documents[answer.gold.document].append(answer.score)
    return Figures.of([total(scores) for scores in documents.values()])


def score_at(k: int, answers: Sequence[Answer]) -> Score:
    """Each of the first k candidates is a prediction. A mention is found when all of its codes are among them."""
    tops = [(set(answer.gold.codes), set(answer.candidates[:k])) for answer in answers]
    return total(Score(len(gold & top), len(top), gold <= top, 1) for gold, top in tops)


def semantic_types(answers: Sequence[tuple[str, ...]], concepts: Mapping[str, Concept]) -> Counter[str]:
    def tag(code: str) -> str:
        return (concepts[code].semantic_tag or "no tag") if code in concepts else "not in the release"

    return Counter(name for codes in answers for name in list(map(tag, codes)) or ["no code"])


def _link_whole(release: Release, gold: Sequence[Annotation], texts: Mapping[str, str]) -> list[Link]:
    in_notes = defaultdict(list)
    for row in gold:
        in_notes[row.document].append(row)
    groups = [rows for name, rows in in_notes.items() if name in texts]
    notes = [(texts[rows[0].document], [Span(row.start, row.end) for row in rows]) for rows in groups]
    bare = [row for row in gold if row.document not in texts]
    notes += [(row.text, [Span(0, len(row.text))]) for row in bare]
    linked = Linker(release, release.ranker()).link(notes, Options(top_k=10, min_confidence=0))
    order = [*(row for rows in groups for row in rows), *bare]
    links = dict(zip(order, (link for own in linked for link in own), strict=True))
    return [links[row] for row in gold]
