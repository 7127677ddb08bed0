"""The stop requests in memory, so that none waits for the store."""

import contextlib
import math
import time
from enum import Enum, auto

from pitwatch.outputs.lease import Lease
from pitwatch.site.model import CurrentSite
from pitwatch.store.connections import StoreError
from pitwatch.store.database import Store
from pitwatch.store.latches import Latch
from pitwatch.times import unix_seconds
from pitwatch.v1.alarms_pb2 import AlarmUpdate

SYNC_EVERY_S = 0.25
FRESH_S = 2.0  # for what the store last said
LEASE_S = 3.0
REPLAYED_AFTER_S = 60.0


class Order(Enum):
    """What to do with a stop's place in the PLC."""

    SET = auto()
    WITHDRAW = auto()
    CHECK = auto()  # it should be clear
    LEAVE = auto()  # the store cannot say


class Stops:
    """The stage notes alarms, each PLC's thread asks for orders, and another thread syncs."""

    def __init__(self, site: CurrentSite, store: Store, replica: str | None) -> None:
        self._site = site
        self._store = store
        self._lease = Lease(store.leases, "modbus", replica, LEASE_S)
        self._latches: dict[str, Latch] = {}
        self._synced_at = self._relieved_at = -math.inf
        self._recorded_through: int | None = None  # when this process started
        self._trips: dict[str, AlarmUpdate] = {}  # each stop's latest
        self._open: dict[str, AlarmUpdate] = {}  # by alarm
        self._judged_by = site().outputs.stops
        self._withdrawn: dict[str, Latch] = {}
        self._found_set: dict[str, Latch] = {}

    @property
    def standing_by(self) -> bool:
        """Another replica drives the PLCs. With the store down nobody knows, and so all do."""
        return time.monotonic() - self._relieved_at < FRESH_S

    @property
    def known(self) -> bool:
        return self._recorded_through is not None

    def note(self, update: AlarmUpdate, again: bool = False) -> list[str]:
        """The names of the stops that it trips."""
        if update.alarm.HasField("ended_at"):
            self._open.pop(update.alarm.id, None)
        else:
            self._open[update.alarm.id] = AlarmUpdate(alarm=update.alarm, position=update.position)
        stops = self._site().outputs.stops.values()
        names = [stop.name for stop in stops if stop.is_tripped_by(update.alarm)]
        if not names or (not again and self._is_replayed(update)):
            return []
        for name in names:
            self._trips[name] = AlarmUpdate(alarm=update.alarm, position=update.position)
        return names

    def to_judge_again(self) -> list[AlarmUpdate]:
        """After an edit of the stops. Or one would trip later, when its alarm is acknowledged."""
        before, self._judged_by = self._judged_by, self._site().outputs.stops
        if before == self._judged_by:
            return []
        return sorted(self._open.values(), key=lambda update: update.position)

    def latch(self, name: str) -> Latch:
        stored, trip = self._latches.get(name, Latch(name)), self._trips.get(name)
        return stored._replace(latched=True) if trip and trip.position > stored.position else stored

    def order(self, latch: Latch) -> Order:
        if latch.latched:
            return Order.SET
        if time.monotonic() - self._synced_at > FRESH_S:
            return Order.LEAVE
        done = latch.withdrawn or self._withdrawn.get(latch.name) == latch
        return Order.CHECK if done else Order.WITHDRAW

    def withdrew(self, latch: Latch) -> None:
        self._withdrawn[latch.name] = latch

    def found_set(self, latch: Latch) -> None:
        self._found_set[latch.name] = latch

    def sync(self) -> float:
        with contextlib.suppress(StoreError):
            if self._recorded_through is None:
                position = self._store.alarms.position()
                self._latches, self._recorded_through = self._store.latches.all(), position
            if self._site().outputs.modbus:
                self._exchange()
        return SYNC_EVERY_S

    def close(self) -> None:
        self._lease.give_up()

    def _exchange(self) -> None:
        latches, started = self._store.latches, time.monotonic()
        self._relieved_at = -math.inf if self._lease.hold() else time.monotonic()
        for name, trip in self._trips.copy().items():
            if trip.position > self._latches.get(name, Latch(name)).position:
                latches.trip(name, trip)
        for name, latch in self._withdrawn.copy().items():
            if self._latches.get(name) == latch:
                latches.note_withdrawn(latch)
        while self._found_set:
            latches.adopt(self._found_set.popitem()[1])
        self._latches, self._synced_at = latches.all(), started

    def _is_replayed(self, update: AlarmUpdate) -> bool:
        """Or last month's fire would trip a stop that was added today."""
        if self._recorded_through is not None:
            return update.position <= self._recorded_through
        return time.time() - unix_seconds(update.alarm.changed_at) > REPLAYED_AFTER_S
