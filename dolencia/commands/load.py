"""``dolencia load``."""

from collections.abc import Callable, Set
from typing import TYPE_CHECKING, Any

import click

from dolencia.commands import options
from dolencia.commands.releases import describe

if TYPE_CHECKING:
    from dolencia_core.terminology import Source

Words = tuple[str, ...]

_SOURCES = ("starter", "gazetteer", "umls", "rf2", "valueset", "annotations")
_NEEDS = {
    "texts": ("annotations",),
    "label": ("annotations",),
    "umls_language": ("umls",),
    "umls_source": ("umls",),
    "language_refset": ("rf2",),
    "refset": ("rf2",),
    "semantic_tag": ("umls", "rf2", "valueset"),
}


def _files(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(name, type=options.FILE_OR_FOLDER, multiple=True, metavar="PATH", help=help)


def _words(name: str, metavar: str, help: str) -> Callable[[Any], Any]:
    def split(ctx: click.Context, param: click.Parameter, given: Words) -> Words:
        return tuple(word.strip() for value in given for word in value.split(",") if word.strip())

    return click.option(name, multiple=True, metavar=f"{metavar},...", callback=split, help=help)


@click.command()
@click.option("--starter", is_flag=True, help="The terminology that comes with Dolencia.")
@_files("--gazetteer", "A table of codes and terms, such as DisTEMIST's. Repeat it to merge several.")
@_files("--umls", "A UMLS release, its META folder, or MRCONSO.RRF.")
@_files("--rf2", "A SNOMED CT package. Repeat it: International, the Spanish edition, a national one.")
@_files("--valueset", "A FHIR ValueSet in JSON. Repeat it to merge several.")
@_files("--annotations", "Coded mentions, in a DisTEMIST TSV or brat. They add to the earlier ones.")
@options.texts
@_words("--label", "LABEL", "The annotations to take. By default ENFERMEDAD.")
@_words("--semantic-tag", "TAG", "The concepts to take, or all. By default disorder, finding, morphologic abnormality.")
@_words("--umls-language", "LAT", "Take UMLS names only in these languages, such as SPA,ENG.")
@_words("--umls-source", "SAB", "Take UMLS names only from these vocabularies, such as SCTSPA,MSHSPA.")
@_words("--language-refset", "ID", "Whose preferred names to show. By default the national edition's.")
@_words("--refset", "ID", "Keep only the members of these RF2 refsets, in the whole release.")
@click.option("--forget", multiple=True, metavar="SOURCE", help="Drop a source that `releases list` shows.")
@click.option("--encoder", metavar="MODEL", help="bundled, sapbert, a hub id or a folder. By default the active one's.")
@click.option("--name", help="The release's name. By default the date and time.")
@click.option("--fresh", is_flag=True, help="Start from nothing, and not from the active release.")
@click.option("--force", is_flag=True, help="Go on even if over a tenth of the concepts are lost.")
@options.store
def load(store: str | None, name: str | None, fresh: bool, force: bool, **given: Any) -> None:
    """Build a release from terminologies and annotations, and make it the active one.

    It adds to the active release, where each terminology replaces the last one of its kind. Files may be zipped.
    If anything fails, the active release stays as it was.
    """
    _check_usage(given)

    from dolencia_core.records import DISEASE
    from linker.building.load import load as load_release
    from linker.bundled import STARTER_TSV
    from linker.stores import open_store
    from loaders.annotations import read_annotation_sources
    from loaders.gazetteer import read_gazetteers
    from loaders.starter import read_starter

    opened, readers = open_store(store), _readers(given)
    labels = [label.upper() for label in given["label"]] or [DISEASE]
    annotations = read_annotation_sources(given["annotations"], given["texts"], labels)
    sources = [read_starter(STARTER_TSV)] if given["starter"] else []
    sources += [read_gazetteers(given["gazetteer"])] if given["gazetteer"] else []
    settings = {"forget": given["forget"], "encoder": given["encoder"], "name": name, "fresh": fresh, "force": force}
    manifest = load_release(opened, sources, annotations, readers=readers, **settings)
    click.echo(describe(manifest, active=True))
    if given["forget"]:
        click.echo("Earlier releases still hold what was forgotten. Erase them with: dolencia releases delete NAME")


def _check_usage(given: dict[str, Any]) -> None:
    for option, needs in _NEEDS.items():
        if given[option] and not any(given[source] for source in needs):
            raise click.UsageError(f"--{option.replace('_', '-')} needs --{' or --'.join(needs)} in the same load.")
    if not any(given[option] for option in (*_SOURCES, "forget", "encoder")):
        raise click.UsageError(f"Name something to load: --{', --'.join(_SOURCES)}.")
    if len(given["umls"]) > 1:
        raise click.UsageError("Give --umls once: a release holds one UMLS.")


def _readers(given: dict[str, Any]) -> dict[str, Callable[[Set[str]], "Source"]]:
    """UMLS comes last, so that it widens the concepts of all the others."""
    from loaders.rf2 import read_rf2
    from loaders.semantic_tags import Scope, chosen_tags
    from loaders.umls import read_umls
    from loaders.valueset import read_valuesets

    tags = chosen_tags(given["semantic_tag"])
    readers: dict[str, Callable[[Set[str]], Source]] = {
        "valueset": lambda codes: read_valuesets(given["valueset"], Scope(tags, codes)),
        "rf2": lambda codes: read_rf2(given["rf2"], Scope(tags, codes), given["language_refset"], given["refset"]),
        "umls": lambda codes: read_umls(
            given["umls"][0], Scope(tags, codes), given["umls_language"], given["umls_source"]
        ),
    }
    return {kind: reader for kind, reader in readers.items() if given[kind]}
