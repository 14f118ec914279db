"""From RF2 packages to one source."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path

from dolencia_core.errors import InputError
from dolencia_core.terminology import Entry, Source
from loaders.rf2 import ids, links
from loaders.rf2.names import (
    DESCRIPTION_COLUMNS,
    MARK_COLUMNS,
    concept_names,
    dialect_ranks,
    is_national,
    semantic_tags,
)
from loaders.rf2.packages import CONCEPTS, DEPENDENCIES, DESCRIPTIONS, LANGUAGES, REFSETS, Packages, Row
from loaders.semantic_tags import DISEASES, Scope


def read_rf2(
    paths: Sequence[Path], scope: Scope = DISEASES, dialects: Sequence[str] = (), refsets: Sequence[str] = ()
) -> Source:
    """``dialects`` are language refsets, the best first. Given ``refsets``, a release keeps only their members."""
    where = ", ".join(map(str, paths))
    with ExitStack() as stack:
        packages = Packages.open(paths, stack)
        concepts = packages.latest(CONCEPTS, [])
        full_names = packages.active(DESCRIPTIONS, DESCRIPTION_COLUMNS, typeId={ids.FULLY_SPECIFIED})
        tags = semantic_tags(full_names)
        if not concepts or 2 * len(tags.keys() - concepts.keys()) > len(tags):
            raise InputError(
                f"{where} lacks the concepts that its names belong to. If it is an extension, such as the Spanish "
                "edition, give the International release in the same load, with another --rf2."
            )
        retired = links.successors(packages, concepts)
        scope = replace(scope, codes={retired.get(code) or code for code in scope.codes})
        codes = {code for code, row in concepts.items() if row.active and scope.covers(code, tags.get(code))}
        if refsets:
            codes &= {retired.get(code) or code for code in _members(packages, refsets)}

        full_names = {id: row for id, row in full_names.items() if row.values[0] in codes}
        synonyms = packages.active(DESCRIPTIONS, DESCRIPTION_COLUMNS, typeId={ids.SYNONYM}, conceptId=codes)
        if not full_names and not synonyms:
            raise InputError(
                f"{where} has no usable rows: it names no active concept with {scope}"
                f"{' in the refset' * bool(refsets)}. Check the package, or widen --semantic-tag."
            )
        marks = packages.active(LANGUAGES, MARK_COLUMNS, referencedComponentId=synonyms)
        names = concept_names(full_names, synonyms, dialect_ranks(marks, dialects))
        parents, icd10 = links.parents(packages, codes), links.icd10(packages, codes)
        edition = _edition(packages, chain(full_names.values(), synonyms.values(), marks.values()))
    entries = [
        Entry(code, own, own[0], tags.get(code), parents.get(code, ()), icd10.get(code, ()))
        for code, own in sorted(names.items())
    ]
    return Source("rf2", "rf2", entries, edition, retired, restricts=bool(refsets))


def _members(packages: Packages, refsets: Sequence[str]) -> set[str]:
    rows = packages.active(REFSETS, ["refsetId", "referencedComponentId"], refsetId=set(refsets)).values()
    if empty := set(refsets) - {row.values[0] for row in rows}:
        raise InputError(f"The RF2 packages have no member of the refset {min(empty)}. Add its package with --rf2.")
    return {row.values[1] for row in rows}


def _edition(packages: Packages, content: Iterable[Row]) -> str:
    """The URI of the module on top: a national one, else the Spanish edition's, else International's."""
    dependencies: Mapping[str, Row] = packages.active(DEPENDENCIES, [])
    depth = Counter(row.module for row in dependencies.values())
    # A national edition's own module may only gather others. Elsewhere, one with no names is a map's.
    gathering = (row for row in dependencies.values() if is_national(row.module))
    sizes = Counter((row.module, row.released) for row in chain(content, gathering))

    def height(module: str) -> tuple[bool, bool, int]:
        return is_national(module), not module.startswith("900000000000"), depth[module]

    module, _ = max(sizes, key=lambda key: (height(key[0]), sizes[key], key))
    return f"{ids.SYSTEM}/{module}/version/{max(date for other, date in sizes if other == module)}"
