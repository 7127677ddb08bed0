"""The packets that have arrived and are not yet decoded."""

import threading
from collections import deque

from pitwatch.decoder.connection import Arrival, Format
from pitwatch.decoder.sampler import turn_of
from pitwatch.metrics import FRAMES_DROPPED

JUMP_AFTER_S = 1.0
MAX_BACKLOG_S = 10.0
MAX_BACKLOG_PACKETS = 5000


class Backlog:
    """A decoder that falls behind jumps to the newest keyframe, so frames stay fresh."""

    def __init__(self, camera_id: str) -> None:
        self._dropped = FRAMES_DROPPED.labels("decoder", camera_id)
        self._changed = threading.Condition()
        self._waiting: deque[Arrival] = deque()
        self._needs_keyframe = False
        self._turn = -1
        self._since_sample = 0  # packets
        self._format: Format | None = None

    def put(self, arrival: Arrival) -> None:
        with self._changed:
            waiting = self._waiting
            behind_s = arrival.unix_s - waiting[0].unix_s if waiting else 0.0
            keyframe = arrival.packet.is_keyframe
            too_long = behind_s > MAX_BACKLOG_S or len(waiting) >= MAX_BACKLOG_PACKETS
            if too_long or (keyframe and behind_s > JUMP_AFTER_S):
                self._dropped.inc(len(waiting))
                waiting.clear()
                self._needs_keyframe = True
            if arrival.format is not self._format:
                self._format, self._needs_keyframe = arrival.format, True
            self._needs_keyframe &= not keyframe
            if self._needs_keyframe:
                self._dropped.inc()
            else:
                self._add(arrival)

    def _add(self, arrival: Arrival) -> None:
        packet, turn = arrival.packet, turn_of(arrival.stream_s)
        in_order = packet.pts == packet.dts
        if in_order and arrival.starts_afresh:
            # No sample is built from the last frames of a group.
            for _ in range(min(self._since_sample, len(self._waiting))):
                self._waiting.pop()
        self._waiting.append(arrival)
        # Waking the decoder costs about as much as a small frame, so once a sample will do.
        if turn != self._turn or packet.is_keyframe or not in_order:
            self._changed.notify()
            self._turn, self._since_sample = turn, 0
        else:
            self._since_sample += 1

    def take(self, timeout_s: float) -> Arrival | None:
        with self._changed:
            if self._changed.wait_for(lambda: self._waiting, timeout_s):
                return self._waiting.popleft()
            return None
