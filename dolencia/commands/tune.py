"""``dolencia tune``."""

from pathlib import Path

import click

from dolencia.commands import options


@click.command()
@click.option("--annotations", type=options.FILE, multiple=True, required=True, help="Linked mentions, as a TSV.")
@options.texts
@click.option("--ranker", type=click.Choice(["both", "rules", "learned"]), default="both", help="What to fit.")
@click.option("--trials", type=click.IntRange(1), default=100, help="Steps of the search over the rules' settings.")
@click.option("--fold-encoders", type=options.FOLDER, help="From `train encoder --folds`, if it saw these reports.")
@click.option("--name", help="The new release's name. By default, the time.")
@options.store
def tune(
    annotations: tuple[Path, ...],
    texts: tuple[Path, ...],
    ranker: str,
    trials: int,
    fold_encoders: Path | None,
    name: str | None,
    store: str | None,
) -> None:
    """Fit the rankers to annotated mentions, and activate a new release with them."""
    from linker.stores import open_store
    from linker.training.tune import tune as tune_release
    from loaders.annotations import read_annotation_sources
    from loaders.corpus import read_corpus

    tuned = tune_release(
        open_store(store),
        [row for rows in read_annotation_sources(annotations, texts).values() for row in rows if row.codes],
        {text.id: text.text for text in read_corpus(annotations, texts)} if texts else {},
        rankers=("rules", "learned") if ranker == "both" else (ranker,),
        trials=trials,
        fold_encoders=fold_encoders,
        name=name,
    )
    for measure, value in tuned.figures.items():
        click.echo(f"{measure}: {value:.3f}")
    click.echo(f"Release {tuned.name} is active.")
