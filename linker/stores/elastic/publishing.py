"""Fills a new release's indices, checks their counts and seals them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

import es_mappings
from dolencia_core.errors import ReleaseError
from dolencia_core.parallel import map_ahead
from linker.release_files import ReleaseFiles
from linker.stores.elastic import aliases, chunks
from linker.stores.elastic.catalogue import Catalogue, Indices, Stored
from linker.stores.elastic.cluster import Cluster

_LONGEST_MERGE = 6 * 3600
_LONGEST_COPY = 1800


def fill(cluster: Cluster, catalogue: Catalogue, indices: Indices, folder: Path, renew: Callable[[], None]) -> Stored:
    """``renew`` comes before each write, and raises if this writer has lost the lock."""
    files = ReleaseFiles(folder)
    manifest = files.manifest()

    catalogue.create(indices.files, es_mappings.definition("files"))
    listing = chunks.upload(cluster, indices.files, folder, renew)
    _seal(cluster, indices.files, sum(count for count, _ in listing.values()))

    definition = es_mappings.concepts_definition(manifest.encoder.dimensions)
    fields = definition["mappings"]["properties"]
    with_graph = fields["vector"]
    fields["vector"] = with_graph | {"index_options": {"type": "flat"}}
    catalogue.create(indices.concepts, definition)
    progress = tqdm(total=manifest.aliases, desc="indexing", unit=" names", disable=None, delay=1)

    def send(block: list[tuple[str, dict[str, object]]]) -> None:
        """Each merge would build the graph anew, so it is asked for only with the last block, which forces one more."""
        renew()
        if block[-1][0] == str(manifest.aliases - 1):
            cluster.write(lambda client: client.indices.refresh(index=indices.concepts))
            cluster.write(lambda c: c.indices.put_mapping(index=indices.concepts, properties={"vector": with_graph}))
        cluster.bulk(indices.concepts, block)
        progress.update(len(block))

    with progress, ThreadPoolExecutor(1) as sender:
        list(map_ahead(sender, send, aliases.documents(files), 1))
        progress.set_description("building the graph")
        cluster.write(lambda client: client.indices.refresh(index=indices.concepts))
        cluster.write(lambda c: c.indices.forcemerge(index=indices.concepts, max_num_segments=1), _LONGEST_MERGE)
    _seal(cluster, indices.concepts, manifest.aliases)
    return Stored(indices, manifest.to_json(), listing)


def _seal(cluster: Cluster, index: str, expected: int) -> None:
    """Replicas come last: they copy the finished graph, so every copy gives the same neighbours."""
    cluster.write(lambda client: client.indices.flush(index=index))
    cluster.write(lambda client: client.indices.refresh(index=index))
    if (count := cluster.write(lambda client: client.count(index=index))["count"]) != expected:
        raise ReleaseError(
            f"The index {index} has {count:,} documents where {expected:,} were expected. "
            "The active release is unchanged. Run the load again."
        )
    settings = {"blocks.write": True, "auto_expand_replicas": f"0-{cluster.settings.replicas}"}
    cluster.write(lambda client: client.indices.put_settings(index=index, settings=settings))
    # A replica that no node has room for does not hold the release back; one that is being copied does.
    cluster.write(
        lambda client: client.options(ignore_status=408).cluster.health(
            index=index, wait_for_no_initializing_shards=True, wait_for_events="languid", timeout=f"{_LONGEST_COPY}s"
        ),
        2 * _LONGEST_COPY,
    )
