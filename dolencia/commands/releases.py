"""``dolencia releases``."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from dolencia.commands import options

if TYPE_CHECKING:
    from linker.release_files import Manifest

_format = click.option("--format", type=click.Choice(["table", "json"]), default="table")


@click.group()
def releases() -> None:
    """See, compare, switch and delete what `load` has built."""


@releases.command("list")
@_format
@options.store
def list_releases(format: str, store: str | None) -> None:
    """Show each release and its sources, oldest first."""
    from linker.stores import open_store

    opened = open_store(store)
    manifests, active = opened.releases(), opened.active()
    if format == "json":
        click.echo(json.dumps([asdict(m) | {"active": m.name == active} for m in manifests], indent=2))
    else:
        listing = "\n\n".join(describe(manifest, manifest.name == active) for manifest in manifests)
        click.echo(listing or "The store has no release. Check its location, or build one: dolencia load --starter")


@releases.command()
@click.argument("name")
@options.store
def activate(name: str, store: str | None) -> None:
    """Switch to a release, if it opens. Running services follow."""
    from linker.stores import open_store

    opened = open_store(store)
    manifest = opened.open(name).manifest
    with opened.lock():
        opened.activate(name)
    click.echo(describe(manifest, active=True))


@releases.command()
@click.argument("old")
@click.argument("new")
@_format
@options.store
def diff(old: str, new: str, format: str, store: str | None) -> None:
    """Show the concepts that NEW adds, retires and renames."""
    from dolencia_core.formats.table import inert
    from linker.building.diff import diff as compare
    from linker.stores import open_store

    changes = compare(open_store(store), old, new)
    if format == "json":
        click.echo(json.dumps(changes.to_dict(), indent=2, ensure_ascii=False).encode())
        return
    lines = [f"{len(changes.added):,} added, {len(changes.retired):,} retired, {len(changes.renamed):,} renamed"]
    lines += [f"added    {concept.code}  {concept.display or '-'}" for concept in changes.added]
    lines += [f"retired  {c.code}  {c.display or '-'}{f' -> {to}' if to else ''}" for c, to in changes.retired]
    lines += [f"renamed  {was.code}  {was.display or '-'} -> {now.display or '-'}" for was, now in changes.renamed]
    click.echo("\n".join(map(inert, lines)))


@releases.command()
@click.argument("name")
@options.store
def delete(name: str, store: str | None) -> None:
    """Delete a release that is not active."""
    from linker.stores import no_such_release, open_store

    opened = open_store(store)
    if not opened.releases():  # A mistyped store must not come into being by being locked.
        raise no_such_release(name)
    with opened.lock():
        opened.delete(name)
    click.echo(f"Deleted {name}.")


def describe(manifest: "Manifest", active: bool) -> str:
    from dolencia_core.formats.table import inert

    rows = [
        (s.name, f"{s.concepts:,} concepts  {s.version or ''}{'  (restricts the release)' * s.restricts}")
        for s in manifest.sources
    ]
    rows += [(source, f"{count:,} annotations") for source, count in manifest.annotations.items()]
    width = max((len(name) for name, _ in rows), default=0)
    title = (
        f"{manifest.name}{' (active)' * active}: {manifest.concepts:,} concepts, {manifest.aliases:,} aliases, "
        f"encoder {manifest.encoder.model}, built {manifest.created[:16].replace('T', ' ')} UTC"
    )
    return "\n".join(map(inert, [title, *(f"  {name:<{width}}  {text}".rstrip() for name, text in rows)]))
