import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core import limits
from dolencia_core.records import Failure, Span
from loaders.notes import Layout, Note, read_notes


@pytest.fixture
def read(tmp_path):
    def read(name, content, **layout):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_notes([tmp_path / name], Layout(**layout)))

    return read


def test_a_text_file_is_one_note_as_it_is(read):
    assert read("alta.1.txt", " Neumonía.\r\n".encode("cp1252")) == [Note("alta.1", " Neumonía.\r\n")]


def test_a_folder_is_read_in_order_and_loses_no_note(tmp_path):
    for name, content in {
        "b.TXT": "b",
        "a.txt": "a",
        "a.ann": "",
        "._a.txt": "",
        "c.pdf": "%PDF-1",
        "p/a.txt": "p",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    first, second, pdf, nested = read_notes([tmp_path])
    assert [first, second, nested] == [Note("a", "a"), Note("b", "b"), Note("p/a", "p")]
    assert "c.pdf is a PDF file" in pdf.error


def test_a_missing_file_and_an_empty_folder_are_failures(tmp_path):
    missing, empty = read_notes([tmp_path / "nope.txt", tmp_path])
    assert "nope.txt: No such file" in missing.error
    assert "holds no .txt files" in empty.error


def test_chosen_columns(read):
    content = 'Altas de enero\r\nINFORME;Nº episodio;NHC\r\n" Asma;\r\n""grave""";007;12\r\n'.encode("cp1252")
    notes = read("n.csv", content, id_column="nº episodio", text_column="informe", patient_column="nhc")
    assert notes == [Note("007", ' Asma;\r\n"grave"', patient="12")]


def test_excels_unicode_text_is_a_table(read):
    content = "ID\tText\r\nn1\tUña.\r\n".encode("utf-16")
    assert read("n.txt", content) == [Note("n1", "Uña.")]
    assert read("n.txt", content, kind="text") == [Note("n", "ID\tText\r\nn1\tUña.\r\n")]


def test_a_bad_row_does_not_stop_a_table(read):
    notes = read("n.csv", "id,text\nn1,a\nn2,SECRETO, b\n,c\nn1,d\n1.2E+15,e\nn3,\n")
    assert [notes[0], notes[-1]] == [Note("n1", "a"), Note("n3", "")]
    reasons = ["line 3: the header has 2", "line 4: there is no id", "line 5: an earlier note", "line 6: a spreadsheet"]
    for failure, reason in zip(notes[1:-1], reasons, strict=True):
        assert reason in failure.error
        assert "SECRETO" not in failure.error + failure.id


def test_json_lines(read):
    lines = [
        '{"ID": 17, "Text": "asma", "mentions": [{"start": 0, "end": 4}]}',
        "",
        '{"id": "n2", "text": "SECRETO',
        '{"id": "n3", "text": null}',
        '{"id": "n4", "text": "\\ud83d"}',
        '{"id": "n5", "text": "a", "mentions": [{"start": "0"}]}',
        "[" * 100_000,
        '{"id": "n7", "text": "a\u2028b"}',
    ]
    first, *failures, last = read("n.jsonl", "\r\n".join(lines))
    assert [first, last] == [Note("17", "asma", (Span(0, 4),)), Note("n7", "a\u2028b")]
    assert [failure.id for failure in failures[1:4]] == ["n3", "n4", "n5"]
    for number, failure in enumerate(failures, 3):
        assert f"line {number}: " in failure.error
        assert "SECRETO" not in failure.error


def test_a_json_array_is_named(read):
    [failure] = read("n.json", '[\n{"id": 1, "text": "a"}\n]')
    assert "not JSON Lines" in failure.error


def test_the_limits(read):
    longest = "é" * limits.NOTE_CHARACTERS
    fits, over, long_id, after = read("n.csv", f'id,text\na,"{longest}"\nb,"{longest}."\n{"c" * 501},x\nd,x\n')
    assert (fits.text, after.id) == (longest, "d")
    assert "limit of 1,000,000" in over.error
    assert "limit of 500" in long_id.error
    assert "limit of 1,000,000" in read("n.txt", longest * 3)[0].error


@given(st.lists(st.text(max_size=20), max_size=4), st.booleans())
def test_any_text_survives_json_lines(tmp_path_factory, texts, escaped):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    rows = (json.dumps({"id": id, "text": text}, ensure_ascii=escaped) + "\n" for id, text in enumerate(texts))
    path.write_bytes("".join(rows).encode())
    assert [note.text for note in read_notes([path])] == texts


@given(
    st.binary(max_size=60),
    st.sampled_from([b"", b"id,text\n", b"\xff\xfe", b'{"id":']),
    st.sampled_from(["csv", "jsonl", "txt"]),
)
def test_any_bytes_give_notes_or_failures(tmp_path_factory, data, opening, suffix):
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    path.write_bytes(opening + data)
    for note in read_notes([path]):
        assert path.name in note.error if isinstance(note, Failure) else (note.id + note.text).encode()
