"""The service on gunicorn, with its settings."""

import gc
import math
import shutil
import socket
import struct
import tempfile
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.http.errors import LimitRequestHeaders, LimitRequestLine, ParseException
from gunicorn.workers.gthread import ThreadWorker

from dolencia_core.cpus import usable_cpus
from dolencia_core.errors import InputError
from linker.annotator import Annotator
from webapi import guard, metrics, problems
from webapi.app import create_app
from webapi.live import LiveAnnotator
from webapi.logs import log, log_to_stderr

_CPUS_A_WORKER = 3  # One process's threads scale no further.
_SPARE_THREADS = 16  # For health checks and refusals, when every place is taken.
_SILENT_SECONDS = 60


def fit(cpus: int, workers: int | None) -> tuple[int, int]:
    """How many workers, and over how many threads each spreads a request that finds it idle."""
    workers = workers or math.ceil(cpus / _CPUS_A_WORKER)
    return workers, min(cpus, max(_CPUS_A_WORKER, math.ceil(cpus / workers)))


def serve(
    load: Callable[[], Annotator], host: str, port: int, workers: int | None, capacity: int, api_key: str | None
) -> None:
    """Load once, then fork workers that share the models' memory. A worker accepts nothing until it has warmed up."""
    if api_key:
        guard.check_key(api_key)
    elif not guard.is_loopback(host):
        raise InputError(f"Serving on {host!r} would open the service to other machines. Set DOLENCIA_API_KEY first.")
    workers, threads = fit(usable_cpus(), workers)
    live = LiveAnnotator(replace(load(), threads=threads))
    listener = _listen(host, port)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    started = {"url": url, "workers": workers, "threads": threads, "release": live.current().provenance.release}

    log_to_stderr()
    metrics.share_through(folder := tempfile.mkdtemp(prefix="dolencia-metrics-"))
    app = create_app(live, api_key=api_key, capacity=capacity)
    gc.freeze()  # Collections would write to every shared page, and pause requests to do it.
    settings = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": _Worker,
        "threads": capacity + _SPARE_THREADS,
        "worker_connections": 1000 + capacity,
        "keepalive": 75,  # Longer than the usual proxy's 60 seconds, so that the proxy is the one to close.
        "graceful_timeout": 30,
        "timeout": 300,  # A new worker may first have to open a large release.
        "limit_request_line": 8190,
        "logger_class": _Logger,
        "control_socket_disable": True,
        "when_ready": lambda arbiter: log.info("serving", extra={"fields": started}),
        "post_worker_init": lambda worker: live.follow(),
        "child_exit": lambda arbiter, worker: metrics.forget_worker(worker.pid),
        "on_exit": lambda arbiter: shutil.rmtree(folder, ignore_errors=True),
    }
    _Application(app, settings).run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen: {error.strerror}. Choose another --host or --port.") from None
    # Connections inherit these, so a client that goes silent gives its thread back.
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", _SILENT_SECONDS, 0))
    return listener


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, settings: dict[str, Any]) -> None:
        self._app, self._settings = app, settings
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._settings.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: object) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True


class _Worker(ThreadWorker):  # type: ignore[misc]
    def handle_error(self, req: object, client: socket.socket, addr: object, exc: BaseException) -> None:
        """gunicorn's own would quote a malformed request, in the log and in the reply."""
        if isinstance(exc, ParseException):
            status = {LimitRequestLine: 414, LimitRequestHeaders: 431}.get(type(exc), 400)
            detail = "The request's line or headers are malformed or too long. Percent-encode the URL, or use POST."
        else:
            status, detail = 500, problems.FAULT
        request_id = uuid.uuid4().hex
        log.warning("request refused", exc_info=exc, extra={"fields": {"request_id": request_id, "status": status}})
        body = problems.problem(status, detail, request_id)
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nConnection: close\r\n"
            f"Content-Type: {problems.PROBLEM_JSON}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        with suppress(OSError):
            client.sendall(head.encode() + body)
