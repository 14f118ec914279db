"""The routes that do work: those under /v1, and the one that reads a note dropped on the review page."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import orjson
from flask import Blueprint, Response, g
from flask import request as http
from werkzeug.exceptions import NotFound

from dolencia_core import limits
from dolencia_core.errors import ReleaseError, StoreUnavailableError, TooLargeError
from dolencia_core.formats.fhir import bundle
from dolencia_core.records import AnnotatedDocument, Failure
from linker.annotator import Annotator
from loaders.decoding import decode
from webapi import parsing
from webapi.capacity import Capacity
from webapi.live import LiveAnnotator
from webapi.metrics import Metrics
from webapi.offsets import Utf16
from webapi.problems import FHIR_JSON, FHIR_PATH
from webapi.requests import BatchRequest, FhirRequest, LinkRequest, NoteRequest, SearchRequest

_NOTE_BYTES = 4 * (limits.NOTE_CHARACTERS + 1)


def reply(fields: object, mimetype: str = "application/json") -> Response:
    return Response(orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY), mimetype=mimetype)


@dataclass(frozen=True)
class Api:
    live: LiveAnnotator
    capacity: Capacity
    metrics: Metrics

    def blueprint(self) -> Blueprint:
        routes = Blueprint("api", __name__)
        routes.post("/v1/annotate")(self.annotate)
        routes.post(FHIR_PATH)(self.fhir)
        routes.post("/v1/link")(self.link)
        routes.get("/v1/concepts")(self.search)
        routes.get("/v1/concepts/<code>")(self.concept)
        routes.post("/page/text")(self.note_text)
        return routes

    def annotate(self) -> Response:
        with self._annotator() as annotator:
            fields = parsing.body(plain=True)
            if "documents" in fields:
                results = self._batch(annotator, parsing.with_query(BatchRequest, fields))
            else:
                results = [self._note(annotator, parsing.with_query(NoteRequest, fields))]
            return reply({**annotator.provenance.to_dict(), "documents": [result.to_dict() for result in results]})

    def fhir(self) -> Response:
        with self._annotator() as annotator:
            asked = parsing.with_query(FhirRequest, parsing.body(plain=True))
            return reply(bundle(self._note(annotator, asked), asked.patient, annotator.provenance), FHIR_JSON)

    def link(self) -> Response:
        with self._annotator() as annotator:
            asked = parsing.with_query(LinkRequest, parsing.body(plain=False))
            links = annotator.link(asked.terms, top_k=asked.top_k, min_confidence=asked.min_confidence)
            return reply({**annotator.provenance.to_dict(), "terms": [link.to_dict() for link in links]})

    def search(self) -> Response:
        with self._annotator() as annotator:
            asked = parsing.validated(SearchRequest, http.args.to_dict())
            found = annotator.search(asked.q, asked.limit)
            concepts = [{**c.concept.to_dict(), "score": round(c.score, 4), "alias": c.alias} for c in found]
            return reply({"release": annotator.provenance.release, "concepts": concepts})

    def concept(self, code: str) -> Response:
        annotator = self.live.current()
        if (concept := annotator.concept(code)) is None:
            raise NotFound("The active release has no concept with that code.")
        return reply({"release": annotator.provenance.release, **concept.to_dict()})

    def note_text(self) -> Response:
        """A file's text as the commands read it, so that offsets agree between them."""
        with self._admitted():
            if len(data := http.get_data()) > _NOTE_BYTES:
                raise TooLargeError(f"The file is over the limit of {limits.NOTE_CHARACTERS:,} characters. Split it.")
            return reply({"text": decode(data, "The file")})

    @contextmanager
    def _admitted(self) -> Iterator[int]:
        """This request's threads, once its body is here. A slow upload holds a place, but no turn."""
        with self.capacity.place(), self.metrics.in_progress.track_inprogress():
            parsing.receive()
            with self.capacity.turn() as threads:
                yield threads

    @contextmanager
    def _annotator(self) -> Iterator[Annotator]:
        """The one annotator of this request."""
        with self._admitted() as threads:
            annotator = self.live.current()
            g.fields["release"] = annotator.provenance.release
            try:
                yield replace(annotator, threads=threads)
            except (StoreUnavailableError, ReleaseError):
                self.live.doubt()
                raise

    def _note(self, annotator: Annotator, asked: NoteRequest) -> AnnotatedDocument:
        note = parsing.document(asked, asked.offsets)
        spans = None if note.mentions is None else [(span.start, span.end) for span in note.mentions]
        result = annotator.annotate(
            note.text, id=note.id, mentions=spans, top_k=asked.top_k, min_confidence=asked.min_confidence
        )
        self.metrics.count_results([result])
        return _in_units(result, asked.offsets)

    def _batch(self, annotator: Annotator, asked: BatchRequest) -> list[AnnotatedDocument | Failure]:
        notes = (parsing.batch_item(item, asked.offsets, position) for position, item in enumerate(asked.documents, 1))
        results = list(annotator.annotate_many(notes, top_k=asked.top_k, min_confidence=asked.min_confidence))
        self.metrics.count_results(results)
        return [result if isinstance(result, Failure) else _in_units(result, asked.offsets) for result in results]


def _in_units(document: AnnotatedDocument, offsets: str) -> AnnotatedDocument:
    return Utf16(document.text).document_out(document) if offsets == "utf16" else document
