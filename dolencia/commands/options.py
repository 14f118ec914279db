"""Options that several commands share."""

from pathlib import Path

import click

from dolencia_core import limits

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)

store = click.option("--store", envvar="DOLENCIA_STORE", show_envvar=True, help="A folder or an Elasticsearch URL.")
ner = click.option(
    "--ner",
    metavar="MODEL",
    envvar="DOLENCIA_NER",
    help="The tagger: a folder from `train ner`, or a hub id or folder.",
)
spacy_pipeline = click.option(
    "--spacy",
    "spacy_pipeline",
    metavar="PIPELINE",
    envvar="DOLENCIA_SPACY",
    help="An installed pipeline to split with.",
)
ranker = click.option(
    "--ranker", type=click.Choice(["learned", "rules"]), help="By default learned, where the release has one."
)
top_k = click.option("--top-k", type=click.IntRange(0, limits.TOP_K), default=5, help="Candidates to show.")
min_confidence = click.option(
    "--min-confidence", type=click.FloatRange(0, 1), default=0.5, help="Below this, a mention gets no code."
)
texts = click.option("--texts", type=FOLDER, multiple=True, help="A folder with the annotated documents' .txt files.")
