"""The writer's lock: a document that its holder keeps rewriting.

No two machines' clocks are compared. A newcomer watches the document: if it changes, the holder is alive, and if it
stays the same for a whole lease, the holder is dead.
"""

import secrets
import threading
import time
from contextlib import suppress
from typing import Any, Self

from elasticsearch import Elasticsearch

from dolencia_core.errors import DolenciaError, ReleaseError
from linker.stores import store_busy
from linker.stores.elastic.cluster import Cluster

_ID = "writer"
_RENEWALS_A_LEASE = 15


class Lease:
    def __init__(self, cluster: Cluster, index: str) -> None:
        self._cluster, self._index = cluster, index
        self._holder, self._seconds = secrets.token_hex(16), cluster.settings.lease
        self._ended = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="dolencia-lease", daemon=True)
        self._renewing = threading.Lock()

    def __enter__(self) -> Self:
        first = seen = self._read()
        deadline = time.monotonic() + (first["_source"]["seconds"] if first else 0)
        while seen and seen == first and time.monotonic() < deadline:
            time.sleep(0.2)
            seen = self._read()
        if (seen and seen != first) or not self._take(seen):
            raise store_busy()
        self._heart.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        self._heart.join()
        with suppress(DolenciaError):  # Then it runs out.
            if self._is_mine(seen := self._read()):
                self._cluster.read(
                    lambda client: _racing(client).delete(index=self._index, id=_ID, **_unchanged_since(seen))
                )

    def renew(self) -> None:
        """Called before each change too, so that a writer that slept through its lease changes nothing."""
        with self._renewing:
            if not self._is_mine(seen := self._read()) or not self._take(seen):
                raise ReleaseError("This load stalled, and another took over the store. Run it again.")

    def _beat(self) -> None:
        while not self._ended.wait(self._seconds / _RENEWALS_A_LEASE):
            with suppress(DolenciaError):  # The writer learns of it when it next renews.
                self.renew()

    def _read(self) -> Any:
        reply = self._cluster.write(lambda client: _racing(client).get(index=self._index, id=_ID))
        return reply.body if reply.body.get("found") else None

    def _is_mine(self, seen: Any) -> bool:
        return bool(seen) and seen["_source"]["holder"] == self._holder

    def _take(self, seen: Any) -> bool:
        """Write the document unless someone else has since it was ``seen``."""
        document = {"holder": self._holder, "seconds": self._seconds}
        condition = _unchanged_since(seen) if seen else {"op_type": "create"}
        reply = self._cluster.write(
            lambda client: _racing(client).index(index=self._index, id=_ID, document=document, **condition)
        )
        # A write that was sent twice conflicts with itself.
        return "result" in reply.body or self._is_mine(self._read())


def _racing(client: Elasticsearch) -> Elasticsearch:
    return client.options(ignore_status=(404, 409))


def _unchanged_since(seen: Any) -> dict[str, Any]:
    return {"if_seq_no": seen["_seq_no"], "if_primary_term": seen["_primary_term"]}
