"""What a mention says, once its note is taken into account."""

from collections.abc import Sequence
from dataclasses import dataclass

from dolencia_core.records import Span


@dataclass(frozen=True, slots=True)
class Reading:
    term: str

    @property
    def terms(self) -> tuple[str, ...]:
        return (self.term,)


def read_mentions(text: str, spans: Sequence[Span]) -> list[Reading]:
    return [Reading(" ".join(text[span.start : span.end].split())) for span in spans]
