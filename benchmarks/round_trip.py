"""Flags starter rows whose Spanish names may have slipped to the wrong code."""

from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from linker.bundled import STARTER_TSV
from linker.encoder import load_encoder, norms
from loaders.starter import read_starter
from loaders.synonyms import read_synonyms

ENGLISH = ("ValueSet-snomed-intl-gps.json.gz", "mondo_exactmatch_sctid.sssom.tsv.gz")


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True, help="The public corpora.")
@click.option("--encoder", default="bundled", help="One that has not memorised the starter is stricter.")
@click.option("--rows", default=100, help="How many to print.")
def main(data: Path, encoder: str, rows: int) -> None:
    """Print the rows whose display is furthest from their code's English name, relative to the nearest display."""
    english = defaultdict(list)
    for file in ENGLISH:
        for code, name in read_synonyms(data / "terminologies" / file):
            english[code].append(name)
    entries = [entry for entry in read_starter(STARTER_TSV).entries if entry.code in english]
    model = load_encoder(encoder)

    def unit(terms: list[str]) -> np.ndarray:
        vectors = model.encode_aliases(terms)
        return vectors / norms(vectors)[:, None]

    displays, meanings = unit([e.names[0].text for e in entries]), unit([english[e.code][0] for e in entries])
    best = np.concatenate([(block @ displays.T).max(axis=1) for block in np.array_split(meanings, 32)])
    gaps = best - (displays * meanings).sum(axis=1)
    print(f"{np.mean(gaps < 1e-4):.1%} of {len(entries):,} English names come back to their own row.\n")
    print("| gap | code | English | display |\n|---|---|---|---|")
    for row in np.argsort(-gaps)[:rows]:
        entry = entries[row]
        print(f"| {gaps[row]:.2f} | {entry.code} | {english[entry.code][0]} | {entry.names[0].text} |")


if __name__ == "__main__":
    main()
