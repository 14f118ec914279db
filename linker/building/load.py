"""A load: add to what is active, build beside it, check, and switch."""

import hashlib
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from contextlib import ExitStack
from datetime import UTC, datetime

from dolencia_core.errors import InputError, ReleaseError
from dolencia_core.records import Annotation
from dolencia_core.terminology import Source
from linker import release_files as names
from linker.building.build import write_release
from linker.building.checks import check_counts, check_losses
from linker.building.merge import merge
from linker.bundled import STARTER_RELEASE
from linker.encoder import load_encoder, reopen_encoder
from linker.memory import Remembered
from linker.release import read_rankers
from linker.release_files import Manifest, ReleaseFiles, reading
from linker.stores import Store, checked_name, name_taken

Reader = Callable[[Set[str]], Source]
"""Reads a terminology of which only a part is wanted. It is told the codes that the release has from elsewhere."""


def load(
    store: Store,
    sources: Sequence[Source] = (),
    annotations: Mapping[str, Sequence[Annotation]] | None = None,
    *,
    readers: Mapping[str, Reader] | None = None,
    forget: Collection[str] = (),
    encoder: str | None = None,
    name: str | None = None,
    fresh: bool = False,
    force: bool = False,
) -> Manifest:
    """Build and activate a release. ``annotations`` and ``readers`` are keyed by their source's name.

    ``forget`` takes such names too. ``readers`` run in order, once all that can be refused quickly has been.
    """
    with store.lock(), ExitStack() as stack:
        name = free_name(store, name)
        last = _last(store, stack, optional=fresh)
        base = None if fresh else last
        replaced = {*(source.name for source in sources), *(readers or ())}
        kept, old_annotations = _inherit(base, forget, replaced) if base else ([], [])
        if forget and not base:
            raise InputError("There is nothing to forget: this load starts from no release. Leave out --forget.")
        if encoder or base is None:
            model = load_encoder(encoder or "bundled")
        else:
            model = reopen_encoder(base.manifest().encoder, base.folder / names.ENCODER)

        remembered = _accumulate(old_annotations, annotations or {})
        all_sources = [*sources, *kept]
        for read in (readers or {}).values():
            known = {entry.code for source in all_sources for entry in source.entries}
            all_sources.append(read(known.union(*(annotation.codes for annotation in remembered))))
        all_sources.sort(key=lambda source: source.name)
        merged = merge(all_sources, remembered)
        check_losses(merged, None if force else last)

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
        for folder in workspace.glob("vectors-*"):
            shutil.rmtree(folder, ignore_errors=True)
        return manifest


def free_name(store: Store, name: str | None) -> str:
    taken = {manifest.name for manifest in store.releases()}
    if name is None:
        now = datetime.now(UTC).strftime("%Y%m%d-%H%M%S")
        return next(free for free in (now, *(f"{now}-{n}" for n in range(2, len(taken) + 3))) if free not in taken)
    if checked_name(name) in taken:
        raise name_taken(name)
    return name


def remember(source: str, annotation: Annotation, load_number: int = 1) -> Remembered:
    place = repr((annotation.document, annotation.start, annotation.end, annotation.text)).encode()
    digest = hashlib.blake2b(place, digest_size=8).hexdigest()
    return Remembered(source, digest, annotation.text, annotation.codes, annotation.relation, load_number)


def _last(store: Store, stack: ExitStack, optional: bool) -> ReleaseFiles | None:
    """The active release. A fresh load is the way out of a damaged one, so to it the release is ``optional``."""
    if (active := store.active()) is None:
        return None
    try:
        files = ReleaseFiles(stack.enter_context(store.files(active)))
        check_counts(files, active)
        with reading(active):
            read_rankers(files.folder)  # The next release may copy them.
    except ReleaseError:
        if optional:
            return None
        raise
    return files


def _inherit(base: ReleaseFiles, forget: Collection[str], replaced: Set[str]) -> tuple[list[Source], list[Remembered]]:
    manifest = base.manifest()
    held = {*(source.name for source in manifest.sources), *manifest.annotations}
    if unknown := set(forget) - held:
        raise InputError(f"The active release has no source {min(unknown)!r}. It has: {', '.join(sorted(held))}.")
    with reading(manifest.name):
        return (
            [source for source in base.sources() if source.name not in replaced and source.name not in forget],
            [annotation for annotation in base.annotations(names.ANNOTATIONS) if annotation.source not in forget],
        )


def _accumulate(old: Sequence[Remembered], new: Mapping[str, Sequence[Annotation]]) -> list[Remembered]:
    """A row replaces what its source said before of the same span. One with no code withdraws that."""
    number = 1 + max((annotation.load for annotation in old), default=0)
    added = sorted((remember(s, a, number) for s, given in new.items() for a in given), key=lambda a: bool(a.codes))
    latest = {(annotation.source, annotation.place): annotation for annotation in [*old, *added]}
    return [annotation for annotation in latest.values() if annotation.codes]
