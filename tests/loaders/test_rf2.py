import shutil
from pathlib import Path

import pytest

from benchmarks.layouts import write_rf2
from dolencia_core.errors import InputError
from loaders.rf2 import read_rf2
from loaders.rf2.ids import FULLY_SPECIFIED, ICD10_MAP, IS_A, PREFERRED, REPLACED_BY, SAME_AS, SPANISH_REFSET, SYNONYM
from loaders.semantic_tags import Scope

CORE, SPANISH_MODULE, NATIONAL_MODULE, DIALECT = "900000000000207008", "1000001", "11000999101", "5641000179103"
ENGLISH = {"1": "Pneumonia (disorder)", "2": "Fever (finding)", "3": "Sparrow (organism)", "4": "Gout (disorder)"}


@pytest.fixture
def packages(tmp_path):
    steps = [("5", "6"), ("6", "1"), ("7", "8"), ("8", "7"), ("9", "1"), ("9", "2"), ("10", "3")]
    international = write_rf2(
        tmp_path / "international",
        "20240101",
        CORE,
        concepts=[(code, int(code < 5)) for code in range(1, 12)],
        descriptions=[(f"e{code}", 1, code, "en", FULLY_SPECIFIED, name) for code, name in ENGLISH.items()],
        relationships=[("r1", 1, 1, 4, 0, IS_A), ("r2", 0, 1, 2, 0, IS_A), ("r3", 1, 1, 3, 0, "116676008")],
        associations=[(n, 1, (SAME_AS, REPLACED_BY)[n % 2], *step) for n, step in enumerate(steps)],
        maps=[
            ("m1", 1, ICD10_MAP, 1, 2, "", "TRUE", "", "B99"),
            ("m2", 1, ICD10_MAP, 1, 1, 1, "IFA newborn", "", "P23.9"),
            ("m3", 1, ICD10_MAP, 1, 1, 2, "OTHERWISE TRUE", "", "J18.9"),
            ("m4", 1, ICD10_MAP, 2, 1, 1, "TRUE", "", ""),
        ],
    )
    spanish = write_rf2(
        tmp_path / "spanish",
        "20240331",
        SPANISH_MODULE,
        "SpanishExtension",
        descriptions=[
            ("s1", 1, 1, "es", FULLY_SPECIFIED, "neumonía (trastorno)"),
            ("s2", 1, 1, "es", SYNONYM, "neumonía"),
            ("s3", 1, 1, "es", SYNONYM, '"mal" de pecho'),
            ("s4", 0, 1, "es", SYNONYM, "neumonía, SAI"),
            ("s5", 1, 2, "es", FULLY_SPECIFIED, "fiebre (hallazgo)"),
        ],
        languages=[("l1", 1, SPANISH_REFSET, "s2", PREFERRED)],
    )
    national = write_rf2(
        tmp_path / "national",
        "20240601",
        NATIONAL_MODULE,
        "SpainExtension",
        concepts=[(4, 0), (12, 1)],
        descriptions=[
            ("s3", 0, 1, "es", SYNONYM, '"mal" de pecho'),
            ("n1", 1, 1, "es-ES", SYNONYM, "pulmonía"),
            ("n2", 1, 12, "es-ES", FULLY_SPECIFIED, "empacho (trastorno)"),
        ],
        languages=[("l2", 1, DIALECT, "n1", PREFERRED)],
        members=[("x1", 1, "77", 5), ("x2", 0, "77", 2), ("x3", 1, "78", 12)],
    )
    return [international, Path(shutil.make_archive(spanish, "zip", spanish)), national]


def displays(source):
    return {entry.code: entry.display.text for entry in source.entries}


def test_the_spanish_edition_on_international(packages):
    source = read_rf2(packages[:2])
    pneumonia, fever, _ = source.entries
    assert displays(source) == {"1": "neumonía", "2": "fiebre", "4": "Gout"}
    assert pneumonia.names == (("neumonía", "es", True), ('"mal" de pecho', "es", False), ("Pneumonia", "en", True))
    assert (pneumonia.semantic_tag, pneumonia.parents, pneumonia.icd10) == ("disorder", ("4",), ("J18.9", "B99"))
    assert (fever.semantic_tag, fever.icd10) == ("finding", ())
    assert source.version == f"http://snomed.info/sct/{SPANISH_MODULE}/version/20240331"


def test_a_national_edition_wins_in_any_order(packages):
    source = read_rf2(packages)
    assert source == read_rf2(packages[::-1])
    assert displays(source) == {"1": "pulmonía", "12": "empacho", "2": "fiebre"}
    assert [name.text for name in source.entries[0].names] == ["pulmonía", "neumonía", "Pneumonia"]
    assert source.version == f"http://snomed.info/sct/{NATIONAL_MODULE}/version/20240601"
    assert displays(read_rf2(packages, dialects=[SPANISH_REFSET]))["1"] == "neumonía"


def test_a_module_that_only_gathers_others_names_the_edition(packages, tmp_path):
    rows = [("d1", 1, "", CORE), ("d2", 1, "", NATIONAL_MODULE)]
    top = write_rf2(tmp_path / "top", "20240701", "21000999102", dependencies=rows)
    assert read_rf2([*packages, top]).version == "http://snomed.info/sct/21000999102/version/20240701"


def test_replacements_follow_chains_but_not_loops_or_forks(packages):
    source = read_rf2(packages[:1], Scope(codes={"10"}))
    assert source.retired == {"5": "1", "6": "1", "7": None, "8": None, "9": None, "10": "3", "11": None}
    assert displays(source)["3"] == "Sparrow"


def test_a_refset_restricts(packages):
    source = read_rf2(packages, refsets=["77"])
    assert (displays(source), source.restricts) == ({"1": "pulmonía"}, True)


def test_what_the_packages_lack_is_named(packages):
    with pytest.raises(InputError, match="give the International release in the same load"):
        read_rf2(packages[1:])
    with pytest.raises(InputError, match="no member of the refset 79"):
        read_rf2(packages, refsets=["79"])
    with pytest.raises(InputError, match="no language refset 79"):
        read_rf2(packages, dialects=["79"])
    with pytest.raises(InputError, match="international has no usable rows"):
        read_rf2(packages[:1], Scope({"event"}))


def test_a_cut_row_names_its_file_and_line(packages):
    [file] = packages[0].rglob("sct2_Description*")
    file.write_bytes(file.read_bytes()[:-25])
    with pytest.raises(InputError, match=f"{file.name}, line 5: 7 columns where the header has 9"):
        read_rf2(packages)


def test_a_sample_of_a_real_release(shared_data):
    source = read_rf2([shared_data / "formats/rf2"])
    assert (displays(source)["64572001"], source.retired["246188002"]) == ("Disease", "404684003")
    assert source.version == f"http://snomed.info/sct/{CORE}/version/20180731"
