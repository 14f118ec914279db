"""The view of an annotated note, which the review page serves and ``--format html`` embeds."""

from pathlib import Path

FOLDER = Path(__file__).parent / "static"
