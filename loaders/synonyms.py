"""Names that mean the same, for training the encoder."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from dolencia_core.errors import InputError

_LAYOUTS = [
    ("code", ["term"]),  # a gazetteer
    ("object_id", ["subject_label"]),  # SSSOM mappings to SNOMED CT
    ("subject_id", ["source_value", "translation_value"]),  # Babelon translations
    ("source_id", ["source_text", "translation_text"]),  # the Disease Ontology's translations
]
_LONGEST = 100  # Longer cells are definitions.


def read_synonyms(path: Path) -> Iterator[tuple[str, str]]:
    """An id and a name at a time, from a TSV or a FHIR ValueSet, gzipped or not. A SNOMED CT code has no prefix."""
    try:
        yield from _synonyms(path)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8. Save it again as UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error, csv.Error, json.JSONDecodeError):
        raise InputError(f"{path} is damaged or cut short. Fetch or export it again.") from None
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is no ValueSet that lists its concepts. Give one with compose.include.") from None


def _synonyms(path: Path) -> Iterator[tuple[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        if ".json" in path.suffixes:
            for include in json.load(file)["compose"]["include"]:
                for concept in include.get("concept", []):
                    yield concept["code"], re.sub(r" \([^()]*\)$", "", concept.get("display", ""))
            return
        rows = csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t", restval="")
        for key, columns in _LAYOUTS:
            if {key, *columns} <= set(rows.fieldnames or ()):
                for row in rows:
                    if row.get("predicate", "rdfs:label") in ("rdfs:label", "oboInOwl:hasExactSynonym"):
                        names = (row[column] for column in columns if len(row[column]) <= _LONGEST)
                        yield from ((row[key].removeprefix("SCTID:"), name) for name in names)
                return
    raise InputError(f"{path} is no table of synonyms. Give it the tab-separated columns code and term.")
