"""The starter terminology, and the release built from it with the bundled encoder and rankers."""

from pathlib import Path

STARTER_NAME = "starter"
STARTER_TSV = Path(__file__).parent / "starter.tsv"
STARTER_RELEASE = Path(__file__).parent / "release"
ENCODER = STARTER_RELEASE / "encoder"
