"""The concept index: one document an alias, and one hybrid query a mention.

A Spanish alias carries its unit TF-IDF vector as weighted terms, so the cluster orders aliases by the same product
as ``MemoryIndex`` does. That product is at most 1. Being among the nearest vectors and equalling a phrase each add a
larger constant, so those hits always come first, and a hit's score says which searches found it.
"""

import math
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np
import orjson
from elasticsearch import Elasticsearch
from scipy import sparse

from dolencia_core.terminology import SPANISH, Alias
from linker.encoder import norms
from linker.index import DENSE, NGRAM, PHRASE, Found, Query
from linker.ngrams import Ngrams
from linker.release_files import ReleaseFiles
from linker.stores.elastic.cluster import Cluster, Refused, ndjson

_PHRASE_SCORE, _DENSE_SCORE = 2, 4
_CANDIDATES_A_NEIGHBOUR = 3
_ROOM_FOR_PHRASES = 6
_MOST_HITS = 10_000
_ALIASES_A_BULK = 2_000
_REPLY_PARTS = ("status", "error.type", "timed_out", "_shards.failed", "hits.hits._score", "hits.hits.fields")
_FILTER = ",".join(f"responses.{part}" for part in _REPLY_PARTS)

Hits = list[dict[str, Any]]


def documents(files: ReleaseFiles) -> Iterator[list[tuple[str, dict[str, object]]]]:
    """Blocks of ids and documents. ``packed`` is all that a search reads back: the vector, then the alias as JSON.

    The searched vectors are shortened to one length, so that their product, which is cheaper, orders as the cosine.
    """
    concepts, vectors, ngrams = files.concepts(), files.vectors(), Ngrams(files.idf())
    counts, seen = Counter(alias.code for alias in files.aliases()), set[str]()
    lengths = norms(vectors).clip(min=127)
    scales, rows = lengths.min(initial=np.inf) / lengths, enumerate(files.aliases())
    while block := list(islice(rows, _ALIASES_A_BULK)):
        spanish = [alias.normal if alias.language == SPANISH else "" for _, alias in block]
        made = []
        for (row, alias), normal, grams in zip(block, spanish, _weights(ngrams.transform(spanish)), strict=True):
            concept, vector = concepts[alias.code], vectors[row]
            document: dict[str, object] = {
                "code": alias.code,
                "display": concept.display,
                "semantic_tag": concept.semantic_tag,
                "alias_count": counts[alias.code],
                "first_alias": alias.code not in seen,
                "alias": alias.text,
                "language": alias.language,
                "source": alias.source,
                "preferred": alias.preferred,
                "spanish": normal or None,
                "grams": grams,
                "vector": (vector * scales[row]).round().astype(np.int8).tobytes().hex(),
                "packed": b64encode(vector.tobytes() + orjson.dumps(tuple(alias))).decode(),
            }
            seen.add(alias.code)
            made.append((str(row), document))
        yield made


class ElasticIndex:
    """Searches one release's own index, never the alias, so that a switch cannot mix releases."""

    def __init__(self, cluster: Cluster, index: str) -> None:
        self._cluster, self._index = cluster, index

    def search(self, queries: Sequence[Query], k: int) -> list[Found]:
        if not queries:
            return []
        weights = _weights(Ngrams.sparse_query([query.grams for query in queries]))
        bodies = [_hybrid(query, grams, k) for query, grams in zip(queries, weights, strict=True)]
        results = self._ask(bodies, k)
        return [_found(hits, len(query.vector), k) for query, hits in zip(queries, results, strict=True)]

    def _ask(self, bodies: list[dict[str, Any]], k: int) -> list[Hits]:
        """One round trip, unless a name that dozens of concepts share has crowded a list out."""
        searches = ndjson(line for body in bodies for line in ({}, body))
        results = self._cluster.read(lambda client: self._msearch(client, searches))
        if crowded := [at for at, hits in enumerate(results) if _is_crowded(hits, bodies[at]["size"], k)]:
            wider = [bodies[at] | {"size": min(_MOST_HITS, 8 * bodies[at]["size"])} for at in crowded]
            for at, hits in zip(crowded, self._ask(wider, k), strict=True):
                results[at] = hits
        return results

    def _msearch(self, client: Elasticsearch, searches: Any) -> list[Hits]:
        replies = client.msearch(index=self._index, searches=searches, filter_path=_FILTER)["responses"]
        for reply in replies:
            if "error" in reply:
                raise Refused(reply["status"], reply)
            if reply["timed_out"] or reply["_shards"]["failed"]:
                raise Refused(503, {"error": {"type": "partial_results"}})
        return [reply.get("hits", {}).get("hits", []) for reply in replies]


def _weights(matrix: sparse.csr_array) -> list[dict[str, float]]:
    """Each row's 3-grams, named by their columns. The cluster keeps under three digits of a weight."""
    columns, values = list(map(str, matrix.indices.tolist())), matrix.data.astype(float).round(5).tolist()
    return [dict(zip(columns[a:b], values[a:b], strict=True)) for a, b in pairwise(matrix.indptr.tolist())]


def _hybrid(query: Query, grams: dict[str, float], k: int) -> dict[str, Any]:
    nearest = {
        "field": "vector",
        "query_vector": query.vector.tobytes().hex(),
        "k": min(_MOST_HITS, k),
        "num_candidates": min(_MOST_HITS, _CANDIDATES_A_NEIGHBOUR * k),
    }
    norm = math.hypot(*grams.values())
    clauses = [
        {"constant_score": {"filter": {"knn": nearest}, "boost": _DENSE_SCORE}},
        {"terms": {"spanish": query.phrases, "boost": _PHRASE_SCORE}},
        *({"term": {"grams": {"value": gram, "boost": weight / norm}}} for gram, weight in grams.items()),
    ]
    return {
        "query": {"bool": {"should": clauses}},
        "size": min(_MOST_HITS, 2 * k + min(len(query.phrases), _ROOM_FOR_PHRASES)),
        "track_total_hits": True,  # Scoring every match is faster here than trying to skip some.
        "stored_fields": "_none_",
        "docvalue_fields": ["packed"],
    }


def _is_crowded(hits: Hits, size: int, k: int) -> bool:
    """Whether an alias that was left out could be among the k best by 3-grams."""
    if not len(hits) == size < _MOST_HITS:
        return False
    return sum(hit["_score"] % _PHRASE_SCORE >= hits[-1]["_score"] for hit in hits) < k


def _found(hits: Hits, dimensions: int, k: int) -> Found:
    scores = np.array([hit["_score"] for hit in hits])
    found_by = DENSE * (scores >= _DENSE_SCORE) + PHRASE * (scores % _DENSE_SCORE >= _PHRASE_SCORE)
    lexical = scores % _PHRASE_SCORE
    best = np.argsort(-lexical, kind="stable")[:k]
    found_by[best[lexical[best] > 0]] |= NGRAM
    kept = np.flatnonzero(found_by)
    packed = [b64decode(hits[at]["fields"]["packed"][0]) for at in kept.tolist()]
    vectors = np.frombuffer(b"".join(row[:dimensions] for row in packed), np.int8).reshape(-1, dimensions)
    aliases = orjson.loads(b"[%b]" % b",".join(row[dimensions:] for row in packed))
    return Found(list(map(Alias._make, aliases)), vectors, found_by[kept].tolist())
