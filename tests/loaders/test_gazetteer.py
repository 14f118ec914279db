import gzip

import pytest

from benchmarks.layouts import zipped
from dolencia_core.errors import InputError
from dolencia_core.terminology import Entry, Name
from loaders.gazetteer import read_gazetteers

HEADER = "code\tlanguage\tterm\tsemantic_tag\tmainterm\n"
TABLE = f"{HEADER}233604007\tes\tpulmonía (NAC)\ttrastorno\t0\n233604007\tes\tneumonía (trastorno)\t\t1\n".encode()
PNEUMONIA = Name("neumonía", "es", True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.tsv", TABLE),
        ("d.tsv.gz", gzip.compress(TABLE)),
        ("d.zip", zipped({"x/dictionary_distemist.tsv": TABLE, "x/links.tsv": b"filename\n"})),
    ],
    ids=["bare", "gzip", "zip"],
)
def test_terms_tags_and_the_main_term(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    entries = read_gazetteers([tmp_path / name]).entries
    assert entries == [Entry("233604007", (Name("pulmonía (NAC)"), PNEUMONIA), PNEUMONIA, "disorder")]


def test_a_local_table_joins_the_official_one(tmp_path):
    (tmp_path / "local.csv").write_bytes("Code;Term\r\n233604007;neumo\r\nLOCAL:1;riñón raro\r\n".encode("cp1252"))
    (tmp_path / "d.tsv").write_bytes(TABLE)
    pneumonia, local = read_gazetteers([tmp_path / "local.csv", tmp_path / "d.tsv"]).entries
    assert (pneumonia.display, len(pneumonia.names)) == (PNEUMONIA, 3)
    assert local == Entry("LOCAL:1", (Name("riñón raro"),))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "d.tsv has no usable rows"),
        ("233604007\tes\n", "d.tsv, line 2: .* columns"),
        ("233604007\tes\t\tdisorder\t1\n", "d.tsv, line 2: the term is empty"),
        ("8.82785E+17\tes\tasma\tdisorder\t1\n", "d.tsv, line 2: a spreadsheet has rounded"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, rows, message):
    (tmp_path / "d.tsv").write_text(HEADER + rows)
    with pytest.raises(InputError, match=message):
        read_gazetteers([tmp_path / "d.tsv"])
