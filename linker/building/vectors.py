"""Encodes only the strings whose vectors are not at hand."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from linker.encoder import Encoder, Vectors
from linker.release_files import DAMAGE, ReleaseFiles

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
    done = sorted(shards.glob("*.npy")) if shards else []
    for old_texts, old_vectors in chain(known, _resumed(done)):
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


def _resumed(shards: Iterable[Path]) -> Iterator[tuple[list[str], Vectors]]:
    """One at a time, since each holds a file open. The strings of one that a power cut has damaged are encoded anew."""
    for path in shards:
        files = ReleaseFiles(path.parent)
        with suppress(*DAMAGE):
            yield list(files.rows(f"{path.stem}.gz")), files.vectors(path.name)
