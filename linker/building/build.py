"""Writes a release's files."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from dolencia_core.terminology import SPANISH, Source
from linker import release_files as names
from linker.building.merge import Merged
from linker.building.vectors import encode_missing
from linker.encoder import Encoder
from linker.memory import Remembered
from linker.ngrams import Ngrams
from linker.ranking.rules import RulesRanker
from linker.release_files import Manifest, ReleaseFiles


def write_release(
    folder: Path,
    name: str,
    sources: Sequence[Source],
    annotations: Sequence[Remembered],
    merged: Merged,
    encoder: Encoder,
    earlier: Sequence[ReleaseFiles] = (),
    shards: Path | None = None,
) -> Manifest:
    """Those ``earlier`` releases that have the same encoder lend their vectors, and the first of them its rankers."""
    files = ReleaseFiles(folder)
    alike = [old for old in earlier if old.manifest().encoder == encoder.identity]
    folder.mkdir(parents=True)

    known = [((alias.text for alias in old.aliases()), old.vectors()) for old in alike]
    np.save(folder / names.VECTORS, encode_missing(encoder, [alias.text for alias in merged.aliases], known, shards))
    known = [((a.text for a in old.annotations(names.MEMORY)), old.vectors(names.MEMORY_VECTORS)) for old in alike]
    np.save(folder / names.MEMORY_VECTORS, encode_missing(encoder, [a.text for a in merged.annotations], known, None))
    spanish = [alias.normal for alias in merged.aliases if alias.language == SPANISH]
    np.savez_compressed(folder / names.IDF, idf=Ngrams.fit(spanish).idf)

    files.write_rows(names.CONCEPTS, merged.concepts)
    files.write_rows(names.ALIASES, merged.aliases)
    files.write_rows(names.MEMORY, merged.annotations)
    files.write_rows(names.ANNOTATIONS, annotations)
    encoder.save(folder / names.ENCODER)
    (folder / names.RULES).write_text(json.dumps(asdict(RulesRanker()), indent=2))
    for ranker in (old.folder / file for old in alike[:1] for file in (names.RULES, names.RANKER)):
        if ranker.exists():
            shutil.copyfile(ranker, folder / ranker.name)

    manifest = Manifest(
        name,
        datetime.now(UTC).isoformat(),
        encoder.identity,
        len(merged.concepts),
        len(merged.aliases),
        files.write_sources(sources),
        dict(Counter(annotation.source for annotation in annotations)),
    )
    (folder / names.MANIFEST).write_text(manifest.to_json(), encoding="utf-8")
    return manifest
