import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from pitwatch.v1 import alarms_pb2 as _alarms_pb2
from pitwatch.v1 import frames_pb2 as _frames_pb2
from pitwatch.v1 import meters_pb2 as _meters_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WantedRate(_message.Message):
    __slots__ = ("camera_id", "full_rate_until_s", "stream_id", "close_ups")
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    FULL_RATE_UNTIL_S_FIELD_NUMBER: _ClassVar[int]
    STREAM_ID_FIELD_NUMBER: _ClassVar[int]
    CLOSE_UPS_FIELD_NUMBER: _ClassVar[int]
    camera_id: str
    full_rate_until_s: float
    stream_id: str
    close_ups: _containers.RepeatedCompositeFieldContainer[_frames_pb2.CloseUp]
    def __init__(self, camera_id: _Optional[str] = ..., full_rate_until_s: _Optional[float] = ..., stream_id: _Optional[str] = ..., close_ups: _Optional[_Iterable[_Union[_frames_pb2.CloseUp, _Mapping]]] = ...) -> None: ...

class CameraProblem(_message.Message):
    __slots__ = ("camera_id", "cause", "finished")
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    camera_id: str
    cause: str
    finished: bool
    def __init__(self, camera_id: _Optional[str] = ..., cause: _Optional[str] = ..., finished: _Optional[bool] = ...) -> None: ...

