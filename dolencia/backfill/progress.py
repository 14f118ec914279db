"""Progress and warnings, on standard error."""

import sys
from typing import Self

from tqdm import tqdm

from dolencia_core.formats.table import inert


class _Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # Its thread would be running when the workers are forked.


class ProgressLine:
    """Counts notes. A short run shows nothing, and a log gets a line only now and then."""

    def __init__(self, *, hidden: bool) -> None:
        self._live = sys.stderr.isatty()
        seconds = 0.5 if self._live else 10
        self._bar = _Bar(unit=" notes", delay=seconds, mininterval=seconds, miniters=1, leave=False, disable=hidden)

    def update(self) -> None:
        if self._bar.update() and not self._live:
            print(file=sys.stderr)

    def warn(self, message: str) -> None:
        if self._live:
            self._bar.clear()
        print(inert(message), file=sys.stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()
