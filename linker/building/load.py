"""A load: add to what is active, build beside it, check, and switch."""

import hashlib
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime

from dolencia_core.errors import InputError, ReleaseError
from dolencia_core.records import Annotation
from dolencia_core.terminology import Source
from linker import release_files as names
from linker.building.build import write_release
from linker.building.merge import Merged, merge
from linker.bundled import STARTER_RELEASE
from linker.encoder import load_encoder, reopen_encoder
from linker.memory import Remembered
from linker.release_files import Manifest, ReleaseFiles
from linker.stores import Store, checked_name

_MOST_LOST = 0.1


def load(
    store: Store,
    sources: Sequence[Source] = (),
    annotations: Mapping[str, Sequence[Annotation]] | None = None,
    *,
    forget: Collection[str] = (),
    encoder: str | None = None,
    name: str | None = None,
    fresh: bool = False,
    force: bool = False,
) -> Manifest:
    """Build and activate a release. ``annotations`` are keyed by their source's name, which ``forget`` takes too."""
    with store.lock(), ExitStack() as stack:
        name = free_name(store, name)
        active = store.active()
        last = ReleaseFiles(stack.enter_context(store.files(active))) if active else None
        base = None if fresh else last

        old_sources = list(base.sources()) if base else []
        old_annotations = base.annotations(names.ANNOTATIONS) if base else []
        if unknown := set(forget) - {s.name for s in old_sources} - {a.source for a in old_annotations}:
            raise InputError(f"The active release has no source {min(unknown)!r}. See: dolencia releases list")
        replaced = {*forget, *(source.name for source in sources)}
        all_sources = [*sources, *(source for source in old_sources if source.name not in replaced)]
        remembered = _accumulate([a for a in old_annotations if a.source not in forget], annotations or {})
        merged = merge(all_sources, remembered)
        _check(merged, None if force else last)

        if encoder or base is None:
            model = load_encoder(encoder or "bundled")
        else:
            model = reopen_encoder(base.manifest().encoder, base.folder / names.ENCODER)
        workspace = store.workspace()
        staging, shards = workspace / "release", workspace / f"vectors-{model.identity.revision}"
        shutil.rmtree(staging, ignore_errors=True)
        stack.callback(shutil.rmtree, staging, ignore_errors=True)
        shards.mkdir(exist_ok=True)
        starter = ReleaseFiles(STARTER_RELEASE)
        earlier = [release for release in (base, starter, last if fresh else None) if release]
        manifest = write_release(staging, name, all_sources, remembered, merged, model, earlier, shards)
        store.publish(staging)
        store.activate(name)
        shutil.rmtree(shards)
        return manifest


def free_name(store: Store, name: str | None) -> str:
    taken = {manifest.name for manifest in store.releases()}
    if name is None:
        now = datetime.now(UTC).strftime("%Y%m%d-%H%M%S")
        return next(free for free in (now, *(f"{now}-{n}" for n in range(2, len(taken) + 3))) if free not in taken)
    if checked_name(name) in taken:
        raise ReleaseError(f"The release {name!r} exists, and a release never changes. Choose another --name.")
    return name


def remember(source: str, annotation: Annotation, load_number: int = 1) -> Remembered:
    place = repr((annotation.document, annotation.start, annotation.end, annotation.text)).encode()
    digest = hashlib.blake2b(place, digest_size=8).hexdigest()
    return Remembered(source, digest, annotation.text, annotation.codes, annotation.relation, load_number)


def _accumulate(old: Sequence[Remembered], new: Mapping[str, Sequence[Annotation]]) -> list[Remembered]:
    number = 1 + max((annotation.load for annotation in old), default=0)
    added = [remember(source, a, number) for source, given in new.items() for a in given if a.codes]
    return list({(annotation.source, annotation.place): annotation for annotation in [*old, *added]}.values())


def _check(merged: Merged, last: ReleaseFiles | None) -> None:
    if not merged.aliases:
        raise InputError("The release would have no names to search. Add --starter, or another terminology.")
    if last:
        before = last.concepts().keys()
        lost = len(before - {concept.code for concept in merged.concepts})
        if lost > _MOST_LOST * len(before):
            raise ReleaseError(
                f"This load would lose {lost:,} of the active release's {len(before):,} concepts. "
                "Check the files; if that is meant, add --force."
            )
