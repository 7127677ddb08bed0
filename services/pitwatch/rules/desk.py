"""The alarm desk: everything about alarms that is not about looking at a picture."""

from collections.abc import Callable, Collection
from typing import Any

from pitwatch.bus.saved import SavedState
from pitwatch.bus.stage import Clock
from pitwatch.rulebook.rule import Priority, Rule
from pitwatch.rules.alarms import AlarmBook, altered, key_of, unanswered_since
from pitwatch.rules.floods import Floods
from pitwatch.rules.outbox import Outbox
from pitwatch.rules.overrides import Overrides
from pitwatch.rules.signals import PlantSignals
from pitwatch.rules.states import calls_dispatch, is_open, wire_priority
from pitwatch.site.model import Camera, CurrentSite, Site
from pitwatch.times import timestamp, unix_seconds
from pitwatch.v1 import alarms_pb2
from pitwatch.v1.alarms_pb2 import Alarm, Override
from pitwatch.v1.control_pb2 import SystemCondition


class Desk:
    def __init__(
        self,
        site: CurrentSite,
        clock: Clock,
        unix_clock: Clock,
        nearing: Callable[[str], Collection[str]],
    ) -> None:
        self.site = site
        self.unix_clock = unix_clock
        self.outbox = Outbox(unix_clock)
        self.book = AlarmBook(self.outbox)
        self.overrides = Overrides(self.outbox)
        self.signals = PlantSignals(clock)
        self.floods = Floods(self.book, self.outbox, site, clock, nearing)

    def hand_over(
        self, owned: Callable[[str], bool], owns: Callable[[str], bool], saved: SavedState
    ) -> None:
        """What is in memory is newer than what was saved, so it stands for the cameras kept."""

        def keeps(camera_id: str) -> bool:
            return owned(camera_id) and owns(camera_id)

        def gains(record: Alarm | Override) -> bool:
            return owns(record.camera_id) and not owned(record.camera_id)

        self.book.hand_over(keeps, filter(gains, saved.alarms))
        self.overrides.hand_over(keeps, filter(gains, filter(is_open, saved.overrides)))
        self.floods.hand_over(speaks_for_site=owns(""))

    def raise_alarm(
        self, alarm: Alarm, occasion: str, snapshot: bytes = b"", picture: bytes = b""
    ) -> Alarm:
        if override := self.overrides.governing(alarm):
            alarm.override.CopyFrom(override)
        return self.floods.raise_alarm(alarm, occasion, snapshot, picture)

    def align(self, camera_id: str | None = None) -> None:
        """Bring a camera's alarms, or all, into line with the site and the overrides in force."""
        site = self.site()
        for alarm in list(self.book.unclosed.values()):
            if camera_id not in (None, alarm.camera_id):
                continue
            changes = {}
            key = key_of(alarm)
            if alarm.camera_id and self.book.open.get(key) is alarm:
                camera = site.by_id.get(alarm.camera_id)
                rule = camera.rule_by_key.get(key[1:]) if camera else None
                if camera is None or rule is None:
                    self.book.abandon(alarm)
                    continue
                permit = self.overrides.of(camera.id).get(alarm.permit_id)
                changes = settings_of(site, camera, rule, permit)
            self.revise(alarm, **changes)

    def revise(self, alarm: Alarm, **changes: Any) -> Alarm:
        """As the book does, along with the override that then governs it."""
        override = self.overrides.governing(altered(alarm, **changes))
        return self.book.revise(alarm, override=override, **changes)

    def note_condition(self, condition: SystemCondition) -> None:
        alarm = self.book.open.get(("", condition.kind, "", ""))
        if alarm and condition.problem:
            is_news = condition.worse and condition.problem != alarm.reason
            again = unanswered_since(self.unix_clock()) if is_news else {}
            self.book.revise(alarm, reason=condition.problem, **again)
        elif alarm:
            self.book.end(alarm)
        elif condition.problem:
            unix_s = self.unix_clock()
            alarm = Alarm(
                rule=condition.kind,
                priority=wire_priority(Priority.HIGH),
                reason=condition.problem,
                started_at=timestamp(unix_s),
                raised_at=timestamp(unix_s),
            )
            self.raise_alarm(alarm, occasion=str(unix_s))

    def expire_overrides(self) -> None:
        site, unix_s, changed = self.site(), self.unix_clock(), set()
        for override in self.overrides:
            camera = site.by_id.get(override.camera_id)
            permit = override.kind == alarms_pb2.OVERRIDE_KIND_PERMIT
            if override.HasField("expires_at") and unix_seconds(override.expires_at) <= unix_s:
                self.overrides.end(override, how="expired")
            elif override.camera_id and (
                camera is None or (permit and override.zone not in camera.zones)
            ):
                self.overrides.end(override, how="lapsed")
            else:
                continue
            changed.add(override.camera_id)
        if changed:
            self.align(changed.pop() if len(changed) == 1 else None)

    def escalate(self) -> None:
        handling, unix_s = self.site().alarms, self.unix_clock()
        periods_s = {wire_priority(name): after_s for name, after_s in handling.escalate_after_s}
        for alarm in list(self.book.unclosed.values()):
            period_s = periods_s.get(alarm.priority)
            if not period_s or not _unanswered(alarm):
                continue
            waited_s = unix_s - unix_seconds(alarm.annunciated_at)
            level = min(int(waited_s // period_s), handling.max_escalations)
            if level > alarm.escalation:
                self.book.revise(alarm, escalation=level)
                occasion = level, unix_seconds(alarm.annunciated_at)
                detail = f"Level {level}: unacknowledged for {waited_s:.0f} s"
                self.outbox.audit("escalate", occasion, alarm.camera_id, alarm.id, detail=detail)


def settings_of(site: Site, camera: Camera, rule: Rule, permit: Override | None) -> dict[str, Any]:
    """The fields of an open alarm that follow the site file."""
    return {
        "camera_name": camera.title,
        "area": camera.area,
        "location": camera.location,
        "instructions": rule.instructions or site.instructions.get(rule.kind),
        "priority": wire_priority(Priority.NOTICE if permit else rule.priority),
        "permit_id": permit.id if permit else "",
        "shadow": rule.shadow,
    }


def _unanswered(alarm: Alarm) -> bool:
    if alarm.state == alarms_pb2.ALARM_STATE_RETURNED:
        # A fire that went out of sight with nobody the wiser still needs someone.
        return alarm.priority == alarms_pb2.PRIORITY_CRITICAL
    return alarm.state == alarms_pb2.ALARM_STATE_UNACKNOWLEDGED and calls_dispatch(alarm)
