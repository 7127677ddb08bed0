"""Cameras, what they see now, and detection on one picture."""

import asyncio
import contextlib
import io
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from pitwatch.bus.wire import detections_to_wire
from pitwatch.errors import BadInput
from pitwatch.gateway.board import Board, LiveView
from pitwatch.gateway.callers import Caller, Role
from pitwatch.gateway.dispatch import Dispatch
from pitwatch.gateway.operations.operation import File, operation
from pitwatch.gateway.refusals import Invalid, NotFound, unavailable
from pitwatch.gateway.streams import Stream
from pitwatch.marking import mark
from pitwatch.pictures import DEFAULT_ANALYSIS_WIDTH, FORMATS, Photo, encode_jpeg, read_photo
from pitwatch.rulebook import HEALTH_RULES
from pitwatch.site.model import Camera
from pitwatch.v1 import gateway_cameras_pb2 as api
from pitwatch.v1.control_pb2 import AcceptView
from pitwatch.v1.detections_pb2 import DetectedFrame

STALE_AFTER_S = 3.0
LOOK_EVERY_S = 0.05
MAX_UPLOAD_PIXELS = 50_000_000


@operation(Role.VIEWER, "GET", "/cameras")
def list_cameras(
    dispatch: Dispatch, caller: Caller, _: api.ListCamerasRequest
) -> api.ListCamerasResponse:
    """Each camera, and its health."""
    health, faults = {rule.kind for rule in HEALTH_RULES}, defaultdict(list)
    for alarm in dispatch.board.journal.still_open():
        if alarm.rule in health and not (alarm.HasField("ended_at") or alarm.flood_camera_ids):
            faults[alarm.camera_id].append(alarm.rule)
    cameras = dispatch.cameras(caller)
    return api.ListCamerasResponse(
        cameras=[_status(dispatch.board, camera, faults[camera.id]) for camera in cameras]
    )


def _status(board: Board, camera: Camera, faults: list[str]) -> api.CameraStatus:
    view, problem = board.views.get(camera.id), board.problems.get(camera.id)
    age_s = board.clock() - view.seen_at if view else None
    state = api.CAMERA_STATE_CONNECTING
    if problem and problem.finished:
        state = api.CAMERA_STATE_FINISHED
    elif age_s is not None:
        live = age_s < STALE_AFTER_S and not problem
        state = api.CAMERA_STATE_LIVE if live else api.CAMERA_STATE_STALE
    narrowed = {kind for kind, zone, label in camera.rule_by_key if zone or label}
    return api.CameraStatus(
        id=camera.id,
        name=camera.title,
        area=camera.area,
        location=camera.location,
        simulated=camera.simulated,
        state=state,
        problem=problem.cause if problem else None,
        picture_age_s=age_s,
        stream_s=view.frame.info.stream_s if view else None,
        zones=camera.zones,
        rules=dict.fromkeys(rule.kind for rule in camera.active_rules),
        faults=faults,
        rule_keys=[
            api.RuleKey(rule=kind, zone=zone, label=label)
            for kind, zone, label in camera.rule_by_key
            if kind in narrowed
        ],
    )


@operation(Role.VIEWER, "GET", "/cameras/{camera_id:path}/picture")
def get_picture(dispatch: Dispatch, caller: Caller, request: api.GetPictureRequest) -> File:
    """A camera's latest picture."""
    camera = dispatch.camera(caller, request.camera_id)
    view = dispatch.board.views.get(camera.id)
    if view is None:
        raise NotFound("This camera has given no picture yet")
    frame = view.frame
    if request.plain:
        return File(frame.picture.jpeg, "image/jpeg")
    marked = mark(frame.picture.pixels, frame.source_size, view.detections, camera.zones)
    return File(encode_jpeg(marked), "image/jpeg")


@operation(Role.VIEWER, "GET", "/detections/watch")
def watch_detections(
    dispatch: Dispatch, caller: Caller, request: api.WatchDetectionsRequest
) -> Stream:
    """Each camera's latest boxes. A client that reads slowly gets fewer frames, never old ones."""
    named = {dispatch.camera(caller, camera_id).id for camera_id in request.camera_ids}

    async def frames() -> Stream:
        sent: dict[str, float] = {}
        while True:
            for camera in dispatch.cameras(caller):
                view = dispatch.board.views.get(camera.id)
                if (
                    (not named or camera.id in named)
                    and view
                    and view.seen_at != sent.get(camera.id)
                ):
                    sent[camera.id] = view.seen_at
                    frame = _frame(view)
                    if request.with_pictures:
                        frame.jpeg = await asyncio.to_thread(getattr, view.frame.picture, "jpeg")
                    yield api.WatchDetectionsResponse(frame=frame)
            yield None
            await asyncio.sleep(LOOK_EVERY_S)

    return frames()


def _frame(view: LiveView) -> DetectedFrame:
    return DetectedFrame(
        info=view.frame.info,
        plan=view.frame.plan,
        detections=detections_to_wire(one for one in view.detections if not one.weak),
        model_version=view.frame.model_version,
    )


@operation(Role.OPERATOR, "POST", "/cameras/{camera_id:path}/accept-view")
def accept_view(
    dispatch: Dispatch, caller: Caller, request: api.AcceptViewRequest
) -> api.AcceptViewResponse:
    """Take a camera's present view as the right one, which ends camera_moved."""
    camera = dispatch.camera(caller, request.camera_id)
    dispatch.publish(AcceptView(camera_id=camera.id))
    dispatch.audit(caller, "accept_view", camera_id=camera.id)
    return api.AcceptViewResponse()


@operation(Role.OPERATOR, "POST", "/detect")
def detect(dispatch: Dispatch, caller: Caller, request: api.DetectRequest) -> api.DetectResponse:
    """The boxes that every detector finds in one picture."""
    with dispatch.heavy_calls.take(caller):
        photo = _read_upload(request.picture)
        with unavailable("The model server"):
            [found] = dispatch.detector.detect([photo])
    ranked = sorted((one for one in found if not one.weak), key=lambda one: -one.score)
    width, height = photo.source_size
    return api.DetectResponse(detections=detections_to_wire(ranked), width=width, height=height)


def _read_upload(data: bytes) -> Photo:
    # Whatever is wrong with a file that cannot be measured, read_photo names it.
    with (
        contextlib.suppress(OSError, ValueError, SyntaxError, EOFError, RuntimeError),
        Image.open(io.BytesIO(data), formats=FORMATS) as image,
    ):
        if image.width * image.height > MAX_UPLOAD_PIXELS:
            raise Invalid(f"picture: has more than the limit of {MAX_UPLOAD_PIXELS:,} pixels")
    with TemporaryDirectory(prefix="pitwatch-") as folder:
        path = Path(folder) / "picture"
        path.write_bytes(data)
        try:
            return read_photo(path, DEFAULT_ANALYSIS_WIDTH)
        except BadInput as error:
            raise Invalid(str(error).replace(str(path), path.name)) from None
