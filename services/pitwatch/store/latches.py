"""The stop requests. Each change is audited in its own transaction."""

from typing import Any, NamedTuple

import sqlalchemy as sql

from pitwatch.store.audit import append, entry
from pitwatch.store.connections import Tables, insert_new
from pitwatch.store.schema import LATCHES
from pitwatch.times import now_us
from pitwatch.v1.alarms_pb2 import AlarmUpdate


class Latch(NamedTuple):
    name: str
    latched: bool = False
    # Of the last alarm update that is accounted for. Only a later one can latch it again.
    position: int = 0
    withdrawn: bool = True  # False from an operator's clearing until the PLC has been told
    alarm_id: str = ""
    changed_us: int = 0
    cleared_by: str = ""


class Latches(Tables):
    def all(self) -> dict[str, Latch]:
        return {row.name: Latch._make(row) for row in self._rows(sql.select(LATCHES))}

    def trip(self, name: str, update: AlarmUpdate) -> None:
        with self._writing() as connection:
            trip(connection, name, update)

    def clear(self, name: str, position: int, by: str, reason: str, camera_id: str = "") -> bool:
        """For an operator who knows of every alarm up to the position. False if there is more."""
        values = {"latched": False, "position": position, "withdrawn": False, "cleared_by": by}
        with self._writing() as connection:
            known = LATCHES.c.latched & (LATCHES.c.position <= position)
            cleared = _set(connection, name, known, values)
            if cleared:
                append(connection, [entry(by, "stop_cleared", f"{name}: {reason}", camera_id)])
        return cleared

    def note_withdrawn(self, latch: Latch) -> None:
        same = (LATCHES.c.name == latch.name) & (LATCHES.c.changed_us == latch.changed_us)
        self._change(LATCHES.update().where(same).values(withdrawn=True))

    def adopt(self, latch: Latch) -> None:
        """The PLC holds a request that is not stored. An operator has to clear that one too."""
        with self._writing() as connection:
            same = LATCHES.c.changed_us == latch.changed_us
            if _set(connection, latch.name, same, {"latched": True, "alarm_id": ""}):
                detail = f"{latch.name}: found set in the PLC"
                append(connection, [entry("", "stop_requested", detail)])


def trip(connection: sql.Connection, name: str, update: AlarmUpdate) -> None:
    alarm, later = update.alarm, LATCHES.c.position < update.position
    if _set(connection, name, later & ~LATCHES.c.latched, {"latched": True, "alarm_id": alarm.id}):
        append(connection, [entry("", "stop_requested", name, alarm.camera_id, alarm.id)])
    connection.execute(
        LATCHES.update().where(LATCHES.c.name == name, later).values(position=update.position)
    )


def _set(
    connection: sql.Connection, name: str, when: sql.ColumnElement[bool], values: dict[str, Any]
) -> bool:
    insert_new(connection, LATCHES, [Latch(name)._asdict()])
    statement = LATCHES.update().where(LATCHES.c.name == name, when)
    return connection.execute(statement.values(changed_us=now_us(), **values)).rowcount > 0
