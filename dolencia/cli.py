"""The ``dolencia`` command. Each subcommand imports its libraries when it runs."""

import click

from dolencia.commands.annotate import annotate
from dolencia.commands.evaluate import evaluate
from dolencia.commands.kibana import kibana
from dolencia.commands.link import link
from dolencia.commands.load import load
from dolencia.commands.releases import releases
from dolencia.commands.serve import serve
from dolencia.commands.train import train
from dolencia.commands.tune import tune
from dolencia_core.errors import DolenciaError
from dolencia_core.garbage import collect_seldom


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        """What users can mend is a message, not a traceback."""
        try:
            return super().invoke(ctx)
        except DolenciaError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.filename}: {error.strerror}." if error.filename else str(error)
            ) from None


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="dolencia")
def main() -> None:
    """Find diseases in Spanish clinical text and link them to SNOMED CT."""
    collect_seldom()


main.add_command(annotate)
main.add_command(evaluate)
main.add_command(kibana)
main.add_command(link)
main.add_command(load)
main.add_command(releases)
main.add_command(serve)
main.add_command(train)
main.add_command(tune)
