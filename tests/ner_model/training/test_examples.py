import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from dolencia_core.records import DISEASE, Annotation, LabelledText
from dolencia_core.runtime import TOKENIZER
from ner_model.labels import BEGIN, END, OUTSIDE, SINGLE
from ner_model.segment import Segmenter
from ner_model.tagger import BUNDLED
from ner_model.training.examples import UNKNOWN, examples, prepare
from ner_model.windows import MARKED, Speller

SENTENCE = "Tiene gota, insuficiencia renal y tos. "


@pytest.fixture(scope="module")
def prepared():
    text = SENTENCE * 20
    labels = {"gota": DISEASE, "insuficiencia renal": DISEASE, "tos": "SINTOMA"}
    spans = tuple(Annotation("n", *m.span(), m[0], labels[m[0]]) for m in re.finditer("|".join(labels), text))
    labelled = LabelledText("n", text, spans, frozenset(labels.values()))
    return prepare(labelled, [DISEASE, "SINTOMA", "FARMACO"], Segmenter())


@pytest.fixture(scope="module")
def speller():
    return Speller(Tokenizer.from_file(str(BUNDLED / TOKENIZER)))


def test_each_kind_has_its_labels_and_one_not_annotated_is_unknown(prepared):
    diseases, symptoms, drugs = zip(*(labels for _, labels in prepared.rows[:8]), strict=True)
    assert diseases == (OUTSIDE, SINGLE, OUTSIDE, BEGIN, END, OUTSIDE, OUTSIDE, OUTSIDE)
    assert symptoms == (*[OUTSIDE] * 6, SINGLE, OUTSIDE)
    assert set(drugs) == {UNKNOWN}


@given(st.integers(0, 1000), st.booleans())
def test_roughened_windows_keep_every_mention_with_valid_labels(prepared, speller, seed, marked):
    made = list(examples(prepared, speller, 128, marked, ["asma", "diabetes tipo 2"], random.Random(seed)))
    for example in made:
        assert len(example.ids) == len(example.shapes) == sum(example.sizes) + 2
        assert len(example.sizes) == len(example.labels)
        assert (example.shapes[0] == MARKED) == marked
    for kind, mentions in enumerate([40, 20]):
        path = "".join("OBIES"[labels[kind]] for example in made for labels in example.labels)
        assert re.fullmatch(f"(O*(S|BI*E)){{{mentions}}}O*", path)
    assert {labels[2] for example in made for labels in example.labels} == {UNKNOWN}
