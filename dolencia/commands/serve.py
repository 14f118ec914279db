"""``dolencia serve``."""

import os
import sys
from functools import partial

import click

from dolencia.commands import options


@click.command()
@click.option("--host", default="127.0.0.1", help="Beyond loopback, DOLENCIA_API_KEY must be set.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes a free one.")
@click.option("--workers", type=click.IntRange(1), help="Processes. By default, one for every three CPUs.")
@click.option("--capacity", type=click.IntRange(1), default=32, help="Requests that a worker holds; more get a 503.")
@options.store
@options.ner
@options.spacy_pipeline
@options.ranker
def serve(
    host: str,
    port: int,
    workers: int | None,
    capacity: int,
    store: str | None,
    ner: str | None,
    spacy_pipeline: str | None,
    ranker: str | None,
) -> None:
    """Run the HTTP API and the review page.

    With DOLENCIA_API_KEY set, callers send it as a Bearer token.
    """
    if sys.platform == "win32":
        raise click.ClickException("The service runs on gunicorn, which needs Linux or macOS. Use WSL or Docker.")
    from linker.annotator import Annotator
    from webapi import server

    load = partial(Annotator.load, store, ner=ner, ranker=ranker, spacy_pipeline=spacy_pipeline)
    server.serve(load, host, port, workers, capacity, os.environ.get("DOLENCIA_API_KEY"))
