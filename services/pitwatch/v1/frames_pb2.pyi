import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FrameInfo(_message.Message):
    __slots__ = ("camera_id", "stream_id", "stream_s", "received_at", "source_width", "source_height")
    CAMERA_ID_FIELD_NUMBER: _ClassVar[int]
    STREAM_ID_FIELD_NUMBER: _ClassVar[int]
    STREAM_S_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_AT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_WIDTH_FIELD_NUMBER: _ClassVar[int]
    SOURCE_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    camera_id: str
    stream_id: str
    stream_s: float
    received_at: _timestamp_pb2.Timestamp
    source_width: int
    source_height: int
    def __init__(self, camera_id: _Optional[str] = ..., stream_id: _Optional[str] = ..., stream_s: _Optional[float] = ..., received_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., source_width: _Optional[int] = ..., source_height: _Optional[int] = ...) -> None: ...

class CloseUp(_message.Message):
    __slots__ = ("label", "left", "top", "side", "jpeg")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    SIDE_FIELD_NUMBER: _ClassVar[int]
    JPEG_FIELD_NUMBER: _ClassVar[int]
    label: str
    left: int
    top: int
    side: int
    jpeg: bytes
    def __init__(self, label: _Optional[str] = ..., left: _Optional[int] = ..., top: _Optional[int] = ..., side: _Optional[int] = ..., jpeg: _Optional[bytes] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("info", "jpeg", "close_ups")
    INFO_FIELD_NUMBER: _ClassVar[int]
    JPEG_FIELD_NUMBER: _ClassVar[int]
    CLOSE_UPS_FIELD_NUMBER: _ClassVar[int]
    info: FrameInfo
    jpeg: bytes
    close_ups: _containers.RepeatedCompositeFieldContainer[CloseUp]
    def __init__(self, info: _Optional[_Union[FrameInfo, _Mapping]] = ..., jpeg: _Optional[bytes] = ..., close_ups: _Optional[_Iterable[_Union[CloseUp, _Mapping]]] = ...) -> None: ...
