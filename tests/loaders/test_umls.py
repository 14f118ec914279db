import pytest

from benchmarks.layouts import atom, full_umls, zipped
from dolencia_core.errors import InputError
from dolencia_core.terminology import Name
from loaders.semantic_tags import Scope
from loaders.umls import read_umls

US = ("ENG", "SNOMEDCT_US")
MRCONSO = "".join(
    [
        atom("C1", *US, "FN", "1", "Pneumonia (disorder)"),
        atom("C1", "SPA", "SCTSPA", "SY", "1", "pulmonía"),
        atom("C1", "SPA", "SCTSPA", "PT", "1", "neumonía"),
        atom("C1", "SPA", "SCTSPA", "IS", "1", "neumonía, SAI", "O"),
        atom("C1", "FRE", "MSHFRE", "MH", "D1", "Pneumopathie"),
        atom("C2", *US, "FN", "2", "Renal cyst (disorder)"),
        atom("C2", *US, "FN", "3", "Cystic kidney (morphologic abnormality)"),
        atom("C2", "ENG", "MSH", "ET", "D2", "CYSTIC KIDNEY"),
        atom("C2", "GER", "MSHGER", "ET", "D2", "Nierenzyste"),
        atom("C3", *US, "FN", "4", "History of asthma (situation)"),
        atom("C3", "SPA", "MDRSPA", "PT", "10", "antecedente de asma"),
        atom("C4", *US, "OAF", "5", "Dropsy (disorder)", "O"),
        atom("C4", "SPA", "SCTSPA", "PT", "5", "hidropesía"),
        atom("C5", "ENG", "MSH", "MH", "D5", "Aspirin"),
        atom("C6", "SPA", "SCTSPA", "FN", "6", "fiebre (hallazgo)"),
    ]
).encode()


@pytest.fixture
def meta(tmp_path):
    (tmp_path / "MRCONSO.RRF").write_bytes(MRCONSO)
    return tmp_path


def texts(source):
    return {entry.code: {name.text for name in entry.names} for entry in source.entries}


def test_active_diseases_get_every_language_and_no_name_of_a_concept_that_shares_their_cui(meta):
    assert texts(read_umls(meta)) == {
        "1": {"Pneumonia", "pulmonía", "neumonía", "Pneumopathie"},
        "2": {"Renal cyst", "Nierenzyste"},
        "3": {"Cystic kidney", "CYSTIC KIDNEY", "Nierenzyste"},
        "6": {"fiebre"},
    }


def test_display_tag_preferred_terms_and_suppression(meta):
    pneumonia, *_, fever = read_umls(meta).entries
    assert (pneumonia.display, pneumonia.suppressed_share) == (Name("neumonía", "es", True), 0.2)
    assert [(n.text, n.language) for n in pneumonia.names if n.preferred] == [
        ("neumonía", "es"),
        ("Pneumopathie", "fr"),
    ]
    assert (pneumonia.semantic_tag, fever.semantic_tag) == ("disorder", "finding")


def test_another_source_s_concepts_are_widened_outside_the_scope(meta):
    found = texts(read_umls(meta, Scope(codes={"4", "5"})))
    assert (found["4"], found["5"]) == ({"History of asthma", "antecedente de asma"}, {"hidropesía"})


def test_a_choice_of_languages_and_sources(meta):
    assert texts(read_umls(meta, languages=["SPA", "fr"]))["1"] == {"pulmonía", "neumonía", "Pneumopathie"}
    assert texts(read_umls(meta, vocabularies=["mshfre"])) == {"1": {"Pneumopathie"}}
    with pytest.raises(InputError, match="no usable rows of 'MESH'"):
        read_umls(meta, vocabularies=["MSH", "MESH"])


def test_every_way_to_hold_a_release_gives_the_same(meta):
    expected, cut = read_umls(meta / "MRCONSO.RRF").entries, MRCONSO.index("í".encode()) + 1
    (meta / "small.zip").write_bytes(zipped({"MRCONSO.RRF": MRCONSO}))
    full = read_umls(full_umls(meta / "full.zip", [MRCONSO[:cut], MRCONSO[cut:700], MRCONSO[700:]]))
    assert full.entries == read_umls(meta / "small.zip").entries == expected
    assert full.version == "2024AA"


def test_semantic_types_stand_in_for_missing_full_names(tmp_path):
    (tmp_path / "MRCONSO.RRF").write_text(atom("C1", *US, "PT", "1", "Gout") + atom("C2", *US, "PT", "2", "Aspirin"))
    (tmp_path / "MRSTY.RRF").write_text("C1|T047|B2|Disease or Syndrome|AT1||\nC2|T109|A1|Organic Chemical|AT2||\n")
    assert [(entry.code, entry.semantic_tag) for entry in read_umls(tmp_path).entries] == [("1", "disorder")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"MRCONSO.RRF": MRCONSO[:-20]}, r"MRCONSO.RRF, line 15: 14 columns where MRCONSO has 18"),
        ({"MRCONSO.RRF": atom("C5", "ENG", "MSH", "MH", "D5", "Aspirin").encode()}, "MRCONSO.RRF has no usable rows"),
        ({"MRCONSO.RRF.aa": MRCONSO, "MRCONSO.RRF.ac": MRCONSO}, "lacks the part MRCONSO.RRF.ab"),
        ({"a/MRCONSO.RRF": MRCONSO, "b/MRCONSO.RRF": MRCONSO}, "more than once"),
        ({"README": b""}, "holds no MRCONSO"),
    ],
)
def test_a_bad_release_is_refused(tmp_path, files, message):
    (tmp_path / "umls.zip").write_bytes(zipped(files))
    with pytest.raises(InputError, match=message):
        read_umls(tmp_path / "umls.zip")
