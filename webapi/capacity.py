"""A worker takes in a bounded number of requests, and works on a few at a time."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug.exceptions import ServiceUnavailable

REQUESTS = 32
"""How many requests a worker holds by default, at work or waiting."""

_AT_WORK_A_THREAD = 2  # More than one, so that a short note gets past long batches, and a wait for the store is free.


class Capacity:
    def __init__(self, requests: int, threads: int) -> None:
        self._requests, self._threads = requests, threads
        self._held = 0
        self._lock = threading.Lock()
        self._at_work = threading.Semaphore(_AT_WORK_A_THREAD * threads)

    @contextmanager
    def place(self) -> Iterator[None]:
        with self._lock:
            if self._held >= self._requests:
                raise ServiceUnavailable("The service is at its capacity. Try again shortly.", retry_after=1)
            self._held += 1
        try:
            yield
        finally:
            with self._lock:
                self._held -= 1

    @contextmanager
    def turn(self) -> Iterator[int]:
        """For a request that has a place. It yields the request's share of the threads: all of them, if it is alone."""
        with self._at_work:
            yield math.ceil(self._threads / self._held)
