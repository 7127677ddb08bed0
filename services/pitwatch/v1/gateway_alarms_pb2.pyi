import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from pitwatch.v1 import alarms_pb2 as _alarms_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class EvidenceKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EVIDENCE_KIND_UNSPECIFIED: _ClassVar[EvidenceKind]
    EVIDENCE_KIND_SNAPSHOT: _ClassVar[EvidenceKind]
    EVIDENCE_KIND_PICTURE: _ClassVar[EvidenceKind]
    EVIDENCE_KIND_CLIP: _ClassVar[EvidenceKind]
EVIDENCE_KIND_UNSPECIFIED: EvidenceKind
EVIDENCE_KIND_SNAPSHOT: EvidenceKind
EVIDENCE_KIND_PICTURE: EvidenceKind
EVIDENCE_KIND_CLIP: EvidenceKind

class WatchAlarmsRequest(_message.Message):
    __slots__ = ("camera_ids", "rules", "min_priority", "after_cursor", "with_snapshots", "heartbeats", "held_ids")
    CAMERA_IDS_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    MIN_PRIORITY_FIELD_NUMBER: _ClassVar[int]
    AFTER_CURSOR_FIELD_NUMBER: _ClassVar[int]
    WITH_SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    HEARTBEATS_FIELD_NUMBER: _ClassVar[int]
    HELD_IDS_FIELD_NUMBER: _ClassVar[int]
    camera_ids: _containers.RepeatedScalarFieldContainer[str]
    rules: _containers.RepeatedScalarFieldContainer[str]
    min_priority: _alarms_pb2.Priority
    after_cursor: int
    with_snapshots: bool
    heartbeats: bool
    held_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, camera_ids: _Optional[_Iterable[str]] = ..., rules: _Optional[_Iterable[str]] = ..., min_priority: _Optional[_Union[_alarms_pb2.Priority, str]] = ..., after_cursor: _Optional[int] = ..., with_snapshots: _Optional[bool] = ..., heartbeats: _Optional[bool] = ..., held_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class WatchAlarmsResponse(_message.Message):
    __slots__ = ("alarm", "snapshot_jpeg", "cursor", "afresh")
    ALARM_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT_JPEG_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    AFRESH_FIELD_NUMBER: _ClassVar[int]
    alarm: _alarms_pb2.Alarm
    snapshot_jpeg: bytes
    cursor: int
    afresh: bool
    def __init__(self, alarm: _Optional[_Union[_alarms_pb2.Alarm, _Mapping]] = ..., snapshot_jpeg: _Optional[bytes] = ..., cursor: _Optional[int] = ..., afresh: _Optional[bool] = ...) -> None: ...

