"""A decoded frame to an upright BGR picture at its analysis size."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from pitwatch.pictures import Photo, Picture, Size, analysis_size, resize

PLANAR = ("yuv420p", "yuvj420p")


class Shrinker:
    """Shrinks the YUV planes before converting: half the bytes, and then few pixels."""

    def __init__(self, analysis_width: int) -> None:
        self._analysis_width = analysis_width
        self._reformatter = VideoReformatter()
        self._whole_reformatter = VideoReformatter()  # each keeps the tables of its last size

    def shrink(self, frame: av.VideoFrame, pixel_aspect: float) -> Photo:
        shown = Size(round(frame.width * pixel_aspect), frame.height)
        size = analysis_size(shown, self._analysis_width)
        small = frame
        if frame.format.name in PLANAR and frame.width > size.width and frame.height > size.height:
            small = _shrink_planes(frame, size)
        turns = round(frame.rotation / 90)
        pixels = _to_bgr(self._reformatter, small, size, turns)
        return Photo(pixels, Size(shown.height, shown.width) if turns % 2 else shown)

    def whole(self, frame: av.VideoFrame, pixel_aspect: float) -> Picture:
        shown = Size(round(frame.width * pixel_aspect), frame.height)
        return _to_bgr(self._whole_reformatter, frame, shown, round(frame.rotation / 90))


def _to_bgr(reformatter: VideoReformatter, frame: av.VideoFrame, size: Size, turns: int) -> Picture:
    # The tags say whether the range is full or limited, and BT.601 or BT.709.
    converted = reformatter.reformat(frame, *size, "bgr24", interpolation="BILINEAR", threads=1)
    return np.ascontiguousarray(np.rot90(converted.to_ndarray(), turns), np.uint8)


def _shrink_planes(frame: av.VideoFrame, size: Size) -> av.VideoFrame:
    small = av.VideoFrame(*size, frame.format.name)
    for plane, target in zip(frame.planes, small.planes, strict=True):
        _pixels(target)[:] = resize(_pixels(plane), Size(target.width, target.height))
    small.colorspace, small.color_range = frame.colorspace, frame.color_range
    return small


def _pixels(plane: Any) -> Picture:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
