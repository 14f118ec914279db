"""``dolencia link``."""

import click

from dolencia.commands import options


@click.command()
@click.argument("terms", nargs=-1, required=True, metavar="TERM...")
@click.option("--format", type=click.Choice(["table", "json"]), default="table")
@options.top_k
@options.min_confidence
@options.ranker
@options.store
def link(
    terms: tuple[str, ...], format: str, top_k: int, min_confidence: float, ranker: str | None, store: str | None
) -> None:
    """Code terms that stand in no note. Quote a term of several words."""
    from loaders.decoding import UNREADABLE

    for number, term in enumerate(terms, 1):
        if not term.strip():
            raise click.UsageError(f"Term {number} is empty.")
        if UNREADABLE.search(term):
            raise click.UsageError(f"Term {number} has bytes that are no characters. Set the terminal to UTF-8.")

    from dolencia_core.formats.jsontext import dumps
    from dolencia_core.formats.table import link_table
    from linker.annotator import Annotator

    annotator = Annotator.load(store, ranker=ranker)
    links = annotator.link(terms, top_k=top_k, min_confidence=min_confidence)
    if format == "json":
        reply = {**annotator.provenance.to_dict(), "terms": [link.to_dict() for link in links]}
        click.echo(dumps(reply).encode())
    else:
        click.echo("".join(map(link_table, links)).encode(), nl=False)
