from benchmarks.assertion import model_labelled, nubes_gold, read_archive, rows
from dolencia_core.records import Span

BRAT = """T1\tNegSynMarker 6 9\tsin
T2\tPhrase 10 24\tsignos de asma
T3\tDISO 20 24\tasma
R1\tScope Arg1:T1 Arg2:T2
"""


def test_disorders_take_their_scope_and_other_mentions_are_affirmed():
    gota, signs = Span(0, 4), Span(10, 24)  # "Gota, sin signos de asma"
    disorders, tagged = nubes_gold(BRAT, [gota, signs, Span(6, 24)])
    assert disorders == {Span(20, 24): {"negated"}, gota: set()}
    assert tagged == {signs: {"negated"}, gota: set()}


def test_a_row_gives_precision_recall_and_f1():
    results = [({"family"}, {"family"}), ({"family"}, set()), (set(), set())]
    assert list(rows("notes", ["family"], results)) == ["| notes | family | 2 of 3 | 1.000 | 0.500 | 0.667 |"]


def test_every_labelled_mention_is_whole_words_of_a_public_report(shared_data):
    texts = read_archive(shared_data / "unlabelled")
    for name, gold in model_labelled().items():
        text = texts[f"{name}.txt"]
        for span in gold:
            assert text[span.start].isalnum() and not text[span.start - 1].isalpha(), (name, span)


def test_each_kind_has_enough_labelled_mentions():
    labels = [kinds for gold in model_labelled().values() for kinds in gold.values()]
    assert len(labels) >= 200
    assert all(sum(kind in kinds for kinds in labels) >= 30 for kind in ("family", "historical", "hypothetical"))
