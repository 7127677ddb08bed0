"""The outputs' stage. It waits for no network: each output has a thread of its own."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pitwatch.bus.messages import Message
from pitwatch.bus.stage import Publish
from pitwatch.metrics import LETTERS_WAITING
from pitwatch.outputs.courier import Courier
from pitwatch.outputs.modbus import PlcDriver
from pitwatch.outputs.stops import Stops
from pitwatch.repeating import Repeater
from pitwatch.site.model import CurrentSite
from pitwatch.store.connections import StoreError
from pitwatch.store.database import Store
from pitwatch.times import now_us
from pitwatch.v1.alarms_pb2 import AlarmUpdate
from pitwatch.v1.control_pb2 import SystemCondition

INSPECT_EVERY_S = 5.0
SWEEP_EVERY_S = 3600.0
OUTPUT_FAILING = "output_failing"
PLC_UNREACHABLE = "plc_unreachable"
STOP_REQUESTED = "stop_requested"
FAILING_AFTER_S = 60
KEPT_DAYS = 7


class Trouble(NamedTuple):
    text: str  # empty when all is well
    names: set[str]  # of the outputs or stops that it is about


class Outputs:
    """Every replica runs one, under a name of its own, and is given every alarm."""

    reads = (AlarmUpdate,)

    def __init__(
        self,
        site: CurrentSite,
        store: Store,
        publish: Publish,
        stalled: Callable[[], list[str]],
        replica: str | None = None,
    ) -> None:
        self._site, self._store, self._replica = site, store, replica
        self._publish, self._stalled = publish, stalled
        self._stops = Stops(site, store, replica)
        self._stops.sync()
        self._threads: dict[tuple[str, str], Repeater] = {}  # by kind and name
        self._drivers: dict[str, PlcDriver] = {}
        self._failing: Trouble | None = None
        self._swept_at = -math.inf
        self._announced: dict[str, Trouble | None] = {}

    def handle(self, messages: Sequence[Message]) -> Iterator[Message]:
        self._follow_site()
        updates = [(update, True) for update in self._stops.to_judge_again()]
        updates += [(one, False) for one in messages if isinstance(one, AlarmUpdate)]
        for update, again in updates:
            if tripped := self._stops.note(update, again):
                for name, driver in self._drivers.items():
                    driver.hurry(tripped)
                    self._threads["plc", name].wake()
        conditions = {
            OUTPUT_FAILING: self._failing,
            PLC_UNREACHABLE: self._plc_problems(),
            STOP_REQUESTED: self._latched(),
        }
        for kind, trouble in conditions.items():
            before, self._announced[kind] = self._announced.get(kind), trouble
            if trouble is not None and trouble != before:
                worse = before is not None and not trouble.names <= before.names
                yield SystemCondition(kind=kind, problem=trouble.text, worse=worse)

    def close(self) -> None:
        """A latched request stays as it is in the PLC."""
        for thread in self._threads.values():
            thread.stop(wait_s=0)
        for thread in self._threads.values():
            thread.stop()

    def _follow_site(self) -> None:
        outputs = self._site().outputs
        wanted = {("own", "stops"), ("own", "outbox")}
        wanted |= {("courier", name) for name in outputs.receivers}
        wanted |= {("plc", plc.name) for plc in outputs.modbus}
        for key, thread in list(self._threads.items()):
            # One is replaced only once it has ended, so that two never send at once.
            if not thread.is_alive():
                del self._threads[key]
                if key[0] == "plc":
                    del self._drivers[key[1]]
            elif key not in wanted:
                thread.stop(wait_s=0)
        for key in wanted - self._threads.keys():
            self._threads[key] = self._new_thread(*key)
            self._threads[key].start()

    def _new_thread(self, kind: str, name: str) -> Repeater:
        if kind == "courier":
            courier = Courier(name, self._site, self._store, self._replica)
            return Repeater(f"The output {name}", courier.step, courier.close)
        if kind == "plc":
            driver = PlcDriver(name, self._site, self._stops, self._publish, self._stalled)
            self._drivers[name] = driver
            return Repeater(f"The PLC {name}", driver.step, driver.close)
        if name == "stops":
            return Repeater("Storing the stops", self._stops.sync, self._stops.close)
        return Repeater("Inspecting the outbox", self._inspect)

    def _inspect(self) -> float:
        outbox, names = self._store.outbox, list(self._site().outputs.receivers)
        with contextlib.suppress(StoreError):
            # From the store, so that every replica says the same.
            problems = outbox.problems(names, now_us() - FAILING_AFTER_S * 10**6)
            causes = "; ".join(f"{name}: {cause}" for name, cause in sorted(problems.items()))
            self._failing = Trouble(causes and f"Alarms wait to be sent to {causes}", {*problems})
            waiting = outbox.waiting()
            for name in names:
                LETTERS_WAITING.labels(name).set(waiting.get(name, 0))
            if waiting and time.monotonic() - self._swept_at >= SWEEP_EVERY_S:
                self._swept_at = time.monotonic()
                outbox.give_up(now_us() - KEPT_DAYS * 86_400 * 10**6)
        return INSPECT_EVERY_S

    def _plc_problems(self) -> Trouble | None:
        problems = {name: driver.problem for name, driver in sorted(self._drivers.items())}
        causes = "; ".join(f"The PLC {name} {cause}" for name, cause in problems.items() if cause)
        unsure = self._stops.standing_by or (not causes and None in problems.values())
        return None if unsure else Trouble(causes, {n for n, cause in problems.items() if cause})

    def _latched(self) -> Trouble | None:
        names = [
            stop.name + " (dry run)" * plc.dry_run
            for plc in self._site().outputs.modbus
            for stop in plc.stops
            if self._stops.latch(stop.name).latched
        ]
        if not names:
            return Trouble("", set()) if self._stops.known else None
        text = f"A stop is requested until an operator clears it: {', '.join(names)}"
        return Trouble(text, {*names})
