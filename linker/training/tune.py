"""Fits the rankers to annotated mentions, and writes them into a new release."""

import json
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from importlib.resources import files as package_files
from pathlib import Path

from dolencia_core.errors import InputError
from dolencia_core.records import Annotation
from dolencia_core.runtime import SETTINGS, is_exported
from linker import release_files as names
from linker.building.checks import check_counts
from linker.building.load import free_name
from linker.bundled import STARTER_TSV
from linker.encoder import Encoder, ExportedEncoder, reopen_encoder
from linker.ranking.rules import RulesRanker
from linker.release_files import ReleaseFiles
from linker.stores import Store, active_name
from linker.training.cases import held_out_settings, usage_of
from linker.training.fitting import fit_ranker, held_out_accuracy, score_rules, tune_rules
from linker.training.folds import fold_of, report_digest
from loaders.starter import codes_named_from_links

_FOLDS = 4


@dataclass(frozen=True)
class Tuned:
    """The new release, and what was measured on the way to it."""

    name: str
    figures: dict[str, float]


def tune(
    store: Store,
    annotations: Sequence[Annotation],
    texts: Mapping[str, str],
    *,
    rankers: Collection[str] = ("rules", "learned"),
    trials: int = 100,
    fold_encoders: Path | None = None,
    name: str | None = None,
) -> Tuned:
    """Copy the active release with new ``rankers``, and activate the copy. It does not remember ``annotations``."""
    with store.lock(), store.files(active := active_name(store)) as folder:
        name, files = free_name(store, name), ReleaseFiles(folder)
        check_counts(files, active)
        encoders = _encoders(files, fold_encoders, annotations, strict="learned" in rankers)
        negatives = (package_files("linker") / "data/not_diseases.txt").read_text(encoding="utf-8").splitlines()
        named_from_links = codes_named_from_links(STARTER_TSV) if fold_encoders else set()
        settings = list(
            held_out_settings(files, encoders, annotations, texts, negatives[: len(annotations) // 8], named_from_links)
        )

        written, figures = {}, {}
        if "learned" in rankers:
            fitted = fit_ranker(settings, usage_of(annotations))
            written[names.RANKER] = fitted.ranker.to_json()
            for setting, words in (("plain", "with no annotations"), ("annotations", "with annotations")):
                figures[f"learned ranker, accuracy {words}"] = held_out_accuracy(fitted, settings, setting)
        if "rules" in rankers:
            plain = [setting for setting in settings if setting.name == "plain"]
            rules = tune_rules(plain, trials)
            written[names.RULES] = json.dumps(asdict(rules), indent=2) + "\n"
            for words, ranker in (("plain ensemble", RulesRanker()), ("tuned rules", rules)):
                score = score_rules(ranker, plain)
                figures |= {f"{words}, accuracy": score.recall, f"{words}, F1": score.f1}
        written[names.MANIFEST] = replace(files.manifest(), name=name, created=datetime.now(UTC).isoformat()).to_json()

        staging = store.workspace() / "release"
        shutil.rmtree(staging, ignore_errors=True)
        try:
            shutil.copytree(folder, staging, copy_function=shutil.copyfile)
            for file, content in written.items():
                (staging / file).write_text(content, encoding="utf-8")
            store.publish(staging)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        store.activate(name)
    return Tuned(name, figures)


def _encoders(
    files: ReleaseFiles, given: Path | None, annotations: Sequence[Annotation], strict: bool
) -> list[Encoder]:
    """One encoder for each fold. A ranker fitted on reports that its encoder has seen would learn to trust memory."""
    own = files.folder / names.ENCODER
    folders = [own] * _FOLDS
    if given:
        folders = [given / str(fold) for fold in range(sum(map(is_exported, given.iterdir())))]
        if len(folders) < 2:
            raise InputError(
                f"{given} holds no fold encoders. Name the folds/ folder of: dolencia train encoder --folds 4"
            )
    reports = {annotation.document for annotation in annotations}
    if len({fold_of(report, len(folders)) for report in reports}) < len(folders):
        raise InputError(f"The annotations come from too few documents ({len(reports)}) to split in folds. Give more.")
    for fold, folder in enumerate(folders):
        if strict and is_exported(folder):
            seen = set(json.loads((folder / SETTINGS).read_bytes()).get("reports_seen", "").split())
            if any(report_digest(report) in seen for report in reports if fold_of(report, len(folders)) == fold):
                raise InputError(
                    "The encoder was trained on some of these reports, so a ranker fitted on them would be too sure. "
                    "Give other annotations, --fold-encoders, or --ranker rules."
                )
    if given:
        return [ExportedEncoder(folder) for folder in folders]
    return [reopen_encoder(files.manifest().encoder, own)] * _FOLDS
