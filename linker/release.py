"""An open release: immutable, whole, and shared by every request."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from dolencia_core.errors import ReleaseError
from dolencia_core.terminology import Concept
from linker import release_files as names
from linker.encoder import reopen_encoder
from linker.index import AliasIndex, MemoryIndex
from linker.memory import Memory
from linker.ngrams import Ngrams
from linker.ranking import Ranker
from linker.ranking.learned import LearnedRanker
from linker.ranking.rules import RulesRanker
from linker.release_files import Manifest, ReleaseFiles, reading
from linker.retrieval import Retriever


@dataclass(frozen=True)
class Release:
    manifest: Manifest
    concepts: Mapping[str, Concept]
    retriever: Retriever
    rules: RulesRanker
    learned: LearnedRanker | None

    @classmethod
    def open(cls, folder: Path, index: AliasIndex | None = None) -> Self:
        """Read a release's files. Given an ``index``, its aliases, their vectors and its sources need not be there."""
        files = ReleaseFiles(folder)
        with reading(folder.name):
            manifest = files.manifest()
        with reading(manifest.name):
            ngrams = Ngrams(files.idf())
            encoder = reopen_encoder(manifest.encoder, folder / names.ENCODER)
            index = index or MemoryIndex(list(files.aliases()), files.vectors(), ngrams)
            memory = Memory(files.annotations(names.MEMORY), files.vectors(names.MEMORY_VECTORS), ngrams)
            return cls(manifest, files.concepts(), Retriever(encoder, ngrams, index, memory), *read_rankers(folder))

    def ranker(self, kind: str | None = None) -> Ranker:
        """``learned`` or ``rules``; by default the learned one, where the release has it."""
        if kind not in (None, "learned", "rules"):
            raise ReleaseError(f"There is no ranker {kind!r}. Choose learned or rules.")
        if kind == "learned" and self.learned is None:
            raise ReleaseError("No ranker is fitted for this release's encoder. Fit one with: dolencia tune")
        return self.rules if kind == "rules" or self.learned is None else self.learned


def read_rankers(folder: Path) -> tuple[RulesRanker, LearnedRanker | None]:
    rules, fitted = RulesRanker(**json.loads((folder / names.RULES).read_bytes())), folder / names.RANKER
    return rules, LearnedRanker.from_json(fitted.read_bytes()) if fitted.exists() else None
