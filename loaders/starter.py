"""The starter terminology's file: a code, a semantic tag, a display name and its aliases a row."""

from pathlib import Path

from dolencia_core.terminology import SPANISH, Entry, Name, Source
from loaders.tables import read_table


def read_starter(path: Path) -> Source:
    entries = []
    for _, row in read_table(path, ["code", "semantic_tag", "display", "aliases"]):
        display = Name(row["display"], SPANISH, preferred=True)
        aliases = (Name(alias) for alias in row["aliases"].split("|") if alias)
        entries.append(Entry(row["code"], (display, *aliases), display, row["semantic_tag"]))
    return Source("starter", "starter", entries)


def codes_named_from_links(path: Path) -> set[str]:
    """The concepts whose meaning is known only from DisTEMIST's links. Folds must keep their names apart."""
    return {row["code"] for _, row in read_table(path, ["code", "meaning_from"]) if row["meaning_from"] == "distemist"}
