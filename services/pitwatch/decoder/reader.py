"""Keep one stream connected, for as long as it takes."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable

from pitwatch.decoder.connection import (
    READ_TIMEOUT_S,
    Arrival,
    Connection,
    Fault,
    Format,
    SourceError,
)
from pitwatch.decoder.naps import Naps
from pitwatch.metrics import CONNECTIONS
from pitwatch.site.model import Camera
from pitwatch.site.source import Source

FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 1.5  # a camera that is back must be watched again within seconds
# Cameras lock an account after a handful of wrong passwords.
LOGIN_PAUSES_S = (5.0, 30.0, 120.0, 600.0)
LONGEST_FILE_GAP_S = 2.0

log = logging.getLogger(__name__)


def pause_s(failures: int, refusals: int, rng: random.Random) -> float:
    """Jitter keeps a hundred cameras behind one switch from all calling at once."""
    if refusals:
        longest_s = LOGIN_PAUSES_S[min(refusals, len(LOGIN_PAUSES_S)) - 1]
    else:
        longest_s = min(LONGEST_PAUSE_S, FIRST_PAUSE_S * 2 ** min(failures, 10))
    return longest_s * rng.uniform(0.6, 1.0)


class Reader(threading.Thread):
    """Hands on packets as they come; a file's come at the pace at which they were recorded.

    Stream time runs on across connections, with the time between them added.
    """

    def __init__(self, camera: Camera, source: Source, deliver: Callable[[Arrival], None]) -> None:
        super().__init__(name=f"reader {camera.id}", daemon=True)
        self.problem: str | None = None
        self.back_at = -math.inf  # when its last problem ended
        self.finished = False
        self._camera = camera
        self._source = source
        self._deliver = deliver
        self._stopping = threading.Event()
        self._given_up: Format | None = None
        self._stream_s = 0.0
        self._delivered_at = -math.inf
        self._failures = self._refusals = self._spelling = 0

    @property
    def delivering(self) -> bool:
        return time.monotonic() - self._delivered_at < READ_TIMEOUT_S

    def stop(self) -> None:
        self._stopping.set()

    def give_up_on(self, form: Format) -> None:
        """Connect again, if this is still the connection that is open."""
        self._given_up = form

    def run(self) -> None:
        rng = random.Random()
        while not self._stopping.is_set():
            try:
                self._play()
            except SourceError as error:
                self._note(error.cause)
            except Exception as error:
                # Not its text, which may hold the address.
                self._note(f"Reading failed with {type(error).__name__}")
            else:
                if not self._camera.loop:
                    self.finished = True
                    return
                continue
            self._stopping.wait(pause_s(self._failures, self._refusals, rng))

    def _play(self) -> None:
        CONNECTIONS.labels(self._camera.id).inc()
        with Connection(self._source, self._camera.transport, self._spelling) as connection:
            self._refusals = 0
            start_s = 0.0
            if math.isfinite(self._delivered_at):
                gap_s = time.monotonic() - self._delivered_at
                start_s = self._stream_s + max(gap_s, 1 / connection.format.frame_rate)
            due_at, self._stream_s = time.monotonic(), start_s
            delivered = False
            # Over UDP, what is not read at once may be lost.
            naps = Naps() if connection.is_rtsp and self._camera.transport == "tcp" else None
            for arrival in connection.arrivals(start_s):
                if not connection.live:
                    due_at += min(arrival.stream_s - self._stream_s, LONGEST_FILE_GAP_S)
                    self._stopping.wait(due_at - time.monotonic())
                    arrival = arrival._replace(unix_s=time.time())  # noqa: PLW2901
                if self._stopping.is_set():
                    return
                if arrival.format is self._given_up:
                    raise SourceError(Fault.UNDECODABLE)
                if self.problem:
                    log.info("%s: %s is back", self._camera.id, self._source)
                    self.back_at = time.monotonic()
                self.problem, self._failures, delivered = None, 0, True
                self._stream_s, self._delivered_at = arrival.stream_s, time.monotonic()
                self._deliver(arrival)
                nap_s = naps.after(self._stream_s, self._delivered_at) if naps else 0.0
                # Where frames are reordered, a sample needs packets that come after its own.
                if nap_s and not arrival.format.decoder.reorder_depth:
                    time.sleep(nap_s)
            if not delivered:
                raise SourceError(Fault.UNDECODABLE)

    def _note(self, cause: str) -> None:
        self._failures += 1
        if cause == Fault.REFUSED_LOGIN:
            self._spelling += 1
            # The other spelling of the password is tried at once.
            self._refusals += self._spelling % len(self._source.addresses) == 0
        else:
            self._refusals = 0
        if cause != self.problem:
            log.warning("%s: %s: %s", self._camera.id, self._source, cause)
        self.problem = cause
