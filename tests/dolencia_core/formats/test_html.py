import json
import re

from hypothesis import given
from hypothesis import strategies as st

from dolencia_core.formats.html import page
from dolencia_core.records import AnnotatedDocument, Failure, Provenance

PROVENANCE = Provenance("r1", "t1")
PIECES = st.sampled_from(["</script>", "<!--", "<script>", "\r\n", "\0", "\ud83d ", "{0}"]) | st.text(max_size=4)


@given(st.lists(PIECES).map("".join))
def test_any_text_is_carried_whole_and_opens_no_element(text):
    html = "".join(page([AnnotatedDocument(text, text, ()), Failure(text, text)], Provenance(text, "t1")))
    carried = re.findall(r'<script type="application/json">([^<]*)</script>', html.encode().decode())
    assert [json.loads(fields) for fields in carried] == [
        {"release": text, "tagger": "t1"},
        {"id": text, "text": text, "mentions": []},
        {"id": text, "error": text},
    ]


def test_a_document_is_written_before_the_next_is_asked_for():
    documents = iter([AnnotatedDocument("a", "primera", ()), AnnotatedDocument("b", "segunda", ())])
    assert any("primera" in piece for piece in page(documents, PROVENANCE))
    assert next(documents).id == "b"
