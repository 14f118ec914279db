"""Rebuilds the package's own release from ``starter.tsv``: ``python -m linker.bundled [ENCODER_FOLDER]``."""

import shutil
import sys
import tempfile
from pathlib import Path

from linker.building.build import write_release
from linker.building.merge import merge
from linker.bundled import STARTER_NAME, STARTER_RELEASE, STARTER_TSV
from linker.encoder import load_encoder
from linker.release_files import ReleaseFiles
from loaders.starter import read_starter

if __name__ == "__main__":
    encoder = load_encoder(sys.argv[1] if sys.argv[1:] else "bundled")
    sources = [read_starter(STARTER_TSV)]
    earlier = [ReleaseFiles(STARTER_RELEASE)] if STARTER_RELEASE.exists() else []
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / STARTER_NAME
        manifest = write_release(built, STARTER_NAME, sources, [], merge(sources, []), encoder, earlier)
        shutil.rmtree(STARTER_RELEASE, ignore_errors=True)
        shutil.move(built, STARTER_RELEASE)
    print(f"{manifest.concepts:,} concepts, {manifest.aliases:,} aliases")
