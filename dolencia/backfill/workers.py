"""Spreads notes over processes. Threads alone stop gaining at two or three cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, islice

from dolencia_core.errors import DolenciaError, ReleaseError
from dolencia_core.parallel import map_ahead
from dolencia_core.records import AnnotatedDocument, Document, Failure, Provenance
from linker.annotator import Annotator
from linker.batches import batched
from linker.linking import Options
from ner_model.tagger import CompactReader

_CPUS_A_WORKER = 2
_SPACY_ON_TORCH = {"spacy_transformers", "spacy_curated_transformers"}
_own: ContextVar[Annotator] = ContextVar("annotator")  # Set only in a worker.


@dataclass(frozen=True)
class Workers:
    """``count`` processes share the annotator's threads. One that cannot be forked calls ``load`` for its own."""

    annotator: Annotator
    load: Callable[[], Annotator]
    options: Options
    count: int | None = None

    def annotate(self, notes: Iterable[Document | Failure]) -> Generator[AnnotatedDocument | Failure, None, None]:
        """Stream results in the order given."""
        count = self.count or default_count(self.annotator)
        if count == 1:
            yield from self.annotator.annotate_many(notes, **asdict(self.options))
            return
        threads = max(1, self.annotator.threads // count)
        batches = batched(notes)
        jobs = iter(lambda: list(chain.from_iterable(islice(batches, 2 * threads - 1))), [])
        first = list(islice(jobs, count))
        if len(first) <= 1:
            yield from self.annotator.annotate_many(chain(*first), **asdict(self.options))
            return

        forks = _can_fork(self.annotator)
        pool = ProcessPoolExecutor(
            len(first),
            multiprocessing.get_context("fork" if forks else "spawn"),
            initializer=_start,
            initargs=(self.annotator if forks else None,),
        )
        work = partial(_work, self.load, self.annotator.provenance, threads, self.options)
        try:
            yield from chain.from_iterable(map_ahead(pool, work, chain(first, jobs), 2 * count))
        except BrokenProcessPool:
            raise DolenciaError("A worker was killed, perhaps for lack of memory. Use fewer --workers.") from None
        finally:
            pool.shutdown(cancel_futures=True)


def default_count(annotator: Annotator) -> int:
    """A copy of a hub model for each worker would fill a GPU."""
    return 1 if _runs_on_torch(annotator) else max(1, annotator.threads // _CPUS_A_WORKER)


def _can_fork(annotator: Annotator) -> bool:
    """torch's threads do not survive a fork."""
    return sys.platform == "linux" and not _runs_on_torch(annotator)


def _runs_on_torch(annotator: Annotator) -> bool:
    """That torch is imported says nothing: spaCy imports it wherever it is installed."""
    return (
        annotator.release.manifest.encoder.kind == "hub"
        or not isinstance(annotator.tagger.reader, CompactReader)
        or not _SPACY_ON_TORCH.isdisjoint(sys.modules)
    )


def _start(inherited: Annotator | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if inherited:
        _own.set(inherited)


def _end_with_parent() -> None:
    """A pool leaves its workers waiting for ever when the parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(
    load: Callable[[], Annotator], provenance: Provenance, threads: int, options: Options, job: list[Document | Failure]
) -> list[AnnotatedDocument | Failure]:
    annotator = _own.get(None) or load()
    _own.set(annotator)
    if annotator.provenance != provenance:
        raise ReleaseError("Another release became active while the workers were starting. Run the command again.")
    return list(replace(annotator, threads=threads).annotate_many(job, **asdict(options)))
