"""Send frames on in bunches.

A stage that takes several in a row finds its code in the caches, and a request costs Kafka and its
clients more than the frame in it does.
"""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pitwatch.bus.messages import Frame, Message
from pitwatch.bus.stage import Clock, Publish, Stage
from pitwatch.repeating import Repeater

BUNCH_EVERY_S = 0.1


class Bunch:
    """Holds a decoder's frames until `send`, which is to be called again when it says.

    A frame that comes after a lull goes at once.
    """

    def __init__(self, publish: Publish, clock: Clock = time.monotonic) -> None:
        self._publish = publish
        self._clock = clock
        self._frames: dict[str, Frame] = {}  # by camera
        self._came_at = -math.inf
        self._lock = threading.RLock()

    def publish(self, message: Message) -> None:
        if not isinstance(message, Frame):
            self._publish(message)
            return
        with self._lock:
            # A camera that is catching up must not arrive all at once: readers keep its newest few.
            if message.info.camera_id in self._frames:
                self.send()
            self._frames[message.info.camera_id] = message
            before, self._came_at = self._came_at, self._clock()
            if self._came_at - before > BUNCH_EVERY_S:  # no other is likely to join it
                self.send()

    def send(self) -> float:
        with self._lock:
            frames, self._frames = self._frames, {}
            for frame in frames.values():
                self._publish(frame)
        return BUNCH_EVERY_S


@contextmanager
def bunching(publish: Publish) -> Iterator[Bunch]:
    bunch = Bunch(publish)
    sending = Repeater("decoder bunches", bunch.send)
    sending.start()
    try:
        yield bunch
    finally:
        sending.stop()
        bunch.send()


class AllAtOnce:
    """A stage whose results wait for the last of their batch, so that a bunch stays one."""

    def __init__(self, stage: Stage) -> None:
        self.reads = stage.reads
        self._stage = stage

    def handle(self, messages: Sequence[Message]) -> Iterator[Message]:
        results: list[Message] = []
        try:
            results += self._stage.handle(messages)
        finally:
            yield from results  # those before a frame that fails are not lost with it
