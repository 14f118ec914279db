"""``dolencia train``."""

import logging
from dataclasses import fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import click

from dolencia.commands import options
from dolencia_core.errors import InputError, ModelError

Settings = TypeVar("Settings")

_SHARED = click.Tuple([options.FILE_OR_FOLDER, click.FloatRange(0, min_open=True)])


@click.group()
def train() -> None:
    """Train the tagger or the encoder."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("dolencia_core").setLevel(logging.INFO)


def _need_torch() -> None:
    if not all(map(find_spec, ("torch", "transformers", "onnx"))):
        raise ModelError("Training needs torch. In Dolencia's checkout, run: pip install '.[train]'")


def _overridden(settings: Settings, given: dict[str, Any]) -> Settings:
    own = {field.name: given.get(field.name) for field in fields(settings)}  # type: ignore[arg-type]
    return replace(settings, **{name: value for name, value in own.items() if value is not None})  # type: ignore[type-var]


@train.command()
@click.option(
    "--annotations", type=options.FILE_OR_FOLDER, multiple=True, required=True, help="A TSV or a brat folder."
)
@options.texts
@click.option(
    "--extra", type=_SHARED, multiple=True, metavar="PATH SHARE", help="More annotations; each epoch reads a share."
)
@click.option("--marked", type=_SHARED, multiple=True, metavar="PATH SHARE", help="The same, for other conventions.")
@click.option(
    "--development", type=options.FILE, help="Ids of the documents that choose the epoch; by default a tenth."
)
@click.option("--final", is_flag=True, help="Train on every document, and keep the last epoch.")
@click.option("--start", type=options.FOLDER, help="Go on from the weights of an earlier run's output folder.")
@click.option("--hold-out", type=options.FILE, help="Ids of documents to leave out.")
@click.option("--replace-mentions/--keep-mentions", default=True, help="Swap some mentions for the starter's names.")
@click.option("--preset", type=click.Choice(["compact", "paper"]), default="compact", help="Sets the options below.")
@click.option("--grid", is_flag=True, help="Search rate, schedule, warm-up, smoothing and decay, where not given.")
@click.option("--base", metavar="MODEL", help="A hub encoder's id or folder.")
@click.option("--layers", type=click.IntRange(1), help="Keep the first N layers.")
@click.option("--vocabulary", type=click.IntRange(300), help="Pieces to learn.")
@click.option("--epochs", type=click.IntRange(1))
@click.option("--rate", type=click.FloatRange(0, min_open=True))
@click.option("--schedule", "shape", type=click.Choice(["linear", "cosine", "constant"]))
@click.option("--warmup", type=click.FloatRange(0, 1, max_open=True), help="As a share of all steps.")
@click.option("--label-smoothing", type=click.FloatRange(0, 1, max_open=True))
@click.option("--weight-decay", type=click.FloatRange(0))
@click.option("--batch-pieces", type=click.IntRange(1))
@click.option("--seed", type=int)
@click.option("-o", "--out", type=options.NEW_FOLDER, required=True, help="The same command resumes from here.")
def ner(
    annotations: tuple[Path, ...],
    texts: tuple[Path, ...],
    extra: tuple[tuple[Path, float], ...],
    marked: tuple[tuple[Path, float], ...],
    development: Path | None,
    final: bool,
    start: Path | None,
    hold_out: Path | None,
    replace_mentions: bool,
    preset: str,
    grid: bool,
    out: Path,
    **given: Any,
) -> None:
    """Fine-tune a hub encoder into a compact int8 tagger, for use with --ner."""
    if (final and development) or (grid and (final or start)):
        raise click.UsageError("--final takes no --development, and --grid takes neither --final nor --start.")
    _need_torch()
    from linker.bundled import STARTER_TSV
    from loaders.corpus import read_corpus, read_document_keys
    from loaders.starter import read_starter
    from ner_model.training.examples import Corpus
    from ner_model.training.search import PRESETS, grid_search
    from ner_model.training.train import train_tagger

    main = read_corpus(annotations, texts)
    corpora = [Corpus(main)]
    corpora += [Corpus(read_corpus([path], texts), share) for path, share in extra]
    corpora += [Corpus(read_corpus([path], texts), share, marked=True) for path, share in marked]
    tenth = set() if final else {text.id for text in main[9::10]}
    chosen = read_document_keys(development) if development else tenth
    choosing = [text for corpus in corpora for text in corpus.texts if text.id in chosen]
    if (development or grid) and not choosing:
        raise InputError("No annotated document is left to choose the model on. Check the ids in --development.")
    unread = chosen | (read_document_keys(hold_out) if hold_out else set())
    corpora = [replace(corpus, texts=[text for text in corpus.texts if text.id not in unread]) for corpus in corpora]
    entries = read_starter(STARTER_TSV).entries if replace_mentions else []
    names = [name.text for entry in entries if entry.semantic_tag == "disorder" for name in entry.names]

    settings, schedule = _overridden(PRESETS[preset][0], given), _overridden(PRESETS[preset][1], given)
    if grid:
        fixed = {name for name, value in given.items() if value is not None}
        score = grid_search(corpora, choosing, names, settings, schedule, fixed, out)
    else:
        score = train_tagger(corpora, choosing, names, settings, schedule, out, start)
    click.echo(f"Wrote the tagger to {out}." + ("" if score is None else f" Development F1: {score:.3f}."))


@train.command()
@click.option("--starter/--no-starter", default=True, help="Learn from the starter's names.")
@click.option("--gazetteer", type=options.FILE, multiple=True, help="More concepts: a table of codes and terms.")
@click.option("--synonyms", type=options.FILE, multiple=True, help="More names: SSSOM, Babelon, or a FHIR ValueSet.")
@click.option("--annotations", type=options.FILE, multiple=True, help="Linked mentions, as a DisTEMIST TSV.")
@click.option(
    "--folds", type=click.IntRange(0), default=0, help="Also write encoders that each miss one fold, for tune."
)
@click.option("--base", metavar="MODEL", help="A hub encoder's id or folder.")
@click.option("--layers", type=click.IntRange(1), help="Keep the first N layers.")
@click.option("--vocabulary", type=click.IntRange(300), help="Pieces to learn.")
@click.option("--dimensions", type=click.IntRange(8, 1024))
@click.option("--epochs", type=click.IntRange(1))
@click.option("--mention-epochs", type=click.IntRange(1))
@click.option("--rate", type=click.FloatRange(0, min_open=True))
@click.option("--seed", type=int)
@click.option("-o", "--out", type=options.NEW_FOLDER, required=True, help="The same command resumes from here.")
def encoder(
    starter: bool,
    gazetteer: tuple[Path, ...],
    synonyms: tuple[Path, ...],
    annotations: tuple[Path, ...],
    folds: int,
    out: Path,
    **given: Any,
) -> None:
    """Self-align a hub encoder on synonyms into a compact int8 encoder, for use with load --encoder."""
    _need_torch()
    from linker.bundled import STARTER_TSV
    from linker.training.encoder import SCHEDULE, EncoderSettings, train_encoder
    from linker.training.pairs import make_groups
    from loaders.corpus import read_annotations
    from loaders.gazetteer import read_gazetteers
    from loaders.starter import codes_named_from_links, read_starter
    from loaders.synonyms import read_synonyms

    entries = read_starter(STARTER_TSV).entries if starter else []
    coded = {entry.code: [name.text for name in entry.names] for entry in entries}
    for entry in read_gazetteers(gazetteer).entries:
        coded.setdefault(entry.code, []).extend(name.text for name in entry.names)
    if len(coded) < 2:
        raise InputError("There are no concepts to tell apart. Give a --gazetteer, or keep the starter.")
    links = [annotation for path in annotations for annotation in read_annotations(path)]
    train_encoder(
        make_groups(coded, (pair for path in synonyms for pair in read_synonyms(path))),
        links,
        codes_named_from_links(STARTER_TSV) if starter and folds else set(),
        folds,
        _overridden(EncoderSettings(), given),
        _overridden(SCHEDULE, given),
        out,
    )
    click.echo(f"Wrote the encoder to {out}.")
