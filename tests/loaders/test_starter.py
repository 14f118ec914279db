from collections import Counter

import pytest
from stdnum import verhoeff

from dolencia_core.terminology import Entry, Name
from dolencia_core.text import normalise
from linker.bundled import STARTER_RELEASE, STARTER_TSV
from linker.release_files import ReleaseFiles
from loaders.starter import codes_named_from_links, read_starter


@pytest.fixture(scope="module")
def entries():
    return read_starter(STARTER_TSV).entries


def test_a_row_is_a_concept(tmp_path):
    path = tmp_path / "starter.tsv"
    path.write_text(
        "code\tsemantic_tag\tmeaning_from\tdisplay\taliases\n"
        "1\tdisorder\tgps\tgota\tpodagra|gotoso\n"
        "2\tfinding\tdistemist\ttos\t\n"
    )
    gout, cough = Name("gota", preferred=True), Name("tos", preferred=True)
    assert read_starter(path).entries == [
        Entry("1", (gout, Name("podagra"), Name("gotoso")), gout, "disorder"),
        Entry("2", (cough,), cough, "finding"),
    ]
    assert codes_named_from_links(path) == {"2"}


def test_the_starter_is_full(entries):
    assert len(entries) >= 18_000
    assert [entry.code for entry in entries if not all(normalise(name.text) for name in entry.names)] == []
    assert all(entry.semantic_tag for entry in entries)


def test_every_code_is_a_concept_id_with_a_valid_check_digit(entries):
    codes = [entry.code for entry in entries]
    assert [code for code in codes if not verhoeff.is_valid(code) or code[-3:-1] not in ("00", "10")] == []


def test_no_code_is_repeated(entries):
    assert [code for code, times in Counter(entry.code for entry in entries).items() if times > 1] == []


def test_the_bundled_release_is_built_from_the_starter(entries):
    [source] = ReleaseFiles(STARTER_RELEASE).sources()
    differing = len(set(source.entries) ^ set(entries))
    assert differing == 0, "Rebuild it: python -m linker.bundled"
