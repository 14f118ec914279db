import csv
import io
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core import limits
from dolencia_core.errors import InputError, TooLargeError
from loaders.decoding import decode
from loaders.tables import parse_table, read_table, read_text

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
ROWS = [{"code": "1", "term": "neumonía"}, {"code": "2", "term": "“uña” encarnada"}]


@pytest.fixture
def table(tmp_path):
    def read(content, encoding="utf-8", optional=()):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return [row for _, row in read_table(path, ["code", "term"], optional)]

    return read


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("text", ["ñ", "¿Neumonía?", "Tª 38,5 ºC ± 2 µg – 5 €\r\nAÑOS\r", "EPOC", ""])
def test_text_is_the_same_in_every_encoding_and_keeps_its_line_ends(tmp_path, text, encoding):
    (tmp_path / "n.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "n.txt") == text


@given(
    st.lists(st.sampled_from(["año", "vía", "Ñ", "ÚLCERA", "¿", "º", "é", "tos", "½", "ü"])), st.sampled_from(ENCODINGS)
)
def test_any_spanish_words_decode(words, encoding):
    assert decode(" ".join(words).encode(encoding), "n") == " ".join(words)


@pytest.mark.parametrize("encoding", [*ENCODINGS, "utf-16-le"])
@pytest.mark.parametrize(
    "content",
    [
        "code\tterm\n1\tneumonía\n2\t“uña” encarnada\n",
        "code;term\r\n1;neumonía\r\n;\r\n\r\n2;“uña” encarnada",
        '"code","term"\r"1","neumonía"\r"2","“uña” encarnada"\r',
        "Lista de términos; código, 2024\n\n TERM ;Code\nneumonía ; 1\n“uña” encarnada;2;\n",
        "sep=;\ncode;term\n1;neumonía\nCode;Term\n2;“uña” encarnada\n",
    ],
)
def test_saved_forms_give_the_clean_result(table, content, encoding):
    assert table(content, encoding) == ROWS


def test_the_first_accent_may_come_late(table):
    assert table("code,term\n" + "1,asma\n" * 40_000 + "2,uña\n", "cp1252")[-1]["term"] == "uña"


def test_a_missing_optional_column_is_empty(table):
    assert table("code,term\n1,asma\n", optional=["language"]) == [{"code": "1", "term": "asma", "language": ""}]


def test_bare_quotation_marks_are_text(table):
    terms = ['lesión en "diana"', '"pie caído" derecho', '"mal de', 'Pott"', '"sin cerrar']
    content = "code\tterm\n" + "".join(f"1\t{term}\n" for term in terms)
    assert [row["term"] for row in table(content)] == terms


@given(st.lists(st.text('aé ,;"\r\n', max_size=8), max_size=6), st.sampled_from("\t,;"), st.sampled_from([0, 1]))
def test_what_a_spreadsheet_writes_is_read_back(texts, delimiter, quoting):
    rows = [{"id": f"n{number}", "text": text} for number, text in enumerate(texts)]
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([["id", "text"], *map(dict.values, rows)])
    file.seek(0)
    assert [row for _, row in parse_table(file, "t", ["id", "text"])] == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('code,term\n1,"a\nb"\n\nSECRETO\n', "line 5: the header has 2 columns and this row 1"),
        ("code,term\n1,SECRETO,más\n", "line 2: the header has 2 columns and this row 3"),
        ('code,term\n1,"SECRETO\n2,"b"\n', "line 2: a quoted cell does not end"),
        ("code,SECRETO\n1,a\n", "lacks the column term"),
        ("", "lacks the columns code, term"),
        ("code,term,Term\n1,a,b\n", "column term twice"),
        (("code,term\n" + "1,uña\n" * 9_000).encode() + b"2,SECRETO\xf1\n", "line 9002: some bytes"),
        (b"%PDF-1.7\nSECRETO", "a PDF file"),
        (b"PK\x03\x04SECRETO", "Word or Excel"),
        (b"{\\rtf1 SECRETO}", "RTF"),
        (bytes(range(256)), "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_errors_name_the_place_and_quote_nothing(table, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}") as error:
        table(content)
    assert "SECRETO" not in str(error.value).split("table.csv")[1]


def test_an_endless_line_is_refused(table, monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 50)
    with pytest.raises(TooLargeError, match="line 2"):
        table("code,term\n1," + "a" * 50)


def test_a_big_table_streams(tmp_path):
    path = tmp_path / "big.csv"
    path.write_text("code,term\n" + f"1,{'uña ' * 500}\n" * 4_000, encoding="utf-8")
    rows = read_table(path, ["code", "term"])
    next(rows)
    tracemalloc.start()
    count = sum(1 for _ in rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3_999
    assert peak < path.stat().st_size / 20
