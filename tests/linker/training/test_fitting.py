from dataclasses import replace

import pytest

from dolencia_core.errors import InputError
from dolencia_core.records import Annotation
from linker.bundled import STARTER_RELEASE
from linker.ranking.rules import RulesRanker
from linker.release_files import ReleaseFiles
from linker.training.cases import held_out_settings, usage_of
from linker.training.fitting import fit_ranker, score_rules, tune_rules
from linker.training.folds import fold_of


@pytest.fixture(scope="module")
def annotations(annotator):
    """One report for each of some concepts. Every fifth is linked to its neighbour, so that there are misses."""
    concepts = [concept for concept in annotator.release.concepts.values() if concept.display][::150]
    return [
        Annotation(f"n{n}", 0, 1, concept.display, codes=(concepts[n - (n % 5 == 4)].code,), relation="EXACT")
        for n, concept in enumerate(concepts)
    ]


@pytest.fixture(scope="module")
def settings(annotator, annotations):
    encoders = [annotator.release.retriever.encoder] * 2
    negatives = ["paracetamol", "Valladolid"]
    return list(held_out_settings(ReleaseFiles(STARTER_RELEASE), encoders, annotations, {}, negatives, set()))


def test_usage_counts_reports_and_not_mentions():
    rows = [("a", "EXACT"), ("a", "EXACT"), ("b", "EXACT"), ("b", "NARROW")]
    assert usage_of(Annotation(report, 0, 1, "x", codes=("1",), relation=r) for report, r in rows) == {"1": (2, 1)}


def test_a_fold_remembers_nothing_of_its_own_reports(annotations, settings):
    assert sum(len(setting.cases) for setting in settings if setting.name == "plain") == len(annotations) + 2
    for setting in settings:
        others = {a.codes[0] for a in annotations if fold_of(a.document, 2) != setting.fold}
        assert set(setting.usage) <= others
        assert {hit.alias.code for term in setting.retrieved.values() for hit in term.memories} <= others


def test_a_fitted_ranker_gives_a_name_its_own_code(annotator, annotations, settings):
    ranker, held_out = fit_ranker(settings, usage_of(annotations))
    [term] = annotator.release.retriever.retrieve(["asma"])
    ranking = ranker.rank(term, annotator.release.concepts)
    assert (ranking.codes, len(held_out)) == (("195967001",), 2)
    assert 0.5 < ranking.confidence < 0.95


def test_too_few_mentions_are_refused(settings):
    with pytest.raises(InputError, match="at least 50"):
        fit_ranker([replace(setting, cases=setting.cases[:5]) for setting in settings], {})


def test_tuned_rules_are_no_worse_than_the_plain_ensemble(settings):
    plain = [setting for setting in settings if setting.name == "plain"]
    assert score_rules(tune_rules(settings, 2), plain).f1 >= score_rules(RulesRanker(), plain).f1 > 0.7
