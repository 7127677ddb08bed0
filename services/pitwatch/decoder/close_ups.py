"""Parts of a frame at the camera's full resolution, for what is too small at the analysis size."""

from collections.abc import Sequence

from pitwatch.pictures import CLOSE_UP_SIZE, Picture, encode_jpeg, resize
from pitwatch.v1.frames_pb2 import CloseUp


def cut_close_ups(whole: Picture, wanted: Sequence[CloseUp]) -> list[CloseUp]:
    """A square that reaches past the picture's edge is moved in."""
    height, width = whole.shape[:2]
    cut = []
    for one in wanted:
        side = max(1, min(one.side, height, width))
        left, top = min(one.left, width - side), min(one.top, height - side)
        jpeg = encode_jpeg(resize(whole[top : top + side, left : left + side], CLOSE_UP_SIZE))
        cut.append(CloseUp(label=one.label, left=left, top=top, side=side, jpeg=jpeg))
    return cut
