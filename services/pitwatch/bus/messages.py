"""The messages. Those with a picture wrap their protobuf, so that pixels pass by reference."""

from collections.abc import Sequence
from dataclasses import dataclass

from pitwatch.detections import Detections
from pitwatch.pictures import Picture, Size, decode_jpeg, encode_jpeg
from pitwatch.v1.alarms_pb2 import AlarmUpdate, Override
from pitwatch.v1.control_pb2 import (
    AcceptView,
    AuditEntry,
    CameraProblem,
    CamerasHeld,
    ClipRequest,
    ClipResult,
    Command,
    CommandResult,
    LineCrossing,
    PlantSignal,
    SystemCondition,
    WantedRate,
)
from pitwatch.v1.frames_pb2 import CloseUp, FrameInfo
from pitwatch.v1.meters_pb2 import StageReport
from pitwatch.v1.plans_pb2 import Plan


class SharedPicture:
    """Pixels or JPEG, whichever a stage asks for; the other is made at most once. Read only."""

    def __init__(self, given: Picture | bytes) -> None:
        self._jpeg = given if isinstance(given, bytes) else None
        self._pixels = None if isinstance(given, bytes) else given

    @property
    def pixels(self) -> Picture:
        if self._pixels is None:
            self._pixels = decode_jpeg(self.jpeg)
        return self._pixels

    @property
    def jpeg(self) -> bytes:
        if self._jpeg is None:
            self._jpeg = encode_jpeg(self.pixels)
        return self._jpeg


@dataclass(frozen=True)
class _WithPicture:
    info: FrameInfo
    picture: SharedPicture

    @property
    def source_size(self) -> Size:
        return Size(self.info.source_width, self.info.source_height)


@dataclass(frozen=True)
class Frame(_WithPicture):
    close_ups: Sequence[CloseUp] = ()


@dataclass(frozen=True)
class Prepared(_WithPicture):
    plan: Plan
    close_ups: Sequence[CloseUp] = ()


@dataclass(frozen=True)
class Detected(_WithPicture):
    plan: Plan
    detections: Detections
    model_version: str = ""

    @property
    def analysed(self) -> bool:
        return bool(self.plan.detectors)


# Any of these may be dropped under overload. No other message may.
FrameMessage = Frame | Prepared | Detected
ControlMessage = (
    WantedRate
    | CameraProblem
    | ClipRequest
    | ClipResult
    | AcceptView
    | SystemCondition
    | Command
    | CommandResult
    | PlantSignal
    | AuditEntry
    | LineCrossing
    | Override
    | StageReport
    | CamerasHeld
)
Message = FrameMessage | AlarmUpdate | ControlMessage
