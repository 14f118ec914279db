import pytest

from dolencia_core.errors import InputError
from dolencia_core.records import Annotation, Document, Failure, Span
from loaders.corpus import read_annotations, read_corpus
from loaders.mentions import GivenMentions

HEADER = "filename\tlabel\toff0\toff1\tspan\tcode\n"
TEXT = "Con asma y\nneumonía grave."


@pytest.fixture
def tsv(tmp_path):
    (tmp_path / "n1.txt").write_bytes(TEXT.encode())

    def write(rows, header=HEADER, encoding="utf-8"):
        (tmp_path / "a.tsv").write_bytes((header + rows).encode(encoding))
        return tmp_path / "a.tsv"

    return write


def test_codes_composites_and_nomap(tsv):
    rows = "".join(f"n1\tENFERMEDAD\t4\t8\tasma\t{code}\n" for code in ["NOMAP", "44054006+84114007", "A|B"])
    assert [row.codes for row in read_annotations(tsv(rows))] == [(), ("44054006", "84114007"), ("A", "B")]


def test_a_sheet_from_excel(tsv):
    path = tsv(
        '"neumonía";n1;1.011;1019,0;\r\n;Total;1011;1019;\r\n', "Enlaces\r\nSpan;FileName;OFF0;OFF1;Code\r\n", "cp1252"
    )
    assert read_annotations(path) == [Annotation("n1", 1011, 1019, "neumonía")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("n1\tENFERMEDAD\tSECRETO\t8\tasma\t", "off0 is not a whole number"),
        ("n1\tENFERMEDAD\t4\t-8\tasma\t", "off1 is not a whole number"),
        ("n1\tENFERMEDAD\t8\t4\tasma\t", "off0 is past off1"),
        ("n1\tENFERMEDAD\t4\t8\tSECRETO", "the header has 6 columns and this row 5"),
        ("n1\tENFERMEDAD\t4\t8\tasma\t44054006+1.23457E+14", r"a spreadsheet has rounded the code 1\.23457E\+14"),
        ("n1\tENFERMEDAD\t4\t8\tSECRETO\t", "the offsets 4-8 do not hold the span's text in n1"),
        ("n1\tENFERMEDAD\t4\t80\t\t", "the offsets 4-80 run past the end"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tsv, tmp_path, row, message):
    with pytest.raises(InputError, match=rf"a\.tsv, line 2: {message}") as error:
        read_corpus([tsv(row)], [tmp_path])
    assert "SECRETO" not in str(error.value).split("a.tsv")[1]


def test_offsets_alone_and_a_span_over_a_line_break(tsv, tmp_path):
    [text] = read_corpus([tsv("es-n1\t4\t8\n", "filename\toff0\toff1\n")], [tmp_path])
    assert (text.id, text.text, text.annotations) == ("n1", TEXT, (Annotation("es-n1", 4, 8, ""),))
    [text] = read_corpus([tsv("n1\tENFERMEDAD\t4\t19\tasma y neumonía\t\n")], [tmp_path])
    assert text.annotations[0].end == 19


def test_brat_with_fragments_and_codes(tsv, tmp_path):
    lines = "T1\tDISEASE 4 8;20 25\tasma grave\r\nA1\tNegated T1\r\nN1\tReference T1 SCT:195967001\tasma\r\n"
    (tmp_path / "n1.ann").write_bytes(lines.encode("utf-16"))
    [text] = read_corpus([tmp_path], [])
    assert text.annotations == (Annotation("n1", 4, 25, "asma grave", codes=("195967001",)),)


def test_a_bad_brat_line(tmp_path):
    (tmp_path / "n1.ann").write_text("T1\tENFERMEDAD 4 8\tasma\nT2\tENFERMEDAD 4\tasma\n")
    with pytest.raises(InputError, match=r"n1\.ann, line 2: this is no brat span"):
        read_annotations(tmp_path)


def test_given_mentions_are_the_diseases_in_order_and_once(tsv):
    rows = ["n1\tENFERMEDAD\t11\t19", "n1\tENFERMEDAD\t4\t8", "n1\tENFERMEDAD\t4\t8", "n1\tSINTOMA\t0\t3", "n9\t\t0\t3"]
    given = GivenMentions(tsv("\n".join(rows), "filename\tlabel\toff0\toff1\n"))
    assert given.attach(Document("n1", TEXT)).mentions == (Span(4, 8), Span(11, 19))
    assert given.attach(Document("n2", TEXT)).mentions == ()
    assert given.unused == {"n9"}


def test_given_mentions_that_drifted_fail_their_note(tsv):
    given = GivenMentions(tsv("n1\tENFERMEDAD\t11\t19\tneumonía\t\n"))
    result = given.attach(Document("n1", TEXT.replace("\n", "\r\n")))
    assert isinstance(result, Failure)
    assert "CRLF" in result.error


def test_distemist_loads(shared_data):
    train = shared_data / "distemist/train"
    corpus = read_corpus([train / "mentions.tsv"], [train / "text_files"])
    assert (len(corpus), sum(len(text.annotations) for text in corpus)) == (633, 7_109)
    assert len(read_annotations(train / "links.tsv")) == 4_180
