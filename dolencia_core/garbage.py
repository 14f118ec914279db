"""Tunes Python's garbage collector."""

import gc


def collect_seldom() -> None:
    """Imports, releases and search replies make many objects and no cycles, which the default would scan too often."""
    if 0 < gc.get_threshold()[0] < 50_000:
        gc.set_threshold(50_000)
