from pitwatch.v1 import detections_pb2 as _detections_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CameraState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CAMERA_STATE_UNSPECIFIED: _ClassVar[CameraState]
    CAMERA_STATE_CONNECTING: _ClassVar[CameraState]
    CAMERA_STATE_LIVE: _ClassVar[CameraState]
    CAMERA_STATE_STALE: _ClassVar[CameraState]
    CAMERA_STATE_FINISHED: _ClassVar[CameraState]
CAMERA_STATE_UNSPECIFIED: CameraState
CAMERA_STATE_CONNECTING: CameraState
CAMERA_STATE_LIVE: CameraState
CAMERA_STATE_STALE: CameraState
CAMERA_STATE_FINISHED: CameraState

class CameraStatus(_message.Message):
    __slots__ = ("id", "name", "area", "location", "simulated", "state", "problem", "picture_age_s", "stream_s", "zones", "rules", "faults", "rule_keys")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    SIMULATED_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    PICTURE_AGE_S_FIELD_NUMBER: _ClassVar[int]
    STREAM_S_FIELD_NUMBER: _ClassVar[int]
    ZONES_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    RULE_KEYS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    area: str
    location: str
    simulated: bool
    state: CameraState
    problem: str
    picture_age_s: float
    stream_s: float
    zones: _containers.RepeatedScalarFieldContainer[str]
    rules: _containers.RepeatedScalarFieldContainer[str]
    faults: _containers.RepeatedScalarFieldContainer[str]
    rule_keys: _containers.RepeatedCompositeFieldContainer[RuleKey]
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., area: _Optional[str] = ..., location: _Optional[str] = ..., simulated: _Optional[bool] = ..., state: _Optional[_Union[CameraState, str]] = ..., problem: _Optional[str] = ..., picture_age_s: _Optional[float] = ..., stream_s: _Optional[float] = ..., zones: _Optional[_Iterable[str]] = ..., rules: _Optional[_Iterable[str]] = ..., faults: _Optional[_Iterable[str]] = ..., rule_keys: _Optional[_Iterable[_Union[RuleKey, _Mapping]]] = ...) -> None: ...

class RuleKey(_message.Message):
    __slots__ = ("rule", "zone", "label")
    RULE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    rule: str
    zone: str
    label: str
    def __init__(self, rule: _Optional[str] = ..., zone: _Optional[str] = ..., label: _Optional[str] = ...) -> None: ...

class ListCamerasRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListCamerasResponse(_message.Message):
    __slots__ = ("cameras",)
    CAMERAS_FIELD_NUMBER: _ClassVar[int]
    cameras: _containers.RepeatedCompositeFieldContainer[CameraStatus]
    def __init__(self, cameras: _Optional[_Iterable[_Union[CameraStatus, _Mapping]]] = ...) -> None: ...

class GetPictureRequest(_message.Message):
    __slots__ = ("camera_id", "plain")
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    PLAIN_FIELD_NUMBER: _ClassVar[int]
    camera_id: str
    plain: bool
    def __init__(self, camera_id: _Optional[str] = ..., plain: _Optional[bool] = ...) -> None: ...

class GetPictureResponse(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class WatchDetectionsRequest(_message.Message):
    __slots__ = ("camera_ids", "with_pictures")
    CAMERA_IDS_FIELD_NUMBER: _ClassVar[int]
    WITH_PICTURES_FIELD_NUMBER: _ClassVar[int]
    camera_ids: _containers.RepeatedScalarFieldContainer[str]
    with_pictures: bool
    def __init__(self, camera_ids: _Optional[_Iterable[str]] = ..., with_pictures: _Optional[bool] = ...) -> None: ...

class WatchDetectionsResponse(_message.Message):
    __slots__ = ("frame",)
    FRAME_FIELD_NUMBER: _ClassVar[int]
    frame: _detections_pb2.DetectedFrame
    def __init__(self, frame: _Optional[_Union[_detections_pb2.DetectedFrame, _Mapping]] = ...) -> None: ...

class AcceptViewRequest(_message.Message):
    __slots__ = ("camera_id",)
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    camera_id: str
    def __init__(self, camera_id: _Optional[str] = ...) -> None: ...

class AcceptViewResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DetectRequest(_message.Message):
    __slots__ = ("picture",)
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    picture: bytes
    def __init__(self, picture: _Optional[bytes] = ...) -> None: ...

class DetectResponse(_message.Message):
    __slots__ = ("detections", "width", "height")
    DETECTIONS_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    detections: _containers.RepeatedCompositeFieldContainer[_detections_pb2.Detection]
    width: int
    height: int
    def __init__(self, detections: _Optional[_Iterable[_Union[_detections_pb2.Detection, _Mapping]]] = ..., width: _Optional[int] = ..., height: _Optional[int] = ...) -> None: ...
