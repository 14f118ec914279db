"""The files of a release. Both stores keep the same ones: JSON, gzipped JSON Lines and NumPy arrays, never a pickle."""

import gzip
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from sys import intern
from typing import Any, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from dolencia_core.errors import ReleaseError
from dolencia_core.terminology import Alias, Concept, Entry, Name, Source, SourceKind
from linker.encoder import EncoderIdentity, Vectors
from linker.memory import Remembered

FORMAT = 1

MANIFEST = "manifest.json"
ENCODER = "encoder"
RULES = "rules.json"
RANKER = "ranker.json"
IDF = "idf.npz"
CONCEPTS = "concepts.jsonl.gz"
ALIASES = "aliases.jsonl.gz"
VECTORS = "vectors.npy"
MEMORY = "memory.jsonl.gz"  # The annotations that are in use, with retired codes replaced.
MEMORY_VECTORS = "memory-vectors.npy"
ANNOTATIONS = "sources/annotations.jsonl.gz"  # The annotations as they were given.
PATIENT_TEXT = (MEMORY, MEMORY_VECTORS, ANNOTATIONS)

DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile, zlib.error)

_ENTRIES, _RETIRED = "sources/{}.jsonl.gz", "sources/{}-retired.jsonl.gz"
_ROWS_A_BLOCK = 10_000


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report damage in the files of the release ``name``."""
    try:
        yield
    except DAMAGE as error:
        raise ReleaseError(
            f"The release {name!r} cannot be read ({type(error).__name__}). Check its permissions, activate another "
            "release, or build it again with: dolencia load --fresh"
        ) from error


@dataclass(frozen=True)
class SourceSummary:
    name: str
    kind: SourceKind
    version: str | None
    concepts: int
    restricts: bool


@dataclass(frozen=True)
class Manifest:
    name: str
    created: str
    encoder: EncoderIdentity
    concepts: int
    aliases: int
    sources: tuple[SourceSummary, ...]
    annotations: dict[str, int]
    format: int = FORMAT

    @property
    def edition(self) -> str | None:
        return next((source.version for source in self.sources if source.kind == "rf2"), None)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        fields = json.loads(text)
        if fields["format"] > FORMAT:
            raise ReleaseError(f"The release {fields['name']!r} was built by a later Dolencia. Upgrade this one.")
        sources = tuple(SourceSummary(**source) for source in fields["sources"])
        return cls(**fields | {"encoder": EncoderIdentity(**fields["encoder"]), "sources": sources})


@dataclass(frozen=True)
class ReleaseFiles:
    folder: Path

    def manifest(self) -> Manifest:
        return Manifest.from_json((self.folder / MANIFEST).read_bytes())

    def concepts(self) -> dict[str, Concept]:
        return {
            code: Concept(code, display, tag, source, tuple(parents), tuple(icd10), share)
            for code, display, tag, source, parents, icd10, share in self.rows(CONCEPTS)
        }

    def aliases(self) -> Iterator[Alias]:
        """In the order of ``vectors``."""
        for code, text, normal, language, source, preferred in self.rows(ALIASES):
            yield Alias(intern(code), text, normal, intern(language), intern(source), preferred)

    def vectors(self, name: str = VECTORS) -> Vectors:
        """Mapped, not read, so that workers share them."""
        return np.asarray(np.load(self.folder / name, mmap_mode="r"))

    def idf(self) -> NDArray[np.float32]:
        with np.load(self.folder / IDF) as arrays:
            return np.asarray(arrays["idf"])

    def annotations(self, name: str) -> list[Remembered]:
        return [Remembered(*row)._replace(codes=tuple(row[3])) for row in self.rows(name)]

    def sources(self) -> Iterator[Source]:
        for number, summary in enumerate(self.manifest().sources):
            entries = [
                Entry(code, tuple(map(Name._make, names)), shown and Name(*shown), tag, tuple(up), tuple(icd10), share)
                for code, names, shown, tag, up, icd10, share in self.rows(_ENTRIES.format(number))
            ]
            retired = dict(self.rows(_RETIRED.format(number)))
            yield Source(summary.name, summary.kind, entries, summary.version, retired, summary.restricts)

    def successors(self) -> dict[str, str | None]:
        """What the sources say of retired codes, without reading their entries."""
        return dict(row for number in range(len(self.manifest().sources)) for row in self.rows(_RETIRED.format(number)))

    def write_sources(self, sources: Sequence[Source]) -> tuple[SourceSummary, ...]:
        for number, source in enumerate(sources):
            self.write_rows(_ENTRIES.format(number), source.entries)
            self.write_rows(_RETIRED.format(number), source.retired.items())
        return tuple(SourceSummary(s.name, s.kind, s.version, len(s.entries), s.restricts) for s in sources)

    def rows(self, name: str) -> Iterator[Any]:
        """Each line of the file is a block of rows."""
        with gzip.open(self.folder / name) as file:
            for line in file:
                yield from orjson.loads(line)

    def write_rows(self, name: str, rows: Iterable[Sequence[object]]) -> None:
        (self.folder / name).parent.mkdir(exist_ok=True)
        remaining = iter(rows)
        with gzip.GzipFile(self.folder / name, "wb", compresslevel=3, mtime=0) as file:
            while block := list(islice(remaining, _ROWS_A_BLOCK)):
                file.write(json.dumps(block, separators=(",", ":")).encode() + b"\n")
