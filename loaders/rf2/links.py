"""What RF2 links a concept to: its successor, its parents and its ICD-10 codes."""

from collections import defaultdict
from collections.abc import Container, Mapping

from loaders.rf2 import ids
from loaders.rf2.packages import ASSOCIATIONS, MAPS, RELATIONSHIPS, Packages, Row

_UNCONDITIONAL = ("", "TRUE", "OTHERWISE TRUE")


def successors(packages: Packages, concepts: Mapping[str, Row]) -> dict[str, str | None]:
    """Each inactive concept's active successor, at the end of any chain. A fork, a loop or a dead end gives None."""
    targets: dict[str, set[str]] = defaultdict(set)
    columns = ["referencedComponentId", "targetComponentId"]
    for row in packages.active(ASSOCIATIONS, columns, refsetId={ids.SAME_AS, ids.REPLACED_BY}).values():
        targets[row.values[0]].add(row.values[1])
    steps = {code: min(own) for code, own in targets.items() if len(own) == 1}

    retired: dict[str, str | None] = {}
    for start in concepts:
        chain, code = [], start
        while code in concepts and not concepts[code].active and code not in retired:
            retired[code] = None
            chain.append(code)
            code = steps.get(code, "")
        retired |= dict.fromkeys(chain, retired.get(code, code if code in concepts else None))
    return retired


def parents(packages: Packages, codes: Container[str]) -> dict[str, tuple[str, ...]]:
    found: dict[str, set[str]] = defaultdict(set)
    rows = packages.active(RELATIONSHIPS, ["sourceId", "destinationId"], typeId={ids.IS_A}, sourceId=codes)
    for code, parent in (row.values for row in rows.values()):
        found[code].add(parent)
    return {code: tuple(sorted(own)) for code, own in found.items()}


def icd10(packages: Packages, codes: Container[str]) -> dict[str, tuple[str, ...]]:
    """Each map group's default target, in the groups' order. Targets that hang on age, sex or context are left out."""
    columns = ["referencedComponentId", "mapGroup", "mapPriority", "mapRule", "mapTarget"]
    rows = packages.active(MAPS, columns, refsetId={ids.ICD10_MAP}, referencedComponentId=codes)
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for code, group, _, rule, target in sorted((row.values for row in rows.values()), key=_map_order):
        if rule in _UNCONDITIONAL:
            groups[code].setdefault(group, target)
    return {code: tuple(dict.fromkeys(filter(None, own.values()))) for code, own in groups.items()}


def _map_order(values: tuple[str, ...]) -> tuple[str, str]:
    """Padded, not parsed, since a number may be empty."""
    return values[1].zfill(6), values[2].zfill(6)
