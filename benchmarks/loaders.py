"""Time and peak memory of the terminology readers and of a diff, on generated files in the real layouts."""

import json
import random
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks.layouts import atom, full_umls, write_gazetteer, write_rf2
from dolencia_core.terminology import Concept, Source
from loaders.gazetteer import read_gazetteers
from loaders.rf2 import ids, read_rf2
from loaders.umls import read_umls
from loaders.valueset import read_valuesets

_WORDS = "lesión crónica aguda renal hepática congénita síndrome infección bilateral primaria arterial ósea".split()  # noqa: SIM905
_PHRASES = [" ".join(random.Random(seed).sample(_WORDS, 3)) for seed in range(997)]
_OTHERS = [("ENG", "MSH"), ("ENG", "MEDCIN"), ("SPA", "MDRSPA"), ("FRE", "MDRFRE"), ("GER", "MDRGER"), ("ENG", "NCI")]
_ROWS_A_ROUND = 120


def _code(number: int) -> str:
    return f"{1_000_000 + number}991"


def _term(number: int, variant: int) -> str:
    return f"{_PHRASES[(number * 31 + variant) % len(_PHRASES)]} {number}-{variant}"


def _tag(number: int) -> str:
    """About a third of SNOMED CT is in the default scope."""
    return ("disorder", "procedure", "organism")[number % 3]


