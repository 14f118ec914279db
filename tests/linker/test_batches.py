import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core import limits
from dolencia_core.errors import InputError, TooLargeError
from dolencia_core.records import Document, Failure, Span
from linker.batches import batched, checked_terms, screened


@pytest.mark.parametrize(
    ("text", "span", "problem"),
    [
        ("x" * (limits.NOTE_CHARACTERS + 1), None, "the limit is 1,000,000"),
        (None, None, "of the type NoneType"),
        (b"gota", None, "of the type bytes"),
        ("gota", (2, 5), "2-5 is not a stretch"),
        ("gota", (-1, 2), "is not a stretch"),
        ("gota", (2, 2), "is not a stretch"),
        ("gota", (0.0, 4.0), "not whole numbers"),
        ("x" * 2000, (0, limits.MENTION_CHARACTERS + 1), "over the limit of 1,000"),
    ],
    ids=range(8),
)
def test_a_bad_document_becomes_a_failure(text, span, problem):
    failure = screened(Document("n1", text, span and (Span(*span),)))
    assert failure.id == "n1"
    assert problem in failure.error


def test_what_is_at_the_limits_passes():
    document = Document("n1", "x" * limits.NOTE_CHARACTERS, (Span(np.int64(0), limits.MENTION_CHARACTERS),))
    assert screened(document) is document
    assert screened(Failure("n2", "unreadable")) == Failure("n2", "unreadable")


def test_a_bare_string_is_no_document():
    with pytest.raises(InputError, match=r"Document\(id, text\)"):
        screened("gota")


def test_terms_are_checked():
    assert checked_terms(iter(["gota", "asma"])) == ["gota", "asma"]
    with pytest.raises(InputError, match="list of terms"):
        checked_terms("gota")
    with pytest.raises(InputError, match="Term 2 is of the type float"):
        checked_terms(["gota", float("nan")])
    with pytest.raises(TooLargeError, match="Term 1 is over"):
        checked_terms(["x" * (limits.MENTION_CHARACTERS + 1)])


@given(st.lists(st.sampled_from([Failure("f", ""), *(Document("d", "x" * n) for n in (0, 500, 20_000))]), max_size=99))
def test_batches_keep_the_order_and_stay_small(documents):
    batches = list(batched(documents))
    assert [document for batch in batches for document in batch] == documents
    for batch in batches:
        assert 0 < len(batch) <= 32
        assert sum(len(getattr(document, "text", "")) for document in batch[:-1]) < 16_000


def test_too_many_given_mentions_are_refused():
    result = screened(Document("n", "asma", (Span(0, 4),) * (limits.NOTE_MENTIONS + 1)))
    assert result == Failure("n", "The note is given more than the limit of 100,000 mentions. Split it.")
