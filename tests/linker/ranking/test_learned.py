from dataclasses import replace

import pytest

from linker.memory import Recall
from linker.ranking.features import describe
from linker.ranking.learned import LearnedRanker

GOUT, ASTHMA = "90560007", "195967001"


@pytest.fixture
def release(annotator):
    return annotator.release


def test_candidates_come_best_first_and_the_best_has_the_confidence(release):
    [term] = release.retriever.retrieve(["gota"])
    ranking = release.learned.rank(term, release.concepts)
    scores = [candidate.score for candidate in ranking.candidates]
    assert ranking.codes == (GOUT,)
    assert scores == sorted(scores, reverse=True)
    assert scores[0] == pytest.approx(ranking.confidence)
    assert LearnedRanker.from_json(release.learned.to_json()).rank(term, release.concepts) == ranking


def test_an_opposite_is_marked(release):
    [term] = release.retriever.retrieve(["pancreatitis aguda"])
    described = describe(term, release.concepts, {})
    marked = {release.concepts[c].display: it for c, it in zip(described.codes, described.contradicts, strict=True)}
    assert not marked.pop("pancreatitis aguda")
    assert all(contradicts for display, contradicts in marked.items() if display == "pancreatitis crónica")
    assert any(marked.values())


def test_an_identical_annotation_goes_first_with_a_code_by_default(release):
    [term] = release.retriever.retrieve(["gota"])
    ranking = release.learned.rank(replace(term, recall=Recall((ASTHMA,), 1, 1.0)), release.concepts)
    assert (ranking.codes, ranking.recalled) == ((ASTHMA,), True)
    assert [candidate.code for candidate in ranking.candidates[:2]] == [ASTHMA, GOUT]
    assert ranking.confidence >= 0.5


def test_nothing_retrieved_is_no_code(release):
    [term] = release.retriever.retrieve(["gota"])
    ranking = release.learned.rank(replace(term, hits=[]), release.concepts)
    assert (ranking.codes, ranking.confidence) == ((), 0)


@pytest.mark.parametrize(
    ("variant", "name"),
    [
        ("cólicos biliares", "cólico biliar"),
        ("convulsiones febriles", "convulsión febril"),
        ("transtorno de ansiedad", "trastorno de ansiedad"),
        ("angina post infarto", "angina postinfarto"),
        ("artrosis gleno-humeral", "artrosis glenohumeral"),
    ],
)
def test_a_plural_or_another_spelling_gets_the_code_of_its_name(annotator, variant, name):
    given, expected = annotator.link([variant, name])
    assert given.codes == expected.codes != ()
