"""A copy of a clip that any browser plays. The evidence itself stays as the camera sent it."""

import io
import threading
from fractions import Fraction
from functools import lru_cache
from typing import Any

import av
from fastapi import APIRouter, Response

from pitwatch.gateway.dispatch import Dispatch, Places
from pitwatch.gateway.refusals import NotFound, Unavailable
from pitwatch.gateway.sessions import Anyone
from pitwatch.v1.alarms_pb2 import Evidence

LONGEST_SIDE = 1280
FRAMES_A_SECOND = 15
KEPT_CLIPS = 8
TIME_BASE = Fraction(1, 90_000)
# The cap on its rate bounds the memory that a kept clip takes: about 6 MB.
ENCODING = {"preset": "ultrafast", "crf": "24", "g": "30", "maxrate": "3M", "bufsize": "3M"}


def playable(clip: bytes) -> bytes:
    """H.264 with 8-bit 4:2:0 colour."""
    file = io.BytesIO()
    with av.open(io.BytesIO(clip), "r", "mp4") as source, av.open(file, "w", "mp4") as copy:
        video = source.streams.video[0]
        video.thread_count = 1  # the cameras come first
        stream: Any = copy.add_stream("libx264", FRAMES_A_SECOND, ENCODING)
        width, height = video.width * (video.sample_aspect_ratio or 1), video.height
        scale = min(1, LONGEST_SIDE / max(width, height))
        stream.width, stream.height = (2 * max(1, round(s * scale / 2)) for s in (width, height))
        stream.pix_fmt, stream.thread_count = "yuv420p", 1
        stream.codec_context.time_base = TIME_BASE
        last_slot = -1
        for frame in source.decode(video):
            if (slot := int(frame.time * FRAMES_A_SECOND + 0.01)) > last_slot:
                last_slot, pts = slot, round(frame.time / TIME_BASE)
                shown = frame.reformat(stream.width, stream.height, "yuv420p")
                shown.pts, shown.time_base = pts, TIME_BASE
                shown.pict_type = av.video.frame.PictureType.NONE
                copy.mux(stream.encode(shown))
        copy.mux(stream.encode())
    return file.getvalue()


def routes(dispatch: Dispatch) -> APIRouter:
    router, one_at_a_time = APIRouter(), threading.Lock()
    waiting = Places("clips", total=12, each=4)  # their own, so that no report keeps a fire's out

    @lru_cache(KEPT_CLIPS)
    def converted(key: str, sha256: str) -> bytes:
        try:
            return playable(dispatch.file(Evidence(key=key, sha256=sha256)))
        except av.FFmpegError:
            raise Unavailable("The clip is damaged") from None

    @router.get("/alarms/{alarm_id}/clip")
    def clip(caller: Anyone, alarm_id: str) -> Response:
        evidence = dispatch.alarm(caller, alarm_id).clip
        if not evidence.key:
            raise NotFound("This alarm has no clip")
        with waiting.take(caller), one_at_a_time:
            return Response(converted(evidence.key, evidence.sha256), media_type="video/mp4")

    return router
