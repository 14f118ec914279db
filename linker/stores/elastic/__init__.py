"""Releases in Elasticsearch."""

from linker.stores.elastic.store import ElasticStore

__all__ = ["ElasticStore"]
