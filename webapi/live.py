"""The annotator on the release that is active now, kept so by a background thread."""

import threading
import time

from dolencia_core.errors import DolenciaError, StoreUnavailableError
from linker.annotator import Annotator
from webapi.logs import log

_SECONDS_A_POLL = 1.0
_LONGEST_PAUSE = 30.0
_WARM_UP = "Mujer de 60 años con hipertensión arterial. No presenta neumonía."


class LiveAnnotator:
    """A request takes ``current()`` once and keeps it, so no request mixes releases."""

    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator
        self._ready = True
        self._doubted = True
        self._fault: str | None = None

    def current(self) -> Annotator:
        if not self._ready:
            raise StoreUnavailableError("The store cannot answer now.")
        return self._annotator

    def doubt(self) -> None:
        """A request could not reach the store: have the next poll test it."""
        self._doubted = True

    def follow(self) -> None:
        """Catch up and warm up now, then poll for ever. Call it in the process that serves, after any fork."""
        self.poll()
        threading.Thread(target=self._keep_polling, name="releases", daemon=True).start()

    def poll(self) -> None:
        """Switch to the active release once it has answered. Until then, the last one serves."""
        fault = None
        try:
            if (refreshed := self._annotator.refreshed()) is not self._annotator:
                _warm_up(refreshed)
                self._annotator = refreshed
                log.info("release switched", extra={"fields": {"release": refreshed.provenance.release}})
        except Exception as error:
            fault = _reason(error)
        if fault != self._fault and fault:
            log.warning("refresh failed", extra={"fields": {"reason": fault}})
        self._fault = fault
        if fault or self._doubted or not self._ready:
            self._test()

    def _test(self) -> None:
        self._doubted = False
        try:
            _warm_up(self._annotator)
        except Exception as error:
            if self._ready:
                log.error("not ready", extra={"fields": {"reason": _reason(error)}})
            self._ready = False
        else:
            if not self._ready:
                log.info("ready again")
            self._ready = True

    def _keep_polling(self) -> None:
        pause = _SECONDS_A_POLL
        while True:
            time.sleep(pause)
            started = time.monotonic()
            self.poll()
            # Opening a large, damaged release again and again must not take the CPU from requests.
            wasted = time.monotonic() - started if self._fault and self._ready else 0
            pause = min(_LONGEST_PAUSE, _SECONDS_A_POLL + 5 * wasted)


def _warm_up(annotator: Annotator) -> None:
    annotator.search("neumonía", 1)  # No cache stands between a search and the store.
    annotator.annotate(_WARM_UP)


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, DolenciaError) else type(error).__name__
