"""Keep evidence within its limits of age and size, and watch the disk."""

import errno
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from pitwatch.bus.messages import Message
from pitwatch.bus.stage import Clock
from pitwatch.site.model import CurrentSite
from pitwatch.store.evidence import EvidenceStore
from pitwatch.v1.alarms_pb2 import ALARM_STATE_CLOSED, Alarm, AlarmUpdate
from pitwatch.v1.control_pb2 import SystemCondition

SWEEP_EVERY_S = 60.0
DISK_EVERY_S = 1.0
LOW_ROOM_BYTES = 4 * 2**20  # about one clip
STORAGE_FULL = "storage_full"
EVIDENCE_FAILING = "evidence_failing"
DAY_S = 86_400
PROBE_KEY = ".pitwatch-probe"


class Janitor:
    """`shown` gives more alarms whose evidence must stay, such as those that are heard of late."""

    reads = (AlarmUpdate,)

    def __init__(
        self,
        site: CurrentSite,
        evidence: EvidenceStore,
        still_open: Iterable[Alarm] = (),
        unix_clock: Clock = time.time,
        shown: Callable[[], Iterable[Alarm]] = tuple,
    ) -> None:
        self._site = site
        self._evidence = evidence
        self._clock = unix_clock
        self._shown = shown
        self._failing: bool | None = None
        self._open = {alarm.id for alarm in still_open}
        self._swept_at = self._measured_at = -math.inf
        self._full: bool | None = None

    def handle(self, messages: Sequence[Message]) -> Iterator[Message]:
        for update in messages:
            if isinstance(update, AlarmUpdate):
                # One that has returned and is not acknowledged still needs its picture.
                closed = update.alarm.state == ALARM_STATE_CLOSED
                (self._open.discard if closed else self._open.add)(update.alarm.id)
        now = self._clock()
        if abs(now - self._swept_at) >= SWEEP_EVERY_S:
            self._swept_at = now
            problem = ""
            try:
                self._sweep(now)
                self._try_writing()
            except OSError as error:
                problem = f"Pictures and clips cannot be kept or shown: {error.strerror}"
            if bool(problem) != self._failing:
                self._failing = bool(problem)
                yield SystemCondition(kind=EVIDENCE_FAILING, problem=problem)
        if abs(now - self._measured_at) >= DISK_EVERY_S:
            self._measured_at = now
            # Twice the room to end the alarm, or each clip would raise it again.
            full = self._evidence.room_bytes() < LOW_ROOM_BYTES * (2 if self._full else 1)
            if full != self._full:
                self._full = full
                problem = "The disk is full, so no clips are kept. Alarms are still recorded"
                yield SystemCondition(kind=STORAGE_FULL, problem=problem if full else "")

    def _try_writing(self) -> None:
        try:
            self._evidence.put(PROBE_KEY, b"")
            self._evidence.remove(PROBE_KEY)
        except OSError as error:
            if error.errno != errno.ENOSPC:  # which has an alarm of its own
                raise

    def _sweep(self, now: float) -> None:
        limits = self._site().evidence
        files = sorted(self._evidence.files())
        kept = self._open | {alarm.id for alarm in self._shown()}
        excess = sum(file.size for file in files) - limits.max_gb * 1e9
        for file in files:
            if excess <= 0 and now - file.written_unix_s < limits.days * DAY_S:
                break
            # A file this new may belong to an alarm that has not been heard of here yet.
            if file.alarm_id not in kept and file.written_unix_s < now - DISK_EVERY_S * 5:
                self._evidence.remove(file.key)
                excess -= file.size
