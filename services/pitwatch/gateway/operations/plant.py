"""Plant signals and stop requests."""

from pitwatch.gateway.callers import Caller, Role
from pitwatch.gateway.dispatch import Dispatch
from pitwatch.gateway.operations.operation import operation
from pitwatch.gateway.refusals import Conflict, Forbidden, Invalid, NotFound
from pitwatch.site.model import Camera, Site
from pitwatch.site.plc import Stop
from pitwatch.store.latches import Latch
from pitwatch.times import timestamp_us
from pitwatch.v1 import gateway_plant_pb2 as api
from pitwatch.v1.alarms_pb2 import Reading
from pitwatch.v1.control_pb2 import PlantSignal

DEFAULT_VALID_S = 10
MAX_VALID_S = 3600


@operation(Role.VIEWER, "GET", "/signals")
def list_signals(
    dispatch: Dispatch, caller: Caller, _: api.ListSignalsRequest
) -> api.ListSignalsResponse:
    """The plant signals. One with no value is unknown."""
    signals = dispatch.site().signals
    own = {name for camera in dispatch.cameras(caller) for name in _signals_of(camera)}
    return api.ListSignalsResponse(
        signals=[
            Reading(signal=name, value=dispatch.board.signal(name), unit=signal.unit)
            for name, signal in signals.items()
            if not caller.areas or name in own
        ]
    )


@operation(Role.OPERATOR, "PUT", "/signals/{name:path}")
def set_signal(
    dispatch: Dispatch, caller: Caller, request: api.SetSignalRequest
) -> api.SetSignalResponse:
    """Give the value of a plant signal that no PLC is read for."""
    site, name = dispatch.site(), request.name
    users = [camera for camera in site.cameras if name in _signals_of(camera)]
    seen = [caller.sees(camera.area) for camera in users]
    if name not in site.signals or (caller.areas and not any(seen)):
        raise NotFound("The site has no signal of this name")
    if not all(seen):
        raise Forbidden("Cameras in other areas depend on this signal")
    if any(name in plc.signals for plc in site.outputs.modbus):
        raise Conflict("This signal is read from a PLC")
    if not 0 <= request.valid_for_s <= MAX_VALID_S:
        raise Invalid(f"valid_for_s: should be from 0 to {MAX_VALID_S:,}")
    value, before = (
        request.value if request.HasField("value") else None,
        dispatch.board.signal(name),
    )
    # A gas reading comes every second. What is audited is a value that arms or disarms a rule.
    detail = f"{name}: {'unknown' if value is None else value}"
    for camera in users:
        if _armed(camera, name, value) != _armed(camera, name, before):
            dispatch.audit(caller, "signal_set", detail, camera.id)
    valid_for_s = request.valid_for_s or DEFAULT_VALID_S
    dispatch.publish(PlantSignal(name=name, value=value, valid_for_s=valid_for_s))
    return api.SetSignalResponse()


def _signals_of(camera: Camera) -> set[str]:
    conditions = (rule.when.signal for rule in camera.rules if rule.when)
    belt = [camera.belt.signal] if camera.belt and camera.belt.signal else []
    return {*camera.signals, *conditions, *belt}


def _armed(camera: Camera, name: str, value: float | None) -> list[bool]:
    conditions = [rule.when for rule in camera.rules if rule.when]
    known = {} if value is None else {name: value}
    armed = [when.met(known) is not False for when in conditions if when.signal == name]
    return [*armed, value != 0] if camera.belt and camera.belt.signal == name else armed


@operation(Role.VIEWER, "GET", "/stops")
def list_stops(
    dispatch: Dispatch, caller: Caller, _: api.ListStopsRequest
) -> api.ListStopsResponse:
    """The stop requests, latched or not."""
    site = dispatch.site()
    stops = [stop for stop in site.outputs.stops.values() if any(_seen(site, caller, stop))]
    latches = dispatch.store.latches.all() if stops else {}
    return api.ListStopsResponse(stops=[_status(site, stop, latches) for stop in stops])


@operation(Role.OPERATOR, "POST", "/stops/{name:path}/clear")
def clear_stop(
    dispatch: Dispatch, caller: Caller, request: api.ClearStopRequest
) -> api.ClearStopResponse:
    """Withdraw a latched stop request. It starts nothing."""
    site, journal, latches = dispatch.site(), dispatch.board.journal, dispatch.store.latches
    stop = site.outputs.stops.get(request.name)
    if stop is None or not any(_seen(site, caller, stop)):
        raise NotFound("No stop has this name")
    if not all(_seen(site, caller, stop)):
        raise Forbidden("Cameras in other areas can latch this stop")
    if not request.reason.strip():
        raise Invalid("reason: is needed")
    still_open, position, *_ = journal.opening(None)
    for alarm in filter(stop.is_tripped_by, still_open or ()):
        raise Conflict(f"The cause is still there: {alarm.rule} on {alarm.camera_id}")
    # Under the camera that tripped it, so that whoever sees the request sees its end.
    cause = dispatch.store.alarms.get(latches.all().get(stop.name, Latch(stop.name)).alarm_id)
    camera_id = cause.camera_id if cause else stop.cameras[0]
    if not latches.clear(stop.name, position, caller.name, request.reason, camera_id):
        latched = latches.all().get(stop.name, Latch(stop.name)).latched
        raise Conflict("A new alarm has latched it" if latched else "It is not latched")
    return api.ClearStopResponse(stop=_status(site, stop, latches.all()))


def _seen(site: Site, caller: Caller, stop: Stop) -> list[bool]:
    return [caller.sees(site.by_id[camera_id].area) for camera_id in stop.cameras]


def _status(site: Site, stop: Stop, latches: dict[str, Latch]) -> api.StopStatus:
    latch = latches.get(stop.name, Latch(stop.name))
    return api.StopStatus(
        name=stop.name,
        latched=latch.latched,
        dry_run=any(plc.dry_run for plc in site.outputs.modbus if stop in plc.stops),
        alarm_id=latch.alarm_id,
        changed_at=timestamp_us(latch.changed_us) if latch.changed_us else None,
        cleared_by="" if latch.latched else latch.cleared_by,
    )
