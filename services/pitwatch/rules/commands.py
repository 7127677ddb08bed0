"""Carry out what operators ask, and answer each of them."""

from collections import OrderedDict

from pitwatch.rules.alarms import altered
from pitwatch.rules.desk import Desk
from pitwatch.rules.overrides import ACTIONS
from pitwatch.rules.states import AWAITING, is_open
from pitwatch.site.model import Camera
from pitwatch.times import timestamp, unix_seconds
from pitwatch.v1 import alarms_pb2
from pitwatch.v1.alarms_pb2 import Alarm, Override, Verdict
from pitwatch.v1.control_pb2 import Command, CommandResult
from pitwatch.yamlfile import nearest_hint

MAX_REMEMBERED = 2000
MAX_OVERRIDES = 200  # of one camera
MAX_TEXT = 2000
CLOCK_SLACK_S = 60.0  # the gateway, which works out an expiry, may be on another machine

NOT_SHOWN = {
    alarms_pb2.ALARM_STATE_SHELVED: "It is shelved, so it needs no acknowledgement",
    alarms_pb2.ALARM_STATE_OUT_OF_SERVICE: "It is out of service, so it needs no acknowledgement",
    alarms_pb2.ALARM_STATE_SUPPRESSED: "It is one of a flood: acknowledge the flood's alarm",
}


class Refused(Exception):
    """Its text is for the operator."""


