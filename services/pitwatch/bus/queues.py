"""The bus of one process: a bounded queue for each subscriber."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence

from pitwatch.bus.messages import FrameMessage, Message
from pitwatch.metrics import FRAMES_DROPPED
from pitwatch.v1.alarms_pb2 import AlarmUpdate

FRAMES_A_CAMERA = 3
FRAMES_A_POLL = 16
MAX_KEPT_MESSAGES = 10_000

log = logging.getLogger(__name__)


class QueueBus:
    def __init__(self, after_position: int = 0) -> None:
        self._inboxes: dict[type[Message], list[Inbox]] = {}
        self._position = after_position
        self._in_order = threading.Lock()

    def subscribe(self, name: str, kinds: Sequence[type[Message]]) -> "Inbox":
        inbox = Inbox(name)
        for kind in kinds:
            self._inboxes.setdefault(kind, []).append(inbox)
        return inbox

    def publish(self, message: Message) -> None:
        if not isinstance(message, AlarmUpdate):
            self.deliver(message)
            return
        with self._in_order:
            # From the clock, so that a position that was sent and never stored is not used again.
            message.position = self._position = max(self._position + 1, time.time_ns() // 1000)
            self.deliver(message)

    def deliver(self, message: Message) -> None:
        """As it is, with no new position."""
        for inbox in self._inboxes.get(type(message), ()):
            inbox.put(message)


class Inbox:
    """A camera's oldest frame gives way to its newest, and cameras take turns.

    Any other message is kept: when there is no room for it, its sender waits.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._changed = threading.Condition()
        self._kept: list[Message] = []
        self._frames: dict[str, deque[FrameMessage]] = {}  # in the order of the cameras' turns

    @property
    def empty(self) -> bool:
        return not (self._kept or self._frames)

    def put(self, message: Message) -> None:
        with self._changed:
            if isinstance(message, FrameMessage):
                camera_id = message.info.camera_id
                waiting = self._frames.setdefault(camera_id, deque(maxlen=FRAMES_A_CAMERA))
                if len(waiting) == FRAMES_A_CAMERA:
                    FRAMES_DROPPED.labels(self._name, camera_id).inc()
                waiting.append(message)
            else:
                self._changed.wait_for(lambda: len(self._kept) < MAX_KEPT_MESSAGES)
                self._kept.append(message)
            self._changed.notify_all()

    def poll(self, timeout_s: float) -> list[Message]:
        with self._changed:
            self._changed.wait_for(lambda: self._kept or self._frames, timeout_s)
            messages, self._kept = self._kept, []
            for camera_id in list(self._frames)[:FRAMES_A_POLL]:
                waiting = self._frames.pop(camera_id)
                messages.append(waiting.popleft())
                if waiting:
                    self._frames[camera_id] = waiting
            self._changed.notify_all()
            return messages

    def commit(self) -> None:
        """Nothing outlives the process, so there is nothing to mark."""

    def reject(self, message: Message, cause: str) -> None:
        log.debug("The %s stage cannot handle a %s: %s", self._name, type(message).__name__, cause)

    def drain(self) -> Iterator[Sequence[Message]]:
        while messages := self.poll(0):
            yield messages
