"""A release's files as binary documents, so that a service needs nothing but the cluster's URL."""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from elasticsearch import Elasticsearch

from dolencia_core.errors import ReleaseError
from linker.stores.elastic.cluster import Cluster

_CHUNK_BYTES = 1024 * 1024


def upload(cluster: Cluster, index: str, folder: Path, before_each: Callable[[], None]) -> dict[str, tuple[int, str]]:
    """Returns each path's count of chunks and its SHA-256."""
    listing = {}
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        name, digest, count = path.relative_to(folder).as_posix(), hashlib.sha256(), 0
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                before_each()
                cluster.bulk(index, [(f"{name}:{count}", {"chunk": b64encode(chunk).decode()})])
                digest.update(chunk)
                count += 1
        listing[name] = (count, digest.hexdigest())
    return listing


def download(cluster: Cluster, index: str, listing: Mapping[str, tuple[int, str]], folder: Path) -> None:
    for name, (count, expected) in listing.items():
        path, digest = folder / name, hashlib.sha256()
        if not path.resolve().is_relative_to(folder.resolve()):
            raise _damaged(index, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for number in range(count):
                chunk = cluster.read(partial(_chunk, index=index, key=f"{name}:{number}"))
                digest.update(chunk)
                file.write(chunk)
        if digest.hexdigest() != expected:
            raise _damaged(index, name)


def _chunk(client: Elasticsearch, index: str, key: str) -> bytes:
    reply = client.options(ignore_status=404).get(index=index, id=key)
    return b64decode(reply.body.get("_source", {}).get("chunk", ""))


def _damaged(index: str, name: str) -> ReleaseError:
    return ReleaseError(
        f"The file {name!r} in the index {index} is damaged. Activate another release, or restore a snapshot."
    )
