import random

from linker.training.pairs import Anchor, Group, make_batches, make_groups


def test_synonyms_join_their_concept_by_code_or_by_a_shared_name():
    coded = {"1": ["Gota", "gota", "?"], "2": ["asma"]}
    synonyms = [
        ("1", "Gout"),
        ("999", "a code with no Spanish name"),
        ("HP:1", "gout"),
        ("HP:1", "podagra"),
        ("HP:2", "gota"),
        ("HP:2", "asma"),
        ("HP:3", "tos"),
    ]
    assert make_groups(coded, synonyms) == {
        "1": Group("coded", ("gota", "gout", "podagra")),
        "2": Group("coded", ("asma",)),
        "HP:3": Group("HP", ("tos",)),
    }


def test_an_anchor_comes_with_a_synonym_its_rivals_and_its_opposite():
    groups = [Group("coded", ("hipoglucemia", "azucar bajo")), Group("coded", ("gota",)), Group("coded", ("asma",))]
    [batch] = make_batches([Anchor("hipoglucemia", 0)], [[0, 2]], groups, random.Random(1))
    assert [group for _, group in batch] == [0, 0, 2, 2, -1]
    assert [batch[1][0], batch[3][0], batch[4][0]] == ["azucar bajo", "asma", "hiperglucemia"]


def test_noise_never_empties_a_name_and_batches_stay_small():
    groups = [Group("coded", ("de", "a", "insuficiencia renal")), Group("coded", ("riñon",))]
    anchors = [Anchor(name, 0) for name in groups[0].names] * 200
    batches = make_batches(anchors, [[1]] * len(anchors), groups, random.Random(1))
    assert all(name.strip() for batch in batches for name, _ in batch)
    assert all(0 < len(batch) <= 201 for batch in batches)
    assert sum(group == 0 for batch in batches for _, group in batch) == 2 * len(anchors)
