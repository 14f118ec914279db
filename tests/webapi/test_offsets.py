import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core.errors import InputError
from dolencia_core.records import AnnotatedDocument, Assertion, Cue, Mention, Span
from webapi.offsets import Utf16

texts = st.text("añ\u0301 😀\U00020000\uffff")


@given(texts, texts, texts)
def test_offsets_are_those_of_the_encoded_text_and_come_back(before, inside, after):
    text, start, end = before + inside + after, len(before), len(before + inside)
    mention = Mention(inside, (), None, (), start, end, Assertion((Cue("negated", 0, start, before),)))
    [moved] = Utf16(text).document_out(AnnotatedDocument("n", text, (mention,))).mentions
    for placed in (moved, *moved.assertion.cues):
        assert text.encode("utf-16-le")[2 * placed.start : 2 * placed.end].decode("utf-16-le") == placed.text
    assert Utf16(text).span_in(Span(moved.start, moved.end)) == Span(start, end)


def test_an_offset_inside_a_pair_is_refused():
    with pytest.raises(InputError, match="surrogate"):
        Utf16("a😀😀").span_in(Span(0, 4))
