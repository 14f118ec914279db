"""Accuracy of the tagger and the linker: on DisTEMIST, on other styles of note, and on terms made to mislead."""

import csv
import re
import tarfile
import tempfile
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import click

from dolencia import AnnotatedDocument, Annotator, Document
from dolencia.report.analysis import WHOLE, figures, link_in_steps, score_at
from dolencia_core.records import DISEASE, Annotation
from dolencia_core.scoring import Score, calibration_error, reliability, score_linking, score_ner, total
from linker.building.load import load
from linker.bundled import STARTER_TSV
from linker.stores import open_store
from loaders.corpus import document_key, read_annotations, read_corpus, read_document_keys
from loaders.starter import read_starter
from loaders.tables import read_text

OWN = Path(__file__).parent / "data"
STYLES: dict[str, Callable[[str], str]] = {
    "hard-wrapped at 72 columns": lambda text: "\n".join(
        textwrap.fill(line, 72, break_on_hyphens=False) for line in text.splitlines()
    ),
    "without accents": lambda text: re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)),
    "in capitals": str.upper,
}


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    print(f"\n{title}\n", *(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *cells]), sep="\n")


def measures(name: str, score: Score) -> list[object]:
    return [name, score.precision, score.recall, score.f1]


def annotate(annotator: Annotator, texts: Mapping[str, str], least: float = 0.0) -> list[Annotation]:
    results = annotator.annotate_many((Document(name, text) for name, text in texts.items()), min_confidence=least)
    return [
        Annotation(result.id, mention.start, mention.end, mention.text, codes=mention.codes)
        for result in results
        if isinstance(result, AnnotatedDocument)
        for mention in result.mentions
    ]


def rows_of(path: Path, names: Iterable[str]) -> list[Annotation]:
    wanted = set(names)
    return [
        r
        for row in read_annotations(path)
        if (r := replace(row, document=document_key(row.document))).document in wanted
    ]


def unpacked(folder: Path, scratch: Path) -> Path:
    with tarfile.open(next(folder.glob("*.tar.xz"))) as archive:
        archive.extractall(scratch / folder.name, filter="data")
    return scratch / folder.name


def other_notes(annotator: Annotator, data: Path, scratch: Path) -> list[list[object]]:
    held = read_document_keys(OWN / "cardiology_documents.txt")
    cardiology = [text for text in read_corpus([unpacked(data / "cardioccc", scratch)], []) if text.id in held]
    gold = [row for text in cardiology for row in text.annotations if row.label == DISEASE]
    cardiac = score_ner(gold, annotate(annotator, {text.id: text.text for text in cardiology}))

    files = {path.stem: path for path in unpacked(data / "nubes", scratch).rglob("*.txt")}
    scores = []
    with (OWN / "nubes_model_labels.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            sentence = read_text(files[row["filename"]])[int(row["sentence_start"]) : int(row["sentence_end"])]
            wanted = [set(range(*map(int, span.split("-")))) for span in row["mentions"].split()]
            found = [set(range(span.start, span.end)) for span in annotator.tagger.tag(sentence)]
            right, hit = (sum(any(a & b for b in bs) for a in own) for own, bs in ((found, wanted), (wanted, found)))
            scores.append(Score(right, len(found), hit, len(wanted)))
    return [
        measures(f"{len(cardiology)} cardiology reports, strict", cardiac),
        measures(f"{len(scores)} NUBes sentences, any overlap", total(scores)),
    ]


def codes_in_common(annotator: Annotator, texts: Mapping[str, str]) -> Iterable[list[object]]:
    def codes(style: Callable[[str], str]) -> set[tuple[str, str]]:
        rows = annotate(annotator, {name: style(text) for name, text in texts.items()}, least=0.5)
        return {(row.document, code) for row in rows for code in row.codes}

    clean = codes(str)
    for name, style in STYLES.items():
        changed = codes(style)
        yield [name, 2 * len(clean & changed) / (len(clean) + len(changed))]


def misleading_terms(annotator: Annotator) -> list[list[object]]:
    others = read_text(OWN / "not_diseases.txt").splitlines()
    pairs = [line.split("\t") for line in read_text(OWN / "contrasts.tsv").splitlines()[1:]]
    confused = [pair for pair in pairs if set.intersection(*(set(link.codes) for link in annotator.link(pair)))]
    coded = [link.text for link in annotator.link(others) if link.concepts]
    return [
        ["terms that are no disease, given a code", f"{len(coded)} of {len(others)}", ", ".join(coded)],
        ["opposites given one code", f"{len(confused)} of {len(pairs)}", ", ".join(map(" / ".join, confused))],
    ]


def linking(name: str, annotator: Annotator, gold: list[Annotation], texts: Mapping[str, str]) -> None:
    steps = link_in_steps(annotator.release, [row for row in gold if row.codes], texts)
    whole = steps[WHOLE]
    rows = [measures(step, total(answer.score for answer in answers)) for step, answers in steps.items()]
    table(f"Gold mentions, {name}", ["step", "precision", "accuracy", "F1"], rows)
    error = calibration_error(reliability((a.confidence or 0.0, a.right) for a in whole))
    low, high = figures(whole).intervals["recall"]
    print(f"\nAccuracy, 95% interval: {low:.3f} to {high:.3f}.", end=" ")
    print(f"Top 10: {score_at(10, whole).recall:.3f}. Calibration error: {error:.3f}.")
    rows = [measures(str(least), score_linking(gold, annotate(annotator, texts, least))) for least in (0.3, 0.5)]
    table(f"End to end, {name}", ["least confidence", "precision", "recall", "F1"], rows)


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True, help="The public corpora.")
@click.option("--split", type=click.Choice(["development", "validation"]), default="development")
@click.option("--ner", help="A tagger other than the bundled one.")
@click.argument("parts", nargs=-1, type=click.Choice(["mentions", "styles", "terms", "linking"]))
def main(data: Path, split: str, ner: str | None, parts: tuple[str, ...]) -> None:
    """Choose on development, and only report on validation. The bundled linker has seen the development links."""
    corpus = data / "distemist" / ("train" if split == "development" else "validation")
    texts = {document_key(path.stem): read_text(path) for path in sorted((corpus / "text_files").glob("*.txt"))}
    if split == "development":
        texts = {name: texts[name] for name in sorted(read_document_keys(corpus.parent / "development_documents.txt"))}
    annotator = Annotator.load(ner=ner)
    with tempfile.TemporaryDirectory() as scratch:
        if not parts or "mentions" in parts:
            gold, found = rows_of(corpus / "mentions.tsv", texts), annotate(annotator, texts)
            rows = [
                measures(f"{split}, {kind}", score_ner(gold, found, partial=kind == "partial"))
                for kind in ("strict", "partial")
            ]
            table("Mentions", ["text", "precision", "recall", "F1"], rows + other_notes(annotator, data, Path(scratch)))
        if not parts or "styles" in parts:
            table("Codes in common with the clean notes", ["notes", "F1"], codes_in_common(annotator, texts))
        if not parts or "terms" in parts:
            table("Misleading terms", ["check", "count", "which"], misleading_terms(annotator))
        if not parts or "linking" in parts:
            gold = rows_of(corpus / "links.tsv", texts)
            linking("as installed", annotator, gold, texts)
            links = read_annotations(data / "distemist/train/links.tsv")
            others = [row for row in links if document_key(row.document) not in texts]
            load(open_store(store := Path(scratch) / "store"), [read_starter(STARTER_TSV)], {"links": others})
            linking("with the training links", Annotator.load(store, ner=ner), gold, texts)


if __name__ == "__main__":
    main()
