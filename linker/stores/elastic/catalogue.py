"""Which indices are a store's own, and which of them make whole releases.

A name proves nothing. An index is the store's only if its mapping carries a mark with the store's prefix and the
index's own name, which a clone or a renamed snapshot does not.
"""

import re
import secrets
from dataclasses import dataclass
from typing import Any

from elasticsearch import BadRequestError, Elasticsearch

from dolencia_core.errors import ReleaseError
from linker.stores.elastic.cluster import Cluster

Mark = dict[str, Any]


@dataclass(frozen=True)
class Indices:
    """A release's two indices. Their names end at random, so a release's name can be used again safely."""

    concepts: str
    files: str


@dataclass(frozen=True)
class Stored:
    """A whole release. ``files`` gives each path's count of chunks and its SHA-256."""

    indices: Indices
    manifest: str
    files: dict[str, tuple[int, str]]


class Catalogue:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._prefix = cluster, cluster.settings.prefix
        self.alias, self.lock = f"{self._prefix}-concepts", f"{self._prefix}-lock"

    def new_indices(self, release: str) -> Indices:
        ending = f"{release}-{secrets.token_hex(6)}"
        return Indices(f"{self.alias}-{ending}", f"{self._prefix}-files-{ending}")

    def create(self, index: str, definition: dict[str, Any]) -> None:
        """Create an index of the store's, unless it is there already."""

        def create(client: Elasticsearch) -> None:
            mappings = definition["mappings"] | {"_meta": self._mark(index)}
            try:
                client.indices.create(index=index, settings=definition["settings"], mappings=mappings)
            except BadRequestError as error:
                if error.error not in ("resource_already_exists_exception", "invalid_index_name_exception"):
                    raise

        if not self._own_behind(index):
            self._cluster.write(create)
            self._own_behind(index)

    def record(self, release: str, stored: Stored) -> None:
        """The one step that makes a release exist."""
        index = stored.indices.files
        whole = {"concepts": stored.indices.concepts, "manifest": stored.manifest, "files": list(stored.files.items())}
        meta = self._mark(index, release=release, **whole)
        self._cluster.write(lambda client: client.indices.put_mapping(index=index, meta=meta))

    def releases(self) -> dict[str, Stored]:
        return {
            mark["release"]: Stored(Indices(mark["concepts"], index), mark["manifest"], dict(mark["files"]))
            for index, mark in self._marks(f"{self._prefix}-files-*").items()
            if mark and "release" in mark
        }

    def active(self) -> str | None:
        """Any node answers this from its own state, even while the cluster elects a master."""
        reply = self._cluster.read(lambda client: client.options(ignore_status=404).indices.get_alias(name=self.alias))
        indices = [index for index in reply.body if index not in ("error", "status")]
        if not indices:
            return None
        if len(indices) > 1 or not (match := re.fullmatch(rf"{self.alias}-(.+)-[0-9a-f]{{12}}", indices[0])):
            raise _taken(self.alias)
        return match[1]

    def activate(self, index: str) -> None:
        """One call moves the alias, so there is never a moment with none or with two."""
        removals = [{"remove": {"index": old, "alias": self.alias}} for old in self._own_behind(self.alias)]
        actions = [*removals, {"add": {"index": index, "alias": self.alias}}]
        self._cluster.write(lambda client: client.indices.update_aliases(actions=actions))

    def leftovers(self) -> list[str]:
        """The store's indices that belong to no whole release."""
        kept = {self.lock, *self._own_behind(self.alias)}
        kept |= {index for stored in self.releases().values() for index in vars(stored.indices).values()}
        return [index for index, mark in self._marks(f"{self._prefix}-*").items() if mark and index not in kept]

    def drop(self, index: str) -> None:
        if self._marks(index).get(index):
            self._cluster.write(lambda client: client.indices.delete(index=index, ignore_unavailable=True))

    def _mark(self, index: str, **more: object) -> dict[str, Mark]:
        return {"dolencia": {"store": self._prefix, "index": index, **more}}

    def _marks(self, pattern: str) -> dict[str, Mark | None]:
        """The indices behind a name or a pattern. Those that are not the store's have no mark."""
        reply = self._cluster.read(
            lambda client: client.indices.get_mapping(index=pattern, ignore_unavailable=True, expand_wildcards="all")
        )
        marks = {index: body["mappings"].get("_meta", {}).get("dolencia") for index, body in reply.body.items()}
        return {
            index: mark
            if isinstance(mark, dict) and (mark.get("store"), mark.get("index")) == (self._prefix, index)
            else None
            for index, mark in marks.items()
        }

    def _own_behind(self, name: str) -> list[str]:
        marks = self._marks(name)
        if not all(marks.values()):
            raise _taken(name)
        return list(marks)


def _taken(name: str) -> ReleaseError:
    return ReleaseError(
        f"The name {name!r} is in use in Elasticsearch for something that Dolencia did not create. "
        "Choose another prefix with DOLENCIA_ES_PREFIX."
    )
