"""Each message as a Kafka record: its topic, its key and its protobuf."""

import math
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple, cast

from google.protobuf.message import DecodeError

from pitwatch.bus.messages import Detected, Frame, FrameMessage, Message, Prepared, SharedPicture
from pitwatch.detections import Detection, Detections
from pitwatch.v1 import detections_pb2, frames_pb2, plans_pb2
from pitwatch.v1.alarms_pb2 import AlarmUpdate
from pitwatch.v1.control_pb2 import CameraProblem, CamerasHeld, Control, PlantSignal, WantedRate
from pitwatch.v1.meters_pb2 import StageReport


class Topic(StrEnum):
    FRAMES = "pitwatch.frames"
    PREPARED = "pitwatch.prepared"
    DETECTIONS = "pitwatch.detections"
    ALARMS = "pitwatch.alarms"
    CONTROL = "pitwatch.control"
    STATUS = "pitwatch.status"  # what is said again and again, so that a lost one is no loss
    STATE = "pitwatch.state"
    VIEWS = "pitwatch.views"
    DEAD_LETTERS = "pitwatch.dead-letters"


FRAME_TOPICS = frozenset({Topic.FRAMES, Topic.PREPARED, Topic.DETECTIONS})


class Unreadable(Exception):
    pass


class Record(NamedTuple):
    topic: Topic
    key: str
    value: bytes


_CONTROL_FIELDS = {field.message_type: field.name for field in Control.DESCRIPTOR.fields}
_TOPICS: dict[type[Message], Topic] = {
    Frame: Topic.FRAMES,
    Prepared: Topic.PREPARED,
    Detected: Topic.DETECTIONS,
    AlarmUpdate: Topic.ALARMS,
    WantedRate: Topic.STATUS,
    CameraProblem: Topic.STATUS,
    PlantSignal: Topic.STATUS,
    StageReport: Topic.STATUS,
    CamerasHeld: Topic.STATUS,
}


def topic_of(kind: type[Message]) -> Topic:
    return _TOPICS.get(kind, Topic.CONTROL)


def detections_to_wire(found: Iterable[Detection]) -> list[detections_pb2.Detection]:
    return [
        detections_pb2.Detection(
            label=label, score=score, box=detections_pb2.Box(x0=x0, y0=y0, x1=x1, y1=y1), weak=weak
        )
        for label, score, (x0, y0, x1, y1), weak in found
    ]


def detections_from_wire(found: Iterable[detections_pb2.Detection]) -> list[Detection]:
    return [
        Detection(one.label, one.score, (one.box.x0, one.box.y0, one.box.x1, one.box.y1), one.weak)
        for one in found
    ]


def encode(message: Message) -> Record:
    topic = topic_of(type(message))
    match message:
        case Frame(info, picture, close_ups):
            key = info.camera_id
            frame = frames_pb2.Frame(info=info, jpeg=picture.jpeg, close_ups=close_ups)
            value = frame.SerializeToString()
        case Prepared(info, picture, plan, close_ups):
            key = info.camera_id
            prepared = plans_pb2.PreparedFrame(
                info=info, plan=plan, jpeg=picture.jpeg, close_ups=close_ups
            )
            value = prepared.SerializeToString()
        case Detected(info, picture, plan, found):
            key = info.camera_id
            value = detections_pb2.DetectedFrame(
                info=info,
                plan=plan,
                detections=detections_to_wire(found),
                jpeg=picture.jpeg,
                model_version=message.model_version,
            ).SerializeToString()
        case AlarmUpdate():
            key, value = message.alarm.camera_id, message.SerializeToString()
        case _:
            control = Control()
            getattr(control, _CONTROL_FIELDS[message.DESCRIPTOR]).CopyFrom(message)
            key, value = getattr(message, "camera_id", ""), control.SerializeToString()
    return Record(topic, key, value)


def decode(topic: Topic, value: bytes) -> Message:
    try:
        message = _parse(topic, value)
    except DecodeError:
        raise Unreadable("It is not this topic's protobuf") from None
    # Many strings of bytes, the empty one among them, parse as a message with nothing in it.
    if isinstance(message, FrameMessage):
        info = message.info
        if not (info.camera_id and all(message.source_size) and math.isfinite(info.stream_s)):
            raise Unreadable("It has no camera, size or time")
    elif isinstance(message, AlarmUpdate) and not message.alarm.id:
        raise Unreadable("It has no alarm id")
    return message


def _parse(topic: Topic, value: bytes) -> Message:
    match topic:
        case Topic.FRAMES:
            frame = frames_pb2.Frame.FromString(value)
            return Frame(frame.info, SharedPicture(frame.jpeg), frame.close_ups)
        case Topic.PREPARED:
            prepared = plans_pb2.PreparedFrame.FromString(value)
            picture = SharedPicture(prepared.jpeg)
            return Prepared(prepared.info, picture, prepared.plan, prepared.close_ups)
        case Topic.DETECTIONS:
            detected = detections_pb2.DetectedFrame.FromString(value)
            found = Detections.of(detections_from_wire(detected.detections))
            return Detected(
                detected.info,
                SharedPicture(detected.jpeg),
                detected.plan,
                found,
                detected.model_version,
            )
        case Topic.ALARMS:
            return AlarmUpdate.FromString(value)
        case _:
            for _, message in Control.FromString(value).ListFields():
                return cast(Message, message)
            raise Unreadable("It is no control message that this version knows")
