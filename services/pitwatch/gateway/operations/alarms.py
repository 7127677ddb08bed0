"""Watching, finding and answering alarms."""

import asyncio
import heapq
from collections.abc import Iterable
from contextlib import aclosing, suppress

from pitwatch.gateway.callers import Caller, Role
from pitwatch.gateway.dispatch import Dispatch
from pitwatch.gateway.following import Step, follow
from pitwatch.gateway.operations import paging
from pitwatch.gateway.operations.operation import File, operation
from pitwatch.gateway.refusals import Invalid, NotFound, Refusal
from pitwatch.gateway.streams import Stream
from pitwatch.store.connections import StoreError
from pitwatch.store.filters import AlarmClass, AlarmFilter, bookmark_of
from pitwatch.v1 import gateway_alarms_pb2 as api
from pitwatch.v1.alarms_pb2 import ALARM_STATE_CLOSED, Alarm
from pitwatch.v1.control_pb2 import Command

HEARTBEAT_S = 5.0
OLD_SNAPSHOT_WAIT_S = 0.5


@operation(Role.VIEWER, "GET", "/alarms/watch")
async def watch_alarms(
    dispatch: Dispatch, caller: Caller, request: api.WatchAlarmsRequest
) -> Stream:
    """The open alarms, or those changed after a cursor, and then every change."""
    wanted = AlarmFilter(
        caller.areas, {*request.camera_ids}, {*request.rules}, request.min_priority
    )
    cursor = request.after_cursor if request.HasField("after_cursor") else None
    snapshots, clock = _Snapshots(dispatch), dispatch.board.clock
    held = {*request.held_ids}  # a client is told how each of these ends, whatever it changes into
    allowed = AlarmFilter(caller.areas, shadow=None)
    claimed = held.copy()
    afresh, beat_at = False, -HEARTBEAT_S
    async with aclosing(follow(dispatch.board.journal, dispatch.store.alarms, cursor)) as steps:
        async for step in steps:
            afresh |= step.afresh
            response = api.WatchAlarmsResponse(cursor=step.cursor, afresh=afresh)
            if step.alarm is not None and step.alarm.id in claimed:
                claimed.remove(step.alarm.id)
                if not allowed.announces(step.alarm):
                    held.remove(step.alarm.id)
            if step.alarm is not None and (step.alarm.id in held or wanted.announces(step.alarm)):
                closed = step.alarm.state == ALARM_STATE_CLOSED
                (held.discard if closed else held.add)(step.alarm.id)
                response.alarm.CopyFrom(dispatch.shown(caller, step.alarm))
                if request.with_snapshots:
                    response.snapshot_jpeg = await snapshots.of(step, step.alarm)
            elif request.heartbeats and not step.catching_up and clock() - beat_at >= HEARTBEAT_S:
                beat_at = clock()
            else:
                yield None
                continue
            yield response
            afresh = False


class _Snapshots:
    """An evidence store that is slow or down is asked once, as new alarms wait behind it."""

    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch = dispatch
        self._answers = True

    async def of(self, step: Step, alarm: Alarm) -> bytes:
        if not alarm.snapshot.key or not (step.catching_up or alarm.revision == 1):
            return b""
        jpeg = self._dispatch.board.journal.picture(alarm.snapshot.key)
        if jpeg is None and self._answers:
            try:
                with suppress(NotFound):
                    reading = asyncio.to_thread(self._dispatch.file, alarm.snapshot)
                    jpeg = await asyncio.wait_for(reading, OLD_SNAPSHOT_WAIT_S)
            except (Refusal, TimeoutError):
                self._answers = False
        return jpeg or b""


@operation(Role.VIEWER, "GET", "/alarms")
def list_alarms(
    dispatch: Dispatch, caller: Caller, request: api.ListAlarmsRequest
) -> api.ListAlarmsResponse:
    """A page of alarms, newest first."""
    wanted = AlarmFilter(
        caller.areas,
        {*request.camera_ids},
        {*request.rules},
        request.min_priority,
        {*request.states},
        {*request.verdicts},
        request.open_only,
        request.shadow,
    )
    size, before = paging.page_size(request.page_size), paging.bookmark(request.page_token)
    span, journal, partial = paging.span_of(request), dispatch.board.journal, False
    candidates: Iterable[Alarm]
    if request.open_only:
        candidates = journal.still_open()
    else:
        unstored = journal.unstored()
        try:
            stored = dispatch.store.alarms.page(wanted, size + 1 + len(unstored), span, before)
            candidates = ({alarm.id: alarm for alarm in stored} | unstored).values()
        except StoreError:
            candidates, partial = journal.remembered(), True
    found = [
        alarm
        for alarm in candidates
        if (place := bookmark_of(alarm)) < before
        and place[0] in span
        and wanted.admits(AlarmClass.of(alarm))
    ]
    alarms, token = paging.cut(heapq.nlargest(size + 1, found, bookmark_of), size, bookmark_of)
    return api.ListAlarmsResponse(
        alarms=[dispatch.shown(caller, alarm) for alarm in alarms],
        next_page_token=token,
        partial=partial,
    )


@operation(Role.VIEWER, "GET", "/alarms/{alarm_id}")
def get_alarm(
    dispatch: Dispatch, caller: Caller, request: api.GetAlarmRequest
) -> api.GetAlarmResponse:
    """One alarm."""
    alarm = dispatch.alarm(caller, request.alarm_id)
    return api.GetAlarmResponse(alarm=dispatch.shown(caller, alarm))


@operation(Role.OPERATOR, "POST", "/alarms/{alarm_id}/acknowledge")
def acknowledge_alarm(
    dispatch: Dispatch, caller: Caller, request: api.AcknowledgeAlarmRequest
) -> api.AcknowledgeAlarmResponse:
    """Take an alarm in hand."""
    alarm = dispatch.alarm(caller, request.alarm_id)
    command = Command(camera_id=alarm.camera_id, alarm=alarm, acknowledge=Command.Acknowledge())
    result = dispatch.command(caller, command)
    return api.AcknowledgeAlarmResponse(alarm=dispatch.shown(caller, result.alarm))


@operation(Role.OPERATOR, "POST", "/alarms/{alarm_id}/mark")
def mark_alarm(
    dispatch: Dispatch, caller: Caller, request: api.MarkAlarmRequest
) -> api.MarkAlarmResponse:
    """Say that an alarm was true, or false."""
    alarm = dispatch.alarm(caller, request.alarm_id)
    if not request.verdict:
        raise Invalid("verdict: should be true or false")
    mark = Command.Mark(verdict=request.verdict, comment=request.comment)
    result = dispatch.command(caller, Command(camera_id=alarm.camera_id, alarm=alarm, mark=mark))
    return api.MarkAlarmResponse(alarm=dispatch.shown(caller, result.alarm))


@operation(Role.VIEWER, "GET", "/alarms/{alarm_id}/{kind}")
def get_evidence(dispatch: Dispatch, caller: Caller, request: api.GetEvidenceRequest) -> File:
    """An alarm's snapshot, the same picture with no marks, or its clip."""
    alarm = dispatch.alarm(caller, request.alarm_id)
    if not request.kind:
        raise Invalid("kind: should be snapshot, picture or clip")
    name = api.EvidenceKind.Name(request.kind).removeprefix("EVIDENCE_KIND_").lower()
    evidence, is_clip = getattr(alarm, name), request.kind == api.EVIDENCE_KIND_CLIP
    if not evidence.key:
        raise NotFound((is_clip and alarm.clip_problem) or f"This alarm has no {name}")
    return File(dispatch.file(evidence), "video/mp4" if is_clip else "image/jpeg")