class ClipRequest(_message.Message):
    __slots__ = ("camera_id", "alarm_id", "around")
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    AROUND_FIELD_NUMBER: _ClassVar[int]
    camera_id: str
    alarm_id: str
    around: _timestamp_pb2.Timestamp
    def __init__(self, camera_id: _Optional[str] = ..., alarm_id: _Optional[str] = ..., around: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ClipResult(_message.Message):
    __slots__ = ("camera_id", "alarm_id", "clip", "problem")
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    CLIP_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    camera_id: str
    alarm_id: str
    clip: _alarms_pb2.Evidence
    problem: str
    def __init__(self, camera_id: _Optional[str] = ..., alarm_id: _Optional[str] = ..., clip: _Optional[_Union[_alarms_pb2.Evidence, _Mapping]] = ..., problem: _Optional[str] = ...) -> None: ...

class AcceptView(_message.Message):
    __slots__ = ("camera_id",)
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    camera_id: str
    def __init__(self, camera_id: _Optional[str] = ...) -> None: ...

class SystemCondition(_message.Message):
    __slots__ = ("kind", "problem", "worse")
    KIND_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    WORSE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    problem: str
    worse: bool
    def __init__(self, kind: _Optional[str] = ..., problem: _Optional[str] = ..., worse: _Optional[bool] = ...) -> None: ...

class Command(_message.Message):
    __slots__ = ("id", "camera_id", "by", "alarm", "acknowledge", "mark", "start_override", "end_override_id")
    class Acknowledge(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    class Mark(_message.Message):
        __slots__ = ("verdict", "comment")
        VERDICT_FIELD_NUMBER: _ClassVar[int]
        COMMENT_FIELD_NUMBER: _ClassVar[int]
        verdict: _alarms_pb2.Verdict
        comment: str
        def __init__(self, verdict: _Optional[_Union[_alarms_pb2.Verdict, str]] = ..., comment: _Optional[str] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    ALARM_FIELD_NUMBER: _ClassVar[int]
    ACKNOWLEDGE_FIELD_NUMBER: _ClassVar[int]
    MARK_FIELD_NUMBER: _ClassVar[int]
    START_OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    END_OVERRIDE_ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    camera_id: str
    by: str
    alarm: _alarms_pb2.Alarm
    acknowledge: Command.Acknowledge
    mark: Command.Mark
    start_override: _alarms_pb2.Override
    end_override_id: str
    def __init__(self, id: _Optional[str] = ..., camera_id: _Optional[str] = ..., by: _Optional[str] = ..., alarm: _Optional[_Union[_alarms_pb2.Alarm, _Mapping]] = ..., acknowledge: _Optional[_Union[Command.Acknowledge, _Mapping]] = ..., mark: _Optional[_Union[Command.Mark, _Mapping]] = ..., start_override: _Optional[_Union[_alarms_pb2.Override, _Mapping]] = ..., end_override_id: _Optional[str] = ...) -> None: ...

class CommandResult(_message.Message):
    __slots__ = ("command_id", "camera_id", "refusal", "alarm", "override")
    COMMAND_ID_FIELD_NUMBER: _ClassVar[int]
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    ALARM_FIELD_NUMBER: _ClassVar[int]
    OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    command_id: str
    camera_id: str
    refusal: str
    alarm: _alarms_pb2.Alarm
    override: _alarms_pb2.Override
    def __init__(self, command_id: _Optional[str] = ..., camera_id: _Optional[str] = ..., refusal: _Optional[str] = ..., alarm: _Optional[_Union[_alarms_pb2.Alarm, _Mapping]] = ..., override: _Optional[_Union[_alarms_pb2.Override, _Mapping]] = ...) -> None: ...

class PlantSignal(_message.Message):
    __slots__ = ("name", "value", "valid_for_s")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    VALID_FOR_S_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: float
    valid_for_s: float
    def __init__(self, name: _Optional[str] = ..., value: _Optional[float] = ..., valid_for_s: _Optional[float] = ...) -> None: ...

class AuditEntry(_message.Message):
    __slots__ = ("id", "at", "by", "action", "camera_id", "alarm_id", "detail")
    ID_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    id: str
    at: _timestamp_pb2.Timestamp
    by: str
    action: str
    camera_id: str
    alarm_id: str
    detail: str
    def __init__(self, id: _Optional[str] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., by: _Optional[str] = ..., action: _Optional[str] = ..., camera_id: _Optional[str] = ..., alarm_id: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class LineCrossing(_message.Message):
    __slots__ = ("id", "camera_id", "line", "inward", "at")
    ID_FIELD_NUMBER: _ClassVar[int]
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    INWARD_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    id: str
    camera_id: str
    line: str
    inward: bool
    at: _timestamp_pb2.Timestamp
    def __init__(self, id: _Optional[str] = ..., camera_id: _Optional[str] = ..., line: _Optional[str] = ..., inward: _Optional[bool] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class CamerasHeld(_message.Message):
    __slots__ = ("replica", "camera_ids", "leased")
    REPLICA_FIELD_NUMBER: _ClassVar[int]
    CAMERA_IDS_FIELD_NUMBER: _ClassVar[int]
    LEASED_FIELD_NUMBER: _ClassVar[int]
    replica: str
    camera_ids: _containers.RepeatedScalarFieldContainer[str]
    leased: bool
    def __init__(self, replica: _Optional[str] = ..., camera_ids: _Optional[_Iterable[str]] = ..., leased: _Optional[bool] = ...) -> None: ...

class Control(_message.Message):
    __slots__ = ("wanted_rate", "camera_problem", "clip_request", "clip_result", "accept_view", "system_condition", "command", "command_result", "plant_signal", "audit_entry", "line_crossing", "override", "stage_report", "cameras_held")
    WANTED_RATE_FIELD_NUMBER: _ClassVar[int]
    CAMERA_PROBLEM_FIELD_NUMBER: _ClassVar[int]
    CLIP_REQUEST_FIELD_NUMBER: _ClassVar[int]
    CLIP_RESULT_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_VIEW_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_CONDITION_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    COMMAND_RESULT_FIELD_NUMBER: _ClassVar[int]
    PLANT_SIGNAL_FIELD_NUMBER: _ClassVar[int]
    AUDIT_ENTRY_FIELD_NUMBER: _ClassVar[int]
    LINE_CROSSING_FIELD_NUMBER: _ClassVar[int]
    OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    STAGE_REPORT_FIELD_NUMBER: _ClassVar[int]
    CAMERAS_HELD_FIELD_NUMBER: _ClassVar[int]
    wanted_rate: WantedRate
    camera_problem: CameraProblem
    clip_request: ClipRequest
    clip_result: ClipResult
    accept_view: AcceptView
    system_condition: SystemCondition
    command: Command
    command_result: CommandResult
    plant_signal: PlantSignal
    audit_entry: AuditEntry
    line_crossing: LineCrossing
    override: _alarms_pb2.Override
    stage_report: _meters_pb2.StageReport
    cameras_held: CamerasHeld
    def __init__(self, wanted_rate: _Optional[_Union[WantedRate, _Mapping]] = ..., camera_problem: _Optional[_Union[CameraProblem, _Mapping]] = ..., clip_request: _Optional[_Union[ClipRequest, _Mapping]] = ..., clip_result: _Optional[_Union[ClipResult, _Mapping]] = ..., accept_view: _Optional[_Union[AcceptView, _Mapping]] = ..., system_condition: _Optional[_Union[SystemCondition, _Mapping]] = ..., command: _Optional[_Union[Command, _Mapping]] = ..., command_result: _Optional[_Union[CommandResult, _Mapping]] = ..., plant_signal: _Optional[_Union[PlantSignal, _Mapping]] = ..., audit_entry: _Optional[_Union[AuditEntry, _Mapping]] = ..., line_crossing: _Optional[_Union[LineCrossing, _Mapping]] = ..., override: _Optional[_Union[_alarms_pb2.Override, _Mapping]] = ..., stage_report: _Optional[_Union[_meters_pb2.StageReport, _Mapping]] = ..., cameras_held: _Optional[_Union[CamerasHeld, _Mapping]] = ...) -> None: ...