class ListAlarmsRequest(_message.Message):
    __slots__ = ("camera_ids", "rules", "min_priority", "states", "verdicts", "open_only", "shadow", "since", "until", "page_size", "page_token")
    CAMERA_IDS_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    MIN_PRIORITY_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    OPEN_ONLY_FIELD_NUMBER: _ClassVar[int]
    SHADOW_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    camera_ids: _containers.RepeatedScalarFieldContainer[str]
    rules: _containers.RepeatedScalarFieldContainer[str]
    min_priority: _alarms_pb2.Priority
    states: _containers.RepeatedScalarFieldContainer[_alarms_pb2.AlarmState]
    verdicts: _containers.RepeatedScalarFieldContainer[_alarms_pb2.Verdict]
    open_only: bool
    shadow: bool
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    page_size: int
    page_token: str
    def __init__(self, camera_ids: _Optional[_Iterable[str]] = ..., rules: _Optional[_Iterable[str]] = ..., min_priority: _Optional[_Union[_alarms_pb2.Priority, str]] = ..., states: _Optional[_Iterable[_Union[_alarms_pb2.AlarmState, str]]] = ..., verdicts: _Optional[_Iterable[_Union[_alarms_pb2.Verdict, str]]] = ..., open_only: _Optional[bool] = ..., shadow: _Optional[bool] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListAlarmsResponse(_message.Message):
    __slots__ = ("alarms", "next_page_token", "partial")
    ALARMS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    PARTIAL_FIELD_NUMBER: _ClassVar[int]
    alarms: _containers.RepeatedCompositeFieldContainer[_alarms_pb2.Alarm]
    next_page_token: str
    partial: bool
    def __init__(self, alarms: _Optional[_Iterable[_Union[_alarms_pb2.Alarm, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., partial: _Optional[bool] = ...) -> None: ...

class GetAlarmRequest(_message.Message):
    __slots__ = ("alarm_id",)
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    alarm_id: str
    def __init__(self, alarm_id: _Optional[str] = ...) -> None: ...

class GetAlarmResponse(_message.Message):
    __slots__ = ("alarm",)
    ALARM_FIELD_NUMBER: _ClassVar[int]
    alarm: _alarms_pb2.Alarm
    def __init__(self, alarm: _Optional[_Union[_alarms_pb2.Alarm, _Mapping]] = ...) -> None: ...

class GetEvidenceRequest(_message.Message):
    __slots__ = ("alarm_id", "kind")
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    alarm_id: str
    kind: EvidenceKind
    def __init__(self, alarm_id: _Optional[str] = ..., kind: _Optional[_Union[EvidenceKind, str]] = ...) -> None: ...

class GetEvidenceResponse(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class AcknowledgeAlarmRequest(_message.Message):
    __slots__ = ("alarm_id",)
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    alarm_id: str
    def __init__(self, alarm_id: _Optional[str] = ...) -> None: ...

class AcknowledgeAlarmResponse(_message.Message):
    __slots__ = ("alarm",)
    ALARM_FIELD_NUMBER: _ClassVar[int]
    alarm: _alarms_pb2.Alarm
    def __init__(self, alarm: _Optional[_Union[_alarms_pb2.Alarm, _Mapping]] = ...) -> None: ...

class MarkAlarmRequest(_message.Message):
    __slots__ = ("alarm_id", "verdict", "comment")
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    alarm_id: str
    verdict: _alarms_pb2.Verdict
    comment: str
    def __init__(self, alarm_id: _Optional[str] = ..., verdict: _Optional[_Union[_alarms_pb2.Verdict, str]] = ..., comment: _Optional[str] = ...) -> None: ...

class MarkAlarmResponse(_message.Message):
    __slots__ = ("alarm",)
    ALARM_FIELD_NUMBER: _ClassVar[int]
    alarm: _alarms_pb2.Alarm
    def __init__(self, alarm: _Optional[_Union[_alarms_pb2.Alarm, _Mapping]] = ...) -> None: ...

class ShelveAlarmRequest(_message.Message):
    __slots__ = ("alarm_id", "reason", "duration_s")
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    alarm_id: str
    reason: str
    duration_s: float
    def __init__(self, alarm_id: _Optional[str] = ..., reason: _Optional[str] = ..., duration_s: _Optional[float] = ...) -> None: ...

class ShelveAlarmResponse(_message.Message):
    __slots__ = ("override",)
    OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    override: _alarms_pb2.Override
    def __init__(self, override: _Optional[_Union[_alarms_pb2.Override, _Mapping]] = ...) -> None: ...

class ListOverridesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListOverridesResponse(_message.Message):
    __slots__ = ("overrides",)
    OVERRIDES_FIELD_NUMBER: _ClassVar[int]
    overrides: _containers.RepeatedCompositeFieldContainer[_alarms_pb2.Override]
    def __init__(self, overrides: _Optional[_Iterable[_Union[_alarms_pb2.Override, _Mapping]]] = ...) -> None: ...

class StartOverrideRequest(_message.Message):
    __slots__ = ("kind", "camera_id", "rule", "zone", "label", "reason", "duration_s")
    KIND_FIELD_NUMBER: _ClassVar[int]
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    kind: _alarms_pb2.OverrideKind
    camera_id: str
    rule: str
    zone: str
    label: str
    reason: str
    duration_s: float
    def __init__(self, kind: _Optional[_Union[_alarms_pb2.OverrideKind, str]] = ..., camera_id: _Optional[str] = ..., rule: _Optional[str] = ..., zone: _Optional[str] = ..., label: _Optional[str] = ..., reason: _Optional[str] = ..., duration_s: _Optional[float] = ...) -> None: ...

class StartOverrideResponse(_message.Message):
    __slots__ = ("override",)
    OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    override: _alarms_pb2.Override
    def __init__(self, override: _Optional[_Union[_alarms_pb2.Override, _Mapping]] = ...) -> None: ...

class EndOverrideRequest(_message.Message):
    __slots__ = ("override_id",)
    OVERRIDE_ID_FIELD_NUMBER: _ClassVar[int]
    override_id: str
    def __init__(self, override_id: _Optional[str] = ...) -> None: ...

class EndOverrideResponse(_message.Message):
    __slots__ = ("override",)
    OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    override: _alarms_pb2.Override
    def __init__(self, override: _Optional[_Union[_alarms_pb2.Override, _Mapping]] = ...) -> None: ...
