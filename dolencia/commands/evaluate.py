"""``dolencia evaluate``."""

import json
from pathlib import Path

import click

from dolencia.commands import options


@click.command()
@click.option("--gold", type=options.FILE_OR_FOLDER, required=True, help="A DisTEMIST TSV, or a brat folder.")
@click.option("--predictions", type=options.FILE_OR_FOLDER, required=True, help="As from annotate --format tsv.")
@click.option("--valid-codes", type=options.FILE, help="Link only within these: one code a line, or a gazetteer.")
@click.option("--format", type=click.Choice(["table", "json"]), default="table")
@click.option("--report", type=options.NEW_FOLDER, help="Also write the analysis and the errors to index.html here.")
@options.texts
@options.store
def evaluate(
    gold: Path,
    predictions: Path,
    valid_codes: Path | None,
    format: str,
    report: Path | None,
    texts: tuple[Path, ...],
    store: str | None,
) -> None:
    """Score predictions by the rules of DisTEMIST's official scorer."""
    from dolencia.report.comparison import compare, read_valid_codes

    comparison = compare(gold, predictions, read_valid_codes(valid_codes) if valid_codes else None)
    if comparison.ignored:
        click.echo(f"Predicted documents ignored because the gold lacks them: {comparison.ignored:,}.", err=True)
    if format == "json":
        click.echo(json.dumps(comparison.to_dict(), indent=2))
    else:
        click.echo(f"{'':16}  precision  recall      F1  F1, 95% interval    gold  predicted")
        for name, (score, intervals) in comparison.rows():
            interval = "{:.4f}-{:.4f}".format(*intervals["f1"])
            click.echo(
                f"{name:16}  {score.precision:9.4f}  {score.recall:6.4f}  {score.f1:6.4f}  {interval:>16}"
                f"  {score.gold:6}  {score.predicted:9}"
            )
    if report:
        from dolencia.report.page import write_report

        path, missing = write_report(report, comparison, gold, predictions, texts, store)
        click.echo(f"Wrote {path}." + (f" It lacks the analysis of linking. {missing}" if missing else ""), err=True)
