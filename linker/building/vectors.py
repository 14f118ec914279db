"""Encodes only the strings whose vectors are not at hand."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from linker.encoder import Encoder, Vectors
from linker.release_files import ReleaseFiles

_STRINGS_A_SHARD = 4096


def encode_missing(
    encoder: Encoder, texts: Sequence[str], known: Iterable[tuple[Iterable[str], Vectors]], shards: Path | None
) -> Vectors:
    """Vectors for ``texts``, from ``known`` ones where possible.

    New vectors are saved in ``shards`` as they are made, so an interrupted load resumes where it stopped.
    """
    first_rows: dict[str, int] = {}
    firsts = np.array([first_rows.setdefault(text, row) for row, text in enumerate(texts)], dtype=np.intp)
    vectors = np.zeros((len(texts), encoder.identity.dimensions), np.int8)
    saved = ReleaseFiles(shards) if shards else None
    done = sorted(path.stem for path in shards.glob("*.npy")) if shards else []
    resumed = [(saved.rows(f"{name}.gz"), saved.vectors(f"{name}.npy")) for name in done if saved]
    for old_texts, old_vectors in [*known, *resumed]:
        if not first_rows:
            break
        pairs = [(first_rows.pop(text), old) for old, text in enumerate(old_texts) if text in first_rows]
        vectors[[row for row, _ in pairs]] = old_vectors[[old for _, old in pairs]]

    missing = list(first_rows)
    with tqdm(total=len(missing), desc="encoding", unit=" names", disable=None, delay=1) as progress:
        for number, start in enumerate(range(0, len(missing), _STRINGS_A_SHARD), len(done)):
            shard = missing[start : start + _STRINGS_A_SHARD]
            vectors[[first_rows[text] for text in shard]] = encoded = encoder.encode_aliases(shard)
            if saved:
                saved.write_rows(f"{number}.gz", shard)
                with (partial := saved.folder / "partial").open("wb") as file:
                    np.save(file, encoded)
                partial.replace(saved.folder / f"{number}.npy")
            progress.update(len(shard))
    repeats = np.flatnonzero(firsts != np.arange(len(texts)))
    vectors[repeats] = vectors[firsts[repeats]]
    return vectors
