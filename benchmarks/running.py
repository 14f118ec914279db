"""``dolencia serve`` in a process of its own, on a free loopback port, for benchmarks and tests."""

import json
import os
import re
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

_SECONDS = 120


class Service:
    """It is ready once made. ``log`` is the file that takes all of its output."""

    def __init__(self, log: Path, *arguments: object, **environment: str) -> None:
        self.log = log
        command = [sys.executable, "-m", "dolencia", "serve", "--port", "0", *map(str, arguments)]
        with log.open("wb") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment)
        deadline = time.monotonic() + _SECONDS
        while not (found := re.search(r'"url": "(http://127\.0\.0\.1:(\d+))"', log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"The service did not start:\n{log.read_text()}")
            time.sleep(0.05)
        self.url, self.port = found[1], int(found[2])
        self.call("/readyz")

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port, timeout=_SECONDS)

    def call(self, path: str, body: object = None, headers: dict[str, str] | None = None) -> tuple[int, Any]:
        """GET, or POST ``body`` as JSON. It gives the status, and the reply's JSON or text."""
        connection = self.connect()
        try:
            method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, path, data, {"Content-Type": "application/json", **(headers or {})})
            response = connection.getresponse()
            text = response.read().decode()
            return response.status, json.loads(text) if "json" in response.getheader("Content-Type", "") else text
        finally:
            connection.close()

    def workers(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children()

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(_SECONDS)
