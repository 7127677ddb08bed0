from pitwatch.v1 import frames_pb2 as _frames_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Obscurity(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OBSCURITY_UNSPECIFIED: _ClassVar[Obscurity]
    OBSCURITY_DARK: _ClassVar[Obscurity]
    OBSCURITY_BLINDED: _ClassVar[Obscurity]
    OBSCURITY_FEATURELESS: _ClassVar[Obscurity]
    OBSCURITY_BLURRED: _ClassVar[Obscurity]
OBSCURITY_UNSPECIFIED: Obscurity
OBSCURITY_DARK: Obscurity
OBSCURITY_BLINDED: Obscurity
OBSCURITY_FEATURELESS: Obscurity
OBSCURITY_BLURRED: Obscurity

class Plan(_message.Message):
    __slots__ = ("detectors", "quality", "tone_curve", "changed")
    DETECTORS_FIELD_NUMBER: _ClassVar[int]
    QUALITY_FIELD_NUMBER: _ClassVar[int]
    TONE_CURVE_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    detectors: _containers.RepeatedScalarFieldContainer[str]
    quality: Quality
    tone_curve: bytes
    changed: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, detectors: _Optional[_Iterable[str]] = ..., quality: _Optional[_Union[Quality, _Mapping]] = ..., tone_curve: _Optional[bytes] = ..., changed: _Optional[_Iterable[int]] = ...) -> None: ...

class Quality(_message.Message):
    __slots__ = ("obscurity", "novelty", "displaced")
    OBSCURITY_FIELD_NUMBER: _ClassVar[int]
    NOVELTY_FIELD_NUMBER: _ClassVar[int]
    DISPLACED_FIELD_NUMBER: _ClassVar[int]
    obscurity: Obscurity
    novelty: float
    displaced: bool
    def __init__(self, obscurity: _Optional[_Union[Obscurity, str]] = ..., novelty: _Optional[float] = ..., displaced: _Optional[bool] = ...) -> None: ...

class PreparedFrame(_message.Message):
    __slots__ = ("info", "plan", "jpeg", "close_ups")
    INFO_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    JPEG_FIELD_NUMBER: _ClassVar[int]
    CLOSE_UPS_FIELD_NUMBER: _ClassVar[int]
    info: _frames_pb2.FrameInfo
    plan: Plan
    jpeg: bytes
    close_ups: _containers.RepeatedCompositeFieldContainer[_frames_pb2.CloseUp]
    def __init__(self, info: _Optional[_Union[_frames_pb2.FrameInfo, _Mapping]] = ..., plan: _Optional[_Union[Plan, _Mapping]] = ..., jpeg: _Optional[bytes] = ..., close_ups: _Optional[_Iterable[_Union[_frames_pb2.CloseUp, _Mapping]]] = ...) -> None: ...
