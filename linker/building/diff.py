"""What changed between two releases."""

from dataclasses import dataclass
from typing import Any

from dolencia_core.terminology import Concept
from linker.release_files import ReleaseFiles, reading
from linker.stores import Store


@dataclass(frozen=True)
class Diff:
    """``retired`` pairs each concept that is gone with its successor's code, and ``renamed`` the old with the new."""

    added: list[Concept]
    retired: list[tuple[Concept, str | None]]
    renamed: list[tuple[Concept, Concept]]

    def to_dict(self) -> dict[str, Any]:
        return {
            "added": [{"code": c.code, "display": c.display} for c in self.added],
            "retired": [{"code": c.code, "display": c.display, "successor": code} for c, code in self.retired],
            "renamed": [{"code": new.code, "old": old.display, "new": new.display} for old, new in self.renamed],
        }


def diff(store: Store, old: str, new: str) -> Diff:
    with store.files(old) as folder, reading(old):
        before = ReleaseFiles(folder).concepts()
    with store.files(new) as folder, reading(new):
        files = ReleaseFiles(folder)
        after, successors = files.concepts(), files.successors()
    return Diff(
        [concept for code, concept in after.items() if code not in before],
        [(concept, successors.get(code)) for code, concept in before.items() if code not in after],
        [(was, after[code]) for code, was in before.items() if code in after and was.display != after[code].display],
    )
