"""What a run has done so far. It lives in SQLite, which commits in one step and keeps memory flat."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from dolencia_core.errors import DolenciaError, InputError
from dolencia_core.records import AnnotatedDocument, Document, Failure
from dolencia_core.text import normalise

UNCODED_COLUMNS = ("term", "mentions", "documents", "best_code", "best_display")

_TABLES = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, state TEXT);
CREATE TABLE IF NOT EXISTS uncoded (normal TEXT PRIMARY KEY, term, mentions, documents, best_code, best_display);
CREATE TABLE IF NOT EXISTS names (name TEXT PRIMARY KEY) WITHOUT ROWID;
COMMIT;
"""


@dataclass
class Progress:
    """``digest`` stands for every note read, and ``size`` is how many bytes of output they gave."""

    settings: str = ""
    notes: int = 0
    failures: int = 0
    mentions: int = 0
    coded: int = 0
    digest: str = ""
    size: int = 0

    def add(self, note: Document | Failure, patient: str | None, result: AnnotatedDocument | Failure) -> None:
        self.notes += 1
        self.digest = chained(self.digest, note, patient)
        if isinstance(result, Failure):
            self.failures += 1
        else:
            self.mentions += len(result.mentions)
            self.coded += sum(bool(mention.concepts) for mention in result.mentions)


def chained(digest: str, note: Document | Failure, patient: str | None) -> str:
    """The digest after one more note. A failure counts only as such: its message holds a path as it was typed."""
    parts = (note.id, note.text, repr(note.mentions), patient or "") if isinstance(note, Document) else ()
    return hashlib.sha256("\0".join((digest, *parts)).encode()).hexdigest()


class Journal:
    """Its file stays locked while it is open, and a killed run leaves no lock. With no path, it is temporary."""

    def __init__(self, path: Path | None) -> None:
        self._database = sqlite3.connect(path or "", timeout=0)
        try:
            self._database.executescript(_TABLES)
        except sqlite3.Error as error:
            self.close()
            folder = path and path.parent
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InputError(f"Another run is writing {folder}. Wait for it, or name another output.") from None
            raise DolenciaError(f"The journal in {folder} cannot be used: {error}. Delete that folder.") from None

    def saved(self) -> Progress | None:
        row = self._database.execute("SELECT state FROM progress").fetchone()
        return Progress(**json.loads(row[0])) if row else None

    def save(self, progress: Progress) -> None:
        """Commit the progress together with the terms counted and the names claimed since the last time."""
        self._database.execute("REPLACE INTO progress VALUES (1, ?)", [json.dumps(asdict(progress))])
        self._database.commit()

    def claim(self, name: str) -> bool:
        """Whether no earlier note of the run has taken ``name``."""
        return bool(self._database.execute("INSERT OR IGNORE INTO names VALUES (?)", [name]).rowcount)

    def count_uncoded(self, document: AnnotatedDocument) -> None:
        seen = set()
        for mention in (mention for mention in document.mentions if not mention.concepts):
            normal = normalise(mention.text)
            best = mention.candidates[0].concept if mention.candidates else None
            self._database.execute(
                "INSERT INTO uncoded VALUES (?, ?, 1, ?, ?, ?) ON CONFLICT (normal) "
                "DO UPDATE SET mentions = mentions + 1, documents = documents + excluded.documents",
                [normal, mention.text, normal not in seen, best and best.code, best and best.display],
            )
            seen.add(normal)

    def uncoded(self) -> Iterator[tuple[object, ...]]:
        """Rows of ``UNCODED_COLUMNS``, the commonest first."""
        return self._database.execute(f"SELECT {', '.join(UNCODED_COLUMNS)} FROM uncoded ORDER BY 2 DESC, normal")

    def close(self) -> None:
        self._database.close()
