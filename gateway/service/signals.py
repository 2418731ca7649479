"""What reaches the main loop from outside: requests to stop or reload, and the death of a thread."""

import logging
import signal
import threading

log = logging.getLogger(__name__)


class Signals:
    """The handlers only set flags, since a signal can interrupt the main thread while it holds a lock."""

    def __init__(self) -> None:
        self.stop_requested = False
        self.failure: str | None = None
        self._reload_requested = False

    def install(self) -> None:
        signal.signal(signal.SIGTERM, self.request_stop)
        signal.signal(signal.SIGINT, self.request_stop)
        signal.signal(signal.SIGHUP, self._request_reload)
        threading.excepthook = self._thread_died

    def request_stop(self, *_: object) -> None:
        self.stop_requested = True

    def take_reload_request(self) -> bool:
        if not self._reload_requested:
            return False
        self._reload_requested = False
        return True

    def fail(self, cause: str) -> None:
        """The first cause is kept."""
        self.failure = self.failure or cause

    def _request_reload(self, *_: object) -> None:
        self._reload_requested = True

    def _thread_died(self, death: threading.ExceptHookArgs) -> None:
        name = death.thread.name if death.thread else "?"
        log.error("The thread %s failed", name, exc_info=death.exc_value)
        self.fail(f"the thread {name} died of {death.exc_type.__name__}")
