"""Calls to a cluster: fail-over, back-off, and errors that quote neither a secret nor a query."""

import os
import random
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import elasticsearch
import orjson
import urllib3
from elastic_transport import NodePool, Urllib3HttpNode
from elasticsearch import Elasticsearch
from elasticsearch.serializer import OrjsonSerializer

from dolencia_core.errors import DolenciaError, ReleaseError, StoreUnavailableError
from linker.stores.elastic.settings import Settings

Reply = TypeVar("Reply")

_READ_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)
_WRITE_PAUSES = (*_READ_PAUSES, 2, 4, 8, 16, 32)
_WRITE_SECONDS = 300
_CONNECTIONS = 32


class _Node(Urllib3HttpNode):
    def perform_request(self, *args: Any, request_timeout: Any = None, **kwargs: Any) -> Any:
        """A host that is off is given up on long before a slow reply is."""
        timeout: Any = urllib3.Timeout(connect=min(60, request_timeout / 5), read=request_timeout)
        return super().perform_request(*args, request_timeout=timeout, **kwargs)  # type: ignore[misc]

    def _log_request(self, *args: Any, **kwargs: Any) -> None:
        """The client's debug log would hold each request's body, which is patient text."""


class _OneNode(NodePool):
    def mark_dead(self, *args: Any, **kwargs: Any) -> None:
        """``Cluster`` does the fail-over. The client's own would only log a line for each failed request."""


class Refused(Exception):
    """A request or one of its items failed. Only the error's type is kept, since its reason can echo the query."""

    def __init__(self, status: int, body: object) -> None:
        error = body.get("error") if isinstance(body, Mapping) else None
        kind = str(error.get("type")) if isinstance(error, Mapping) else ""
        self.status, self.kind = status, kind if re.fullmatch(r"[a-z_]{1,80}", kind) else f"HTTP {status}"

    @property
    def passing(self) -> bool:
        return self.status == 429 or self.status >= 500


class _Connections:
    """One process's client for each node. It stays with a node until that fails, so a dead one costs one wait."""

    def __init__(self, settings: Settings) -> None:
        self.clients = [_client(url, settings) for url in settings.urls]
        self.first = random.SystemRandom().randrange(len(self.clients))
        self.silent = False
        self.probe = threading.Lock()


class Cluster:
    """Threads can share it, and a forked process opens connections of its own. Every request may be sent twice."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._by_process: dict[int, _Connections] = {}

    def read(self, request: Callable[[Elasticsearch], Reply]) -> Reply:
        """A call that someone waits for. While the cluster is silent, one caller tries it and the rest fail at once."""
        connections = self._connections()
        if not connections.silent:
            return self._call(request, self.settings.timeout, _READ_PAUSES)
        if not connections.probe.acquire(blocking=False):
            raise self._unavailable("no reply in time")
        try:
            return self._call(request, self.settings.timeout, _READ_PAUSES)
        finally:
            connections.probe.release()

    def write(self, request: Callable[[Elasticsearch], Reply], seconds: float = _WRITE_SECONDS) -> Reply:
        """A loader's call, which waits out a busy cluster."""
        return self._call(request, max(seconds, self.settings.timeout), _WRITE_PAUSES)

    def bulk(self, index: str, documents: Iterable[tuple[str, Mapping[str, object]]]) -> None:
        """Index documents under their ids, so that sending them again changes nothing."""
        body = ndjson(line for key, document in documents for line in ({"index": {"_id": key}}, document))

        def send(client: Elasticsearch) -> None:
            reply = client.bulk(index=index, operations=body, filter_path="errors,items.*.status,items.*.error.type")
            if reply["errors"]:
                failed = next(item["index"] for item in reply["items"] if "error" in item["index"])
                raise Refused(failed["status"], failed)

        self.write(send)

    def _connections(self) -> _Connections:
        process = os.getpid()
        return self._by_process.get(process) or self._by_process.setdefault(process, _Connections(self.settings))

    def _call(self, request: Callable[[Elasticsearch], Reply], seconds: float, pauses: Iterable[float]) -> Reply:
        for pause in (0, *pauses):
            if pause:
                time.sleep(pause * random.uniform(0.75, 1.25))
            try:
                return self._ask_any_node(request, seconds)
            except elasticsearch.ApiError as error:
                refusal = Refused(error.meta.status, error.body)
            except Refused as error:
                refusal = error
            if not refusal.passing:
                break
            self._connections().first += 1
        raise self._explain(refusal) from None

    def _ask_any_node(self, request: Callable[[Elasticsearch], Reply], seconds: float) -> Reply:
        connections = self._connections()
        count, cause = len(connections.clients), ""
        untried = [(connections.first + step) % count for step in range(count)] * 2  # A kept connection may be stale.
        silent = False
        while untried:
            node = untried.pop(0)
            try:
                reply = request(connections.clients[node].options(request_timeout=seconds))
            except elasticsearch.ConnectionTimeout:
                untried, silent, cause = [other for other in untried if other != node], True, "no reply in time"
            except elasticsearch.SSLError:
                cause = "TLS failed: name the cluster's certificate authority in DOLENCIA_ES_CA_FILE"
            except elasticsearch.TransportError:
                cause = "no connection"
            else:
                connections.first, connections.silent = node, False
                return reply
        connections.silent = silent
        raise self._unavailable(cause)

    def _unavailable(self, cause: str) -> StoreUnavailableError:
        return StoreUnavailableError(
            f"Elasticsearch at {', '.join(self.settings.urls)} cannot answer ({cause}). "
            "Check that it is running and that the URL is right, then try again."
        )

    def _explain(self, refusal: Refused) -> DolenciaError:
        if refusal.status == 401:
            return StoreUnavailableError(
                "Elasticsearch did not accept the credentials. "
                "Set DOLENCIA_ES_API_KEY, or DOLENCIA_ES_USER and DOLENCIA_ES_PASSWORD."
            )
        if refusal.kind == "security_exception":
            return StoreUnavailableError(
                f"These credentials may not do that to the indices {self.settings.prefix}-*. A service needs the "
                "privileges read and view_index_metadata on them. A loader also needs manage and write, and the "
                "cluster privilege monitor."
            )
        if refusal.kind == "index_not_found_exception":
            return StoreUnavailableError("The release was deleted while it was in use. Open the active one again.")
        if refusal.status < 300:
            return self._unavailable("another kind of server is there")
        if refusal.passing:
            return self._unavailable(refusal.kind)
        return ReleaseError(
            f"Elasticsearch refused a request ({refusal.kind}). It must be version 8.19 or later; see its log."
        )


def ndjson(lines: Iterable[object]) -> Any:
    """A body that the client sends as it is."""
    return b"".join(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines)


def _client(url: str, settings: Settings) -> Elasticsearch:
    tls: dict[str, Any] = {"ca_certs": settings.ca_file} if settings.ca_file and url.startswith("https") else {}
    return Elasticsearch(
        url,
        headers=settings.headers,
        node_class=_Node,
        node_pool_class=_OneNode,
        serializer=OrjsonSerializer(),
        connections_per_node=_CONNECTIONS,
        max_retries=0,
        **tls,
    )
