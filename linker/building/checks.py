"""What a release must pass before it is switched to, or built upon."""

from dolencia_core.errors import InputError, ReleaseError
from linker import release_files as names
from linker.building.merge import Merged
from linker.release_files import ReleaseFiles, reading

_MOST_LOST = 0.1


def check_counts(files: ReleaseFiles, name: str) -> None:
    """The files hold what the manifest says, with a vector for each string."""
    with reading(name):
        manifest = files.manifest()
        concepts, aliases, remembered = (
            sum(1 for _ in files.rows(file)) for file in (names.CONCEPTS, names.ALIASES, names.MEMORY)
        )
        shapes = files.vectors().shape, files.vectors(names.MEMORY_VECTORS).shape
    expected = tuple((rows, manifest.encoder.dimensions) for rows in (aliases, remembered))
    if (concepts, aliases, shapes) != (manifest.concepts, manifest.aliases, expected):
        raise ReleaseError(
            f"The files of the release {name!r} do not hold what its manifest counts. "
            "Check the disk, and build it again with: dolencia load --fresh"
        )


def check_losses(merged: Merged, last: ReleaseFiles | None) -> None:
    if not merged.aliases:
        raise InputError("The release would have no names to search. Add --starter, or another terminology.")
    if last:
        before = last.concepts().keys()
        lost = len(before - {concept.code for concept in merged.concepts})
        if lost > _MOST_LOST * len(before):
            raise ReleaseError(
                f"This load would lose {lost:,} of the active release's {len(before):,} concepts. A terminology "
                "replaces the last of its kind, so give all of its files together. If the loss is meant, add --force."
            )
