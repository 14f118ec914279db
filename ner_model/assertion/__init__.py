"""Whether a mention is negated, uncertain, hypothetical, historical or a relative's."""

from collections.abc import Sequence

from dolencia_core.records import Assertion, Span


class Asserter:
    def assess(self, text: str, spans: Sequence[Span]) -> list[Assertion]:
        return [Assertion() for _ in spans]
