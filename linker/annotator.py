"""The whole product: split and tag, retrieve and rank, assert."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Self

from threadpoolctl import threadpool_limits

from dolencia_core.cpus import usable_cpus
from dolencia_core.garbage import collect_seldom
from dolencia_core.parallel import map_ahead
from dolencia_core.records import AnnotatedDocument, Candidate, Document, Failure, Link, Mention, Provenance, Span
from dolencia_core.terminology import Concept
from linker.batches import batched, check_document, checked_terms, screened
from linker.linking import Linker, Options
from linker.release import Release
from linker.search import search_concepts
from linker.stores import Store, active_name, open_store
from ner_model.assertion import Asserter
from ner_model.tagger import Tagger, load_tagger

_DEFAULT = Options()


@dataclass(frozen=True)
class Annotator:
    """Finds diseases in Spanish notes and links them to one release. Threads can share it."""

    tagger: Tagger
    asserter: Asserter
    linker: Linker
    release: Release
    store: Store
    ranker: str | None
    threads: int

    @classmethod
    def load(
        cls,
        store: str | os.PathLike[str] | None = None,
        *,
        ner: str | None = None,
        ranker: str | None = None,
        spacy_pipeline: str | None = None,
        threads: int | None = None,
    ) -> Self:
        """Open the active release of ``store``, a folder or an Elasticsearch URL; by default ``DOLENCIA_STORE``."""
        threadpool_limits(1, "blas")  # Work is spread by note; NumPy's own threads would fight with ours.
        collect_seldom()
        opened = open_store(store)
        release = opened.open(active_name(opened))
        linker = Linker(release, release.ranker(ranker))
        return cls(
            load_tagger(ner, spacy_pipeline), Asserter(), linker, release, opened, ranker, threads or usable_cpus()
        )

    def refreshed(self) -> Self:
        """An annotator on the release that is active now: this one, if that has not changed."""
        if (name := active_name(self.store)) == self.release.manifest.name:
            return self
        release = self.store.open(name)
        return replace(self, release=release, linker=Linker(release, release.ranker(self.ranker)))

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.release.manifest.name, self.tagger.name, self.release.manifest.edition)

    def annotate(
        self,
        text: str,
        *,
        id: str = "text",
        mentions: Iterable[tuple[int, int]] | None = None,
        top_k: int = _DEFAULT.top_k,
        min_confidence: float = _DEFAULT.min_confidence,
    ) -> AnnotatedDocument:
        """Annotate one note. Given ``mentions`` as start and end offsets, the tagger is skipped."""
        document = Document(id, text, None if mentions is None else tuple(Span(*span) for span in mentions))
        check_document(document)
        [result] = self._annotate([document], Options(top_k, min_confidence), self.threads)
        return result

    def annotate_many(
        self,
        documents: Iterable[Document | Failure],
        *,
        top_k: int = _DEFAULT.top_k,
        min_confidence: float = _DEFAULT.min_confidence,
    ) -> Iterator[AnnotatedDocument | Failure]:
        """Stream results in the order given, on all threads. A bad document gives a ``Failure`` in its place."""
        options = Options(top_k, min_confidence)

        def work(batch: list[Document | Failure], threads: int = 1) -> list[AnnotatedDocument | Failure]:
            results = iter(self._annotate([item for item in batch if isinstance(item, Document)], options, threads))
            return [next(results) if isinstance(item, Document) else item for item in batch]

        batches = batched(map(screened, documents))
        first = list(islice(batches, 2))
        if len(first) == 1:
            yield from work(first[0], self.threads)
            return
        with ThreadPoolExecutor(self.threads + (self.threads > 1)) as pool:
            yield from chain.from_iterable(map_ahead(pool, work, chain(first, batches), 2 * self.threads))

    def link(
        self, terms: Iterable[str], *, top_k: int = _DEFAULT.top_k, min_confidence: float = _DEFAULT.min_confidence
    ) -> list[Link]:
        """Link terms that stand in no note."""
        notes = [(term, [Span(0, len(term))]) for term in checked_terms(terms)]
        return [link for [link] in self.linker.link(notes, Options(top_k, min_confidence), self.threads)]

    def search(self, query: str, limit: int = 10) -> list[Candidate]:
        """Concepts whose names or code match ``query``. Annotations play no part."""
        [query] = checked_terms([query])
        return search_concepts(self.release, query, limit)

    def concept(self, code: str) -> Concept | None:
        return self.release.concepts.get(code)

    def _annotate(self, documents: list[Document], options: Options, threads: int) -> list[AnnotatedDocument]:
        spans = [self.tagger.tag(d.text, threads) if d.mentions is None else d.mentions for d in documents]
        links = self.linker.link([(d.text, own) for d, own in zip(documents, spans, strict=True)], options, threads)
        results = []
        for document, own_spans, own_links in zip(documents, spans, links, strict=True):
            assertions = self.asserter.assess(document.text, own_spans)
            mentions = tuple(
                Mention(link.text, link.concepts, link.confidence, link.candidates, span.start, span.end, assertion)
                for span, link, assertion in zip(own_spans, own_links, assertions, strict=True)
            )
            results.append(AnnotatedDocument(document.id, document.text, mentions))
        return results
