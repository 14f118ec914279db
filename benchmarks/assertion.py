"""Assertion on held-out text: negation and doubt on NUBes, the other kinds on model-labelled mentions."""

import csv
import re
import tarfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

import click

from dolencia_core.records import Span
from ner_model.assertion import Asserter
from ner_model.tagger import load_tagger

HELD_OUT = ("SAMPLE-009", "SAMPLE-010")
LABELS = Path(__file__).parent / "data" / "assertion_model_labels.tsv"

Gold = dict[Span, set[str]]


def read_archive(folder: Path, samples: Sequence[str] = ()) -> dict[str, str]:
    """The files of the corpus packed in ``folder``, by name: all, or those of some NUBes samples."""
    with tarfile.open(next(folder.glob("*.tar.xz"))) as archive:
        return {
            PurePosixPath(member.name).name: file.read().decode()
            for member in archive
            if (not samples or PurePosixPath(member.name).parent.name in samples)
            and (file := archive.extractfile(member))
        }


def nubes_gold(brat: str, tagged: Sequence[Span]) -> tuple[Gold, Gold]:
    """Two sets of mentions with the kinds of the scopes that they start in.

    NUBes marks disorders only under scopes, so the first set adds, as affirmed, the tagger's mentions that touch no
    scope, cue or disorder. The second is what users get: the tagger's mentions, but for those that hold a cue.
    """
    entities = {
        m[1]: (m[2], Span(int(m[3]), int(m[4])))
        for m in re.finditer(r"^(T\d+)\t(\S+) (\d+)[\d; ]* (\d+)\t", brat, re.M)
    }
    scopes = [
        ("negated" if entities[cue][0].startswith("Neg") else "uncertain", entities[scope][1])
        for cue, scope in re.findall(r"^R\d+\t(?:Disc)?Scope Arg1:(T\d+) Arg2:(T\d+)", brat, re.M)
        if entities[cue][0].endswith("Marker")
    ]

    def kinds(span: Span) -> set[str]:
        return {kind for kind, scope in scopes if scope.start <= span.start < scope.end}

    def touches(span: Span, suffix: str) -> bool:
        return any(
            label.endswith(suffix) and span.start < other.end and other.start < span.end
            for label, other in entities.values()
        )

    disorders = {span: kinds(span) for label, span in entities.values() if label == "DISO" and kinds(span)}
    affirmed: Gold = {span: set() for span in tagged if not touches(span, "")}
    return disorders | affirmed, {span: kinds(span) for span in tagged if not touches(span, "Marker")}


def model_labelled(path: Path = LABELS) -> dict[str, Gold]:
    documents: dict[str, Gold] = defaultdict(dict)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            span = Span(int(row["start"]), int(row["end"]))
            documents[row["document"]][span] = set(row["kinds"].split("+")) - {"none"}
    return documents


def outcomes(
    asserter: Asserter, text: str, gold: Gold, tagged: Sequence[Span] = ()
) -> Iterator[tuple[set[str], set[str]]]:
    """The right and the given kinds of each mention of ``gold``. ``tagged`` are the note's other mentions."""
    others = [span for span in tagged if not any(span.start < g.end and g.start < span.end for g in gold)]
    for right, given in zip(gold.values(), asserter.assess(text, [*gold, *others]), strict=False):
        yield right, set(given.kinds)


def rows(name: str, kinds: Iterable[str], results: Sequence[tuple[set[str], set[str]]]) -> Iterator[str]:
    for kind in kinds:
        counts: Mapping[tuple[bool, bool], int] = Counter((kind in right, kind in given) for right, given in results)
        hits = counts[True, True]
        right, given = hits + counts[True, False], hits + counts[False, True]
        scores = (hits / max(given, 1), hits / max(right, 1), 2 * hits / max(right + given, 1))
        yield (
            f"| {name} | {kind} | {right} of {len(results)} | " + " | ".join(f"{score:.3f}" for score in scores) + " |"
        )


@click.command()
@click.option(
    "--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True, help="The public corpora."
)
@click.option(
    "--sample", "samples", multiple=True, default=HELD_OUT, show_default=True, help="A NUBes sample to score."
)
def main(data: Path, samples: tuple[str, ...]) -> None:
    """Print precision, recall and F1 for each kind of assertion."""
    asserter, tagger = Asserter(), load_tagger()
    files = read_archive(data / "nubes", samples)
    disorders, tagged_only, labelled = [], [], []
    for name in sorted(name.removesuffix(".txt") for name in files if name.endswith(".txt")):
        text = files[f"{name}.txt"]
        tagged = [Span(span.start, span.end) for span in tagger.tag(text)]
        first, second = nubes_gold(files[f"{name}.ann"], tagged)
        disorders += outcomes(asserter, text, first)
        tagged_only += outcomes(asserter, text, second, tagged)
    texts = read_archive(data / "unlabelled")
    for name, gold in model_labelled().items():
        text = texts[f"{name}.txt"]
        labelled += outcomes(asserter, text, gold, tagger.tag(text))
    click.echo("| mentions | kind | count | precision | recall | F1 |\n|---|---|---|---|---|---|")
    for row in (
        *rows("NUBes disorders, and the tagger's outside any scope", ("negated", "uncertain"), disorders),
        *rows("NUBes, the tagger's alone", ("negated", "uncertain"), tagged_only),
        *rows("model-labelled", ("family", "historical", "hypothetical"), labelled),
    ):
        click.echo(row)


if __name__ == "__main__":
    main()
