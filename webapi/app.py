"""The app factory."""

import re
import time
import uuid
from functools import partial

from flask import Blueprint, Flask, Response, g, request

from linker.annotator import Annotator
from webapi import guard, openapi, problems
from webapi.capacity import REQUESTS, Capacity
from webapi.live import LiveAnnotator
from webapi.logs import log
from webapi.metrics import CONTENT_TYPE, Metrics
from webapi.page import blueprint as review_page
from webapi.routes import Api, reply

_METHODS = ("GET", "HEAD", "POST", "OPTIONS")


def create_app(annotator: Annotator | LiveAnnotator, *, api_key: str | None = None, capacity: int = REQUESTS) -> Flask:
    """The WSGI app. With no ``api_key`` it answers only as localhost. Past ``capacity`` requests at once, it is a 503.

    An ``Annotator`` stays on its release; a ``LiveAnnotator`` can follow the store.
    """
    live = annotator if isinstance(annotator, LiveAnnotator) else LiveAnnotator(annotator)
    metrics = Metrics()
    app = Flask(__name__, static_folder=None)
    app.url_map.strict_slashes = app.url_map.merge_slashes = False  # A redirect would repeat the query string.

    app.before_request(_begin)
    if api_key:
        guard.check_key(api_key)
    app.before_request(partial(guard.require_key, api_key) if api_key else guard.require_local_host)
    app.after_request(partial(_end, metrics))
    app.register_error_handler(Exception, problems.respond)

    app.register_blueprint(Api(live, Capacity(capacity, live.current().threads), metrics).blueprint())
    app.register_blueprint(_health(live))
    app.register_blueprint(openapi.blueprint(keyed=bool(api_key)))
    app.register_blueprint(review_page)
    app.add_url_rule("/metrics", "metrics", lambda: Response(metrics.exposition(), content_type=CONTENT_TYPE))
    return app


def _health(live: LiveAnnotator) -> Blueprint:
    routes = Blueprint("health", __name__)
    routes.add_url_rule("/healthz", "alive", lambda: reply({"status": "ok"}))
    routes.add_url_rule("/readyz", "ready", lambda: reply({"status": "ok", **live.current().provenance.to_dict()}))
    return routes


def _begin() -> None:
    given = request.headers.get("X-Request-ID", "")
    g.request_id = given if re.fullmatch(r"[A-Za-z0-9._-]{1,64}", given) else uuid.uuid4().hex
    g.started, g.fields = time.perf_counter(), {}


def _end(metrics: Metrics, response: Response) -> Response:
    """Count and log a request by its route's pattern: the path itself is the caller's text."""
    seconds, status = time.perf_counter() - g.started, response.status_code
    route = request.url_rule.rule if request.url_rule else "other"
    method = request.method if request.method in _METHODS else "other"
    metrics.count_request(route, method, status, seconds)
    if request.blueprint != "health" or status != 200:
        fields = {"request_id": g.request_id, "client": request.remote_addr, "method": method, "route": route}
        log.info("request", extra={"fields": fields | {"status": status, "ms": round(1000 * seconds, 1)} | g.fields})
    response.headers["X-Request-ID"] = g.request_id
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")
    return response
