"""``dolencia kibana``."""

from typing import BinaryIO

import click


@click.command()
@click.option("--url", help="Import into the Kibana at this URL. For a space, end it with /s/SPACE.")
@click.option("-o", "--output", type=click.File("wb"), help="Write the objects to this .ndjson file.")
def kibana(url: str | None, output: BinaryIO | None) -> None:
    """Make a data view, a saved search and a dashboard of the concept index.

    They follow the active release. With no option, they are printed as the NDJSON that Kibana imports. The
    DOLENCIA_ES_* variables give the index prefix, the credentials and the certificate authority.
    """
    from es_mappings import kibana_objects
    from linker.stores.elastic.kibana import import_objects
    from linker.stores.elastic.settings import read_prefix

    if output or not url:
        click.echo(kibana_objects(read_prefix()), output, nl=False)
    if url:
        click.echo(f"Imported. The dashboard is at {import_objects(url)}", err=bool(output))
