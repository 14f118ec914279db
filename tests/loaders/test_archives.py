import gzip
import io
from contextlib import ExitStack
from functools import partial
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.layouts import zipped
from dolencia_core.errors import InputError
from loaders.archives import Member, find_members, read_lines


def member(name, data):
    return Member(name, name, len(data), partial(io.BytesIO, data))


@given(st.lists(st.text("añ€😀|\u2028\x85", max_size=5)), st.sampled_from(["\n", "\r\n"]), st.lists(st.integers(0, 60)))
def test_parts_cut_at_any_byte_give_the_same_numbered_lines(lines, end, cuts):
    data = "".join(line + end for line in lines).encode()
    parts = [member("part.gz", gzip.compress(data[a:b])) for a, b in pairwise([0, *sorted(cuts), None])]
    assert [pair for first, block in read_lines(parts) for pair in enumerate(block, first)] == [*enumerate(lines, 1)]


def test_a_truncated_gzip_names_the_file_and_how_far_it_got():
    data = gzip.compress("".join(f"{number:099}\n" for number in range(10_000)).encode())
    with pytest.raises(InputError, match=r"big.gz, at or after line \d{4}: the archive is truncated"):
        list(read_lines([member("big.gz", data[:-100])]))


def test_other_encodings_name_the_line():
    with pytest.raises(InputError, match="f, line 2: this is not UTF-8"):
        list(read_lines([member("f", "asma\nneumonía\n".encode("cp1252"))]))


def test_inner_zips_are_entered_and_resource_forks_left_out(tmp_path):
    (path := tmp_path / "a.zip").write_bytes(zipped({"b.zip": zipped({"c/d.txt": b"x"}), "__MACOSX/._b.zip": b"?"}))
    with ExitStack() as stack:
        members = find_members(path, stack)
        assert [found.label for found in members] == [f"{path}/b.zip/c/d.txt"]
        assert list(read_lines(members)) == [(1, ["x"])]
