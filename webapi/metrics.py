"""Prometheus metrics. No label's value comes from a request's own text."""

import os
from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess, values

from dolencia_core.records import AnnotatedDocument, Failure

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)


def share_through(folder: str) -> None:
    """Have the metrics made from now on add up across forked workers."""
    os.environ[_FOLDER] = folder
    values.ValueClass = values.get_value_class()  # The library reads the variable only on import.


def forget_worker(pid: int) -> None:
    multiprocess.mark_process_dead(pid)


class Metrics:
    def __init__(self) -> None:
        own = self._registry = CollectorRegistry()
        self._requests = Counter("dolencia_requests", "Requests.", ["route", "method", "status"], registry=own)
        self._seconds = Histogram(
            "dolencia_request_seconds", "Time to answer, with any wait.", ["route"], buckets=_SECONDS, registry=own
        )
        self._documents = Counter("dolencia_documents", "Documents, annotated or failed.", ["outcome"], registry=own)
        self._characters = Counter("dolencia_characters", "Characters annotated.", registry=own)
        self._mentions = Counter("dolencia_mentions", "Mentions, coded or abstained.", ["outcome"], registry=own)
        self.in_progress = Gauge(
            "dolencia_requests_in_progress", "Requests at work or waiting.", multiprocess_mode="livesum", registry=own
        )

    def count_request(self, route: str, method: str, status: int, seconds: float) -> None:
        self._requests.labels(route, method, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_results(self, results: Sequence[AnnotatedDocument | Failure]) -> None:
        annotated = [result for result in results if isinstance(result, AnnotatedDocument)]
        coded = [bool(mention.concepts) for document in annotated for mention in document.mentions]
        self._documents.labels("annotated").inc(len(annotated))
        self._documents.labels("failed").inc(len(results) - len(annotated))
        self._characters.inc(sum(len(document.text) for document in annotated))
        self._mentions.labels("coded").inc(sum(coded))
        self._mentions.labels("abstained").inc(len(coded) - sum(coded))

    def exposition(self) -> bytes:
        if _FOLDER not in os.environ:
            return generate_latest(self._registry)
        multiprocess.MultiProcessCollector(shared := CollectorRegistry())
        return generate_latest(shared)
