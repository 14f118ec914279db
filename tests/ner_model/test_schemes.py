import numpy as np
import pytest

from dolencia_core.errors import ModelError
from ner_model.labels import span_probabilities
from ner_model.schemes import Scheme


def scheme(names, wanted=""):
    return Scheme.of(dict(enumerate(names.split())), {}, "tagger", wanted)


def spans(names, tagged, wanted=""):
    logits = np.array([[12.0 * (name == label) for name in names.split()] for label in tagged.split()], np.float32)
    return {span for span, p in span_probabilities(scheme(names, wanted).scores(logits)).items() if p > 0.99}


@pytest.mark.parametrize(
    ("names", "tagged"),
    [
        ("O B-ENFERMEDAD I-ENFERMEDAD", "B-ENFERMEDAD I-ENFERMEDAD I-ENFERMEDAD O B-ENFERMEDAD"),
        ("B I O", "B I I O B"),
        ("B I O", "I I I O I"),
        ("O I-X", "I-X I-X I-X O I-X"),
        ("O ENFERMEDAD SINTOMA", "ENFERMEDAD ENFERMEDAD ENFERMEDAD SINTOMA ENFERMEDAD"),
        ("O B I E S", "B I E O S"),
        ("O B-X I-X L-X U-X", "B-X I-X L-X O U-X"),
        ("O B M E S", "B M E O S"),
        ("O I E", "I I E O E"),
        ("O B I E", "B I E O B"),
        ("O Disease_B Disease_I", "Disease_B Disease_I Disease_I O Disease_B"),
        ("O B-Diagnostic_procedure B-DISO I-DISO", "B-DISO I-DISO I-DISO B-Diagnostic_procedure B-DISO"),
        ("PAD O B I", "B I I PAD B"),
    ],
)
def test_each_scheme_gives_the_same_spans(names, tagged):
    assert spans(names, tagged) == {(0, 3), (4, 5)}


@pytest.mark.parametrize(("names", "tagged"), [("O B I", "B I B"), ("O B I", "I I B"), ("O B I E S", "B E S")])
def test_adjacent_mentions_stay_apart(names, tagged):
    assert spans(names, tagged) == {(0, 2), (2, 3)}


def test_a_spans_probability_is_the_models():
    logits = np.log(np.array([[0.3, 0.7, 1e-9], [1, 1e-9, 1e-9]], np.float32))
    assert span_probabilities(scheme("O B I").scores(logits)) == {(0, 1): pytest.approx(0.7)}


def test_names_may_be_only_in_label2id():
    found = Scheme.of({n: f"LABEL_{n}" for n in range(3)}, {"B": 0, "I": 1, "O": 2}, "tagger")
    assert np.array_equal(found.roles, scheme("B I O").roles)


def test_another_type_can_be_chosen():
    assert spans("O B-ENFERMEDAD B-SINTOMA", "B-ENFERMEDAD B-SINTOMA", "síntoma") == {(1, 2)}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("O B-PER B-LOC", "only LOC, PER.*tagger#LOC"),
        ("LABEL_0 LABEL_1", "id2label"),
        ("POSITIVE NEGATIVE", "id2label"),
    ],
)
def test_labels_that_say_nothing_of_diseases_are_refused(names, message):
    with pytest.raises(ModelError, match=message):
        scheme(names)
