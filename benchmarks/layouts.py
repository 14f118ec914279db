"""Writes invented terminologies in the layouts of the real ones."""

import gzip
import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from string import ascii_lowercase

_REFSET = "refsetId referencedComponentId"
_RF2 = {
    "concepts": ("Terminology/sct2_Concept_{}Snapshot", "definitionStatusId"),
    "descriptions": (
        "Terminology/sct2_Description_{}Snapshot-es",
        "conceptId languageCode typeId term caseSignificanceId",
    ),
    "relationships": (
        "Terminology/sct2_Relationship_{}Snapshot",
        "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId",
    ),
    "languages": ("Refset/Language/der2_cRefset_Language{}Snapshot-es", f"{_REFSET} acceptabilityId"),
    "associations": ("Refset/Content/der2_cRefset_Association{}Snapshot", f"{_REFSET} targetComponentId"),
    "members": ("Refset/Content/der2_Refset_Simple{}Snapshot", _REFSET),
    "maps": (
        "Refset/Map/der2_iisssccRefset_ExtendedMap{}Snapshot",
        f"{_REFSET} mapGroup mapPriority mapRule mapAdvice mapTarget correlationId mapCategoryId",
    ),
    "dependencies": (
        "Refset/Metadata/der2_ssRefset_ModuleDependency{}Snapshot",
        f"{_REFSET} sourceEffectiveTime targetEffectiveTime",
    ),
}


def write_rf2(folder: Path, date: str, module: str, extension: str = "", **tables: Iterable[Sequence[object]]) -> Path:
    """A row is an id, 1 or 0 for active, and its table's own columns. Those that it leaves out are empty."""
    for table, rows in tables.items():
        stem, own = _RF2[table]
        header = ["id", "effectiveTime", "active", "moduleId", *own.split()]
        path = folder / "Snapshot" / f"{stem.format(extension)}_INT_{date}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\r\n") as file:
            print(*header, sep="\t", file=file)
            for id, active, *cells in rows:
                padding = "\t" * (len(header) - 4 - len(cells))
                file.write("\t".join(map(str, (id, date, active, module, *cells))) + padding + "\n")
    return folder


def atom(cui: str, language: str, source: str, kind: str, code: str, text: str, suppress: str = "N") -> str:
    """A line of MRCONSO. A term of the kind MH is written as its CUI's preferred name."""
    status = "P" if kind == "MH" else "S"
    ids = f"L0000001|PF|S0000001|Y|A00000001||{code}|"
    return f"{cui}|{language}|{status}|{ids}|{source}|{kind}|{code}|{text}|9|{suppress}|256|\n"


def write_gazetteer(path: Path, rows: Iterable[tuple[str, str, bool]]) -> Path:
    """A row is a code, a term, and whether that is the main one."""
    with path.open("w", encoding="utf-8") as file:
        file.write("code\tlanguage\tterm\tsemantic_tag\tmainterm\n")
        file.writelines(f"{code}\tes\t{term}\tdisorder\t{main:d}\n" for code, term, main in rows)
    return path


def zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def full_umls(path: Path, parts: Iterable[bytes]) -> Path:
    """The full release: a zip of ``.nlm`` zips, with MRCONSO cut at any byte into gzipped ``parts``."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, part in enumerate(parts):
            inner = {f"2024AA/META/MRCONSO.RRF.a{ascii_lowercase[number]}.gz": gzip.compress(part, 1)}
            archive.writestr(f"2024AA-full/2024aa-{number + 1}-meta.nlm", zipped(inner))
    return path
