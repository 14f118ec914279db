import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import verhoeff

from dolencia_core.errors import InputError
from loaders.codes import checked_code


@pytest.mark.parametrize(
    "code", ["44054006", "900000000000003001", "E11.9", "250.00", "HP:0001250", "614000", "10012001", "1234005", "7"]
)
def test_sound_codes_and_other_terminologies_pass(code):
    assert checked_code(f" {code} ", "g.tsv, line 2") == code


@pytest.mark.parametrize("cell", ["44054006.0", "44054006,00", "44.054.006", "44 054 006", "'44054006"])
def test_a_number_format_is_dropped(cell):
    assert checked_code(cell, "g.tsv, line 2") == "44054006"


@pytest.mark.parametrize("cell", ["1.23457E+14", "1,23457E+14", "1e+16", "123457000000000", "44054007"])
def test_damaged_codes_are_refused(cell):
    with pytest.raises(InputError, match=r"g\.tsv, line 2: .*spreadsheet has rounded"):
        checked_code(cell, "g.tsv, line 2")


@given(st.integers(10**5, 10**8 - 1))
def test_a_long_id_that_lost_its_last_digits_is_caught(item):
    body = f"{item}100011910"
    code = body + verhoeff.calc_check_digit(body)
    assert checked_code(code, "g") == code
    if (rounded := code[:15].ljust(len(code), "0")) != code:
        with pytest.raises(InputError):
            checked_code(rounded, "g")
