"""Shelves, outages and hot-work permits."""

import time

from pitwatch.gateway.callers import Caller, Role
from pitwatch.gateway.dispatch import Dispatch
from pitwatch.gateway.operations.operation import operation
from pitwatch.gateway.refusals import Conflict, Invalid, NotFound
from pitwatch.times import timestamp
from pitwatch.v1 import gateway_alarms_pb2 as api
from pitwatch.v1.alarms_pb2 import OVERRIDE_KIND_PERMIT, OVERRIDE_KIND_SHELF, Override
from pitwatch.v1.control_pb2 import Command

LONGEST_S = 10 * 366 * 86_400  # the rules have shorter limits, by the kind of override


@operation(Role.OPERATOR, "POST", "/alarms/{alarm_id}/shelve")
def shelve_alarm(
    dispatch: Dispatch, caller: Caller, request: api.ShelveAlarmRequest
) -> api.ShelveAlarmResponse:
    """Set an alarm's rule aside on its camera, for a time and a reason."""
    alarm = dispatch.alarm(caller, request.alarm_id)
    if not alarm.camera_id or alarm.flood_camera_ids:
        raise Conflict("Only an alarm of one camera can be shelved")
    shelf = api.StartOverrideRequest(
        kind=OVERRIDE_KIND_SHELF,
        camera_id=alarm.camera_id,
        rule=alarm.rule,
        zone=alarm.zone,
        label=alarm.label,
        reason=request.reason,
        duration_s=request.duration_s,
    )
    return api.ShelveAlarmResponse(override=start_override(dispatch, caller, shelf).override)


@operation(Role.VIEWER, "GET", "/overrides")
def list_overrides(
    dispatch: Dispatch, caller: Caller, _: api.ListOverridesRequest
) -> api.ListOverridesResponse:
    """The shelves, outages and permits in force."""
    overrides = _visible(dispatch, caller).values()
    return api.ListOverridesResponse(
        overrides=sorted(overrides, key=lambda one: one.started_at.ToMicroseconds())
    )


@operation(Role.OPERATOR, "POST", "/overrides")
def start_override(
    dispatch: Dispatch, caller: Caller, request: api.StartOverrideRequest
) -> api.StartOverrideResponse:
    """Shelve a rule, take a camera or a rule out of service, or give a hot-work permit."""
    camera = dispatch.camera(caller, request.camera_id)
    if not request.kind:
        raise Invalid("kind: should be shelf, out_of_service or permit")
    if not request.reason.strip():
        raise Invalid("reason: is needed")
    if (
        request.kind != OVERRIDE_KIND_PERMIT
        and not request.rule
        and (request.zone or request.label)
    ):
        raise Invalid("rule: is needed with a zone or a label")
    override = Override(
        kind=request.kind,
        camera_id=camera.id,
        rule=request.rule,
        zone=request.zone,
        label=request.label,
        reason=request.reason,
    )
    if request.HasField("duration_s"):
        if not 0 < request.duration_s <= LONGEST_S:
            raise Invalid("duration_s: should be more than 0, and at most ten years")
        override.expires_at.CopyFrom(timestamp(time.time() + request.duration_s))
    result = dispatch.command(caller, Command(camera_id=camera.id, start_override=override))
    return api.StartOverrideResponse(override=result.override)


@operation(Role.OPERATOR, "DELETE", "/overrides/{override_id}")
def end_override(
    dispatch: Dispatch, caller: Caller, request: api.EndOverrideRequest
) -> api.EndOverrideResponse:
    """End a shelf, an outage or a permit now."""
    override = _visible(dispatch, caller).get(request.override_id)
    if override is None:
        raise NotFound("No override in force has this id")
    command = Command(camera_id=override.camera_id, end_override_id=override.id)
    return api.EndOverrideResponse(override=dispatch.command(caller, command).override)


def _visible(dispatch: Dispatch, caller: Caller) -> dict[str, Override]:
    own, overrides = {camera.id for camera in dispatch.cameras(caller)}, dispatch.board.overrides()
    return {key: one for key, one in overrides.items() if not caller.areas or one.camera_id in own}
