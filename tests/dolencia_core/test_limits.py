from pathlib import Path

from dolencia_core import limits


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.isupper():
            assert (f"| {value // 2**20} MiB" if name.endswith("BYTES") else f"| {value:,} ") in page, name