class Commands:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._answered: OrderedDict[str, CommandResult] = OrderedDict()

    def carry_out(self, command: Command) -> None:
        result = self._answered.get(command.id)
        if result is None:
            result = CommandResult(command_id=command.id, camera_id=command.camera_id)
            try:
                self._act(command, result)
            except Refused as refusal:
                result.refusal = str(refusal)
            self._answered[command.id] = result
            if len(self._answered) > MAX_REMEMBERED:
                self._answered.popitem(last=False)
        self._desk.outbox.send(result)

    def _act(self, command: Command, result: CommandResult) -> None:
        if not command.id:
            raise Refused("A command needs an id")
        match command.WhichOneof("action"):
            case "acknowledge":
                result.alarm.CopyFrom(self._acknowledge(command))
            case "mark":
                result.alarm.CopyFrom(self._mark(command))
            case "start_override":
                result.override.CopyFrom(self._start_override(command))
            case "end_override_id":
                result.override.CopyFrom(self._end_override(command))
            case _:
                raise Refused("The command names no action")
        if alarm := self._desk.book.find(command.alarm.id):
            result.alarm.CopyFrom(alarm)

    def _alarm(self, command: Command) -> Alarm:
        copy = command.alarm
        alarm = self._desk.book.find(copy.id)
        # The book holds every open alarm, so a copy of one that it lacks is out of date.
        if not is_open(copy) and (alarm is None or alarm.revision < copy.revision):
            alarm = copy
        if alarm is None or not alarm.id or alarm.camera_id != command.camera_id:
            raise Refused("That alarm is not known, or has changed: look at it again")
        return alarm

    def _acknowledge(self, command: Command) -> Alarm:
        alarm = self._alarm(command)
        if alarm.state in NOT_SHOWN:
            raise Refused(NOT_SHOWN[alarm.state])
        if alarm.state in AWAITING:
            now = timestamp(self._desk.unix_clock())
            alarm = self._desk.book.revise(alarm, acknowledged_by=command.by, acknowledged_at=now)
        # Again if it is asked again: a crash may have come between the alarm and its audit entry.
        if alarm.HasField("acknowledged_at") and alarm.acknowledged_by == command.by:
            occasion = unix_seconds(alarm.acknowledged_at)
            self._desk.outbox.audit("acknowledge", occasion, alarm.camera_id, alarm.id, command.by)
        return alarm

    def _mark(self, command: Command) -> Alarm:
        alarm, mark = self._alarm(command), command.mark
        if mark.verdict not in Verdict.values():
            raise Refused("The verdict should be true or false")
        if len(mark.comment) > MAX_TEXT:
            raise Refused(f"The comment is longer than the limit of {MAX_TEXT:,} characters")
        by = command.by if mark.verdict else ""
        alarm = self._desk.book.revise(
            alarm, verdict=mark.verdict, verdict_by=by, comment=mark.comment
        )
        word = Verdict.Name(mark.verdict).removeprefix("VERDICT_").lower()
        detail = ": ".join(filter(None, (word if mark.verdict else "withdrawn", mark.comment)))
        self._desk.outbox.audit("mark", command.id, alarm.camera_id, alarm.id, command.by, detail)
        return alarm

    def _start_override(self, command: Command) -> Override:
        desk = self._desk
        in_force = desk.overrides.of(command.camera_id)
        if command.id in in_force:
            return in_force[command.id]
        override = altered(
            command.start_override,
            id=command.id,
            revision=1,
            by=command.by,
            reason=command.start_override.reason.strip(),
            started_at=timestamp(desk.unix_clock()),
            ended_at=None,
        )
        if override.camera_id != command.camera_id:
            raise Refused("The order is for another camera than the command")
        self._check_terms(override)
        self._check_target(override)
        replaced = [other for other in in_force.values() if _target(other) == _target(override)]
        if len(in_force) - len(replaced) >= MAX_OVERRIDES:
            raise Refused(f"The camera has the limit of {MAX_OVERRIDES} orders in force")
        desk.overrides.start(override, command.alarm.id)
        for other in replaced:
            desk.overrides.end(other, command.by, how="replaced")
            for alarm in list(desk.book.open.values()):
                if alarm.permit_id == other.id:
                    desk.revise(alarm, permit_id=override.id)
        desk.align(command.camera_id)
        return override

    def _end_override(self, command: Command) -> Override:
        override = self._desk.overrides.of(command.camera_id).get(command.end_override_id)
        if override is None:
            raise Refused("It is no longer in force")
        ended = self._desk.overrides.end(override, command.by)
        self._desk.align(command.camera_id)
        return ended

    def _check_terms(self, override: Override) -> None:
        if override.kind not in ACTIONS:
            raise Refused("The order should be a shelf, an outage or a permit")
        if not override.reason:
            raise Refused("A reason is needed")
        if max(map(len, (override.reason, *_target(override)[1:]))) > MAX_TEXT:
            raise Refused(f"A text is longer than the limit of {MAX_TEXT:,} characters")
        handling = self._desk.site().alarms
        max_hours = {
            alarms_pb2.OVERRIDE_KIND_SHELF: handling.max_shelf_hours,
            alarms_pb2.OVERRIDE_KIND_PERMIT: handling.max_permit_hours,
        }.get(override.kind)
        if not override.HasField("expires_at"):
            if max_hours:
                raise Refused("An expiry is needed")
            return
        try:
            lasts_s = unix_seconds(override.expires_at) - unix_seconds(override.started_at)
        except ValueError:
            raise Refused("The expiry is not a time") from None
        if lasts_s <= 0:
            raise Refused("The expiry has passed")
        if max_hours and lasts_s > max_hours * 3600 + CLOCK_SLACK_S:
            raise Refused(f"It may last at most {max_hours:g} hours")

    def _check_target(self, override: Override) -> None:
        camera = self._desk.site().by_id.get(override.camera_id)
        if override.kind == alarms_pb2.OVERRIDE_KIND_PERMIT:
            if camera is None:
                raise Refused(f"There is no camera '{override.camera_id}'")
            if override.zone not in camera.zones:
                hint = nearest_hint(override.zone, camera.zones)
                raise Refused(f"A permit needs one of the camera's zones; {hint}")
            override.rule = override.label = ""
            return
        if camera is None and override.camera_id:
            raise Refused(f"There is no camera '{override.camera_id}'")
        if not override.rule:
            if camera is None or override.kind == alarms_pb2.OVERRIDE_KIND_SHELF:
                raise Refused("A rule is needed")
            override.zone = override.label = ""
        elif camera:
            _choose_zone(override, camera)


def _choose_zone(override: Override, camera: Camera) -> None:
    """A kind of rule that the camera has in one zone only needs none named."""
    zones = {
        zone
        for kind, zone, label in camera.rule_by_key
        if kind == override.rule and override.label in ("", label)
    }
    if not override.zone and len(zones) == 1:
        [override.zone] = zones
    if override.zone not in zones:
        where = f" in the zone '{override.zone}'" if override.zone else " without a zone"
        hint = f"; its zones: {', '.join(sorted(zones - {''}))}" if zones - {""} else ""
        raise Refused(f"The camera has no rule {override.rule}{where}{hint}")


def _target(override: Override) -> tuple[int, str, str, str]:
    return override.kind, override.rule, override.zone, override.label