def _mrconso(rows: int) -> Iterator[str]:
    """15 million rows hold 375,000 SNOMED CT concepts, of which 125,000 are in scope, with 3 million atoms.

    Of those in scope, one in seven shares its CUI with another.
    """
    for round in range(rows // _ROWS_A_ROUND):
        for number in range(3 * round, 3 * round + 3):
            cui, code = f"C{number - 3 * (number % 42 == 3):07}", _code(number)
            yield atom(cui, "ENG", "SNOMEDCT_US", "FN", code, f"{_term(number, 0)} ({_tag(number)})")
            for variant, kind in enumerate(("PT", "SY", "IS"), 1):
                suppress = "O" if kind == "IS" else "N"
                yield atom(cui, "ENG", "SNOMEDCT_US", kind, code, _term(number, variant), suppress)
                yield atom(cui, "SPA", "SCTSPA", kind, code, _term(number, variant + 3), suppress)
            for variant in range(7, 10 if number % 3 else 24):
                yield atom(cui, *_OTHERS[variant % 6], "SY", "D000001", _term(number, variant))
        yield atom(f"C{5_000_000 + round}", "ENG", "NCBI", "SCN", "1", _term(round, 0)) * (_ROWS_A_ROUND - 44)


def _umls(folder: Path, rows: int) -> Callable[[], Source]:
    with (folder / "MRCONSO.RRF").open("w", encoding="utf-8") as file:
        file.writelines(_mrconso(rows))
    return partial(read_umls, folder)


def _full_umls(folder: Path, rows: int) -> Callable[[], Source]:
    _umls(folder, rows)
    with (path := folder / "MRCONSO.RRF").open("rb") as file:
        archive = full_umls(folder / "full.zip", iter(partial(file.read, path.stat().st_size // 3 + 1), b""))
    return partial(read_umls, archive)


def _rf2(folder: Path, concepts: int) -> Callable[[], Source]:
    numbers = range(concepts)

    def names(language: str, refset: str) -> dict[str, Iterator[tuple[object, ...]]]:
        terms = [(ids.SYNONYM, "{}")] * 2 + [(ids.FULLY_SPECIFIED, "{} ({})")]
        return {
            "descriptions": (
                (f"{language}{n}-{v}", 1, _code(n), language, kind, form.format(_term(n, v), _tag(n)))
                for n in numbers
                for v, (kind, form) in enumerate(terms)
            ),
            "languages": (
                (f"{n:026}-{language}-{v:06}", 1, refset, f"{language}{n}-{v}", "" if v == 1 else ids.PREFERRED)
                for n in numbers
                for v in range(3)
            ),
        }

    international = write_rf2(
        folder / "international",
        "20240101",
        "900000000000207008",
        concepts=((_code(n), int(n % 4 > 0)) for n in numbers),
        relationships=(
            (f"{n}-{v}", v % 2, _code(n), _code(n // (v + 2)), 0, ids.IS_A if v < 3 else "116676008")
            for n in numbers
            for v in range(6)
        ),
        associations=((n, 1, ids.SAME_AS, _code(n), _code(n + 1)) for n in numbers[::4]),
        maps=((n, 1, ids.ICD10_MAP, _code(n), 1, 1, "TRUE", "ALWAYS J18.9", "J18.9") for n in numbers[::3]),
        **names("en", ids.US_ENGLISH_REFSET),
    )
    spanish = write_rf2(
        folder / "spanish", "20240331", "1000001", "SpanishExtension", **names("es", ids.SPANISH_REFSET)
    )
    return partial(read_rf2, [Path(shutil.make_archive(str(path), "zip", path)) for path in (international, spanish)])


def _gazetteer(folder: Path, rows: int) -> Callable[[], Source]:
    terms = ((_code(n * 3 // 4), _term(n, 0), n % 4 > 0) for n in range(rows))
    return partial(read_gazetteers, [write_gazetteer(folder / "dictionary.tsv", terms)])


def _valueset(folder: Path, concepts: int) -> Callable[[], Source]:
    listed = [{"code": _code(n), "display": f"{_term(n, 0)} ({_tag(n)})"} for n in range(concepts)]
    valueset = {"resourceType": "ValueSet", "compose": {"include": [{"system": ids.SYSTEM, "concept": listed}]}}
    (path := folder / "valueset.json").write_text(json.dumps(valueset))
    return partial(read_valuesets, [path])


def _releases(folder: Path, concepts: int) -> Callable[[], str]:
    """Two releases that differ in 2% of their concepts, with only the files that a diff reads."""
    from linker import release_files as names
    from linker.encoder import EncoderIdentity

    for name, shift in (("old", 0), ("new", concepts // 100)):
        files = names.ReleaseFiles(folder / "dolencia-releases" / name)
        files.folder.mkdir(parents=True)
        rows = (Concept(_code(n), _term(n, shift * (n % 100 == 0))) for n in range(shift, concepts + shift))
        files.write_rows(names.CONCEPTS, rows)
        manifest = names.Manifest(name, "", EncoderIdentity("exported", "", "", 0), concepts, 0, (), {})
        (files.folder / names.MANIFEST).write_text(manifest.to_json())
    return partial(_diff, folder)


def _diff(folder: Path) -> str:
    from linker.building.diff import diff
    from linker.stores import open_store

    return ", ".join(f"{len(rows):,} {kind}" for kind, rows in diff(open_store(folder), "old", "new").to_dict().items())


def _measure(work: Callable[[], Source | str]) -> str:
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    if isinstance(result, Source):
        result = f"{len(result.entries):,} concepts, {sum(len(entry.names) for entry in result.entries):,} names"
    return f"{result} | {seconds:.1f} | {peak / 1e6:,.0f}"


@click.command()
@click.option("--umls-rows", default=15_000_000, help="They take about 2 GB of temporary disk. 0 skips a reader.")
@click.option("--rf2-concepts", default=200_000)
@click.option("--gazetteer-rows", default=150_000)
@click.option("--valueset-concepts", default=100_000)
@click.option("--diff-concepts", default=150_000)
def main(umls_rows: int, rf2_concepts: int, gazetteer_rows: int, valueset_concepts: int, diff_concepts: int) -> None:
    """Each case runs at a tenth of its size and at its size, in a process of its own."""
    cases = [
        ("UMLS, MRCONSO.RRF", "rows", _umls, umls_rows),
        ("UMLS, the full release's nested zips", "rows", _full_umls, umls_rows // 10),
        ("RF2, International and Spanish zips", "concepts", _rf2, rf2_concepts),
        ("Gazetteer", "rows", _gazetteer, gazetteer_rows),
        ("ValueSet", "concepts", _valueset, valueset_concepts),
        ("`releases diff`, with its imports", "concepts", _releases, diff_concepts),
    ]
    print("| input | size | result | seconds | peak MB |\n|---|---|---|---|---|")
    for title, unit, write, largest in cases:
        for size in (largest // 10, largest) if largest else ():
            with (
                tempfile.TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
            ):
                work = pool.submit(write, Path(folder), size).result()
                print(f"| {title} | {size:,} {unit} | {pool.submit(_measure, work).result()} |", flush=True)


if __name__ == "__main__":
    main()
