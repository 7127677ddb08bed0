"""Between looks at a whole picture, look only where it has changed or something was just seen.

No result is carried over from one frame to the next: what was found is looked for again.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pitwatch.bus.messages import Prepared
from pitwatch.detections import Box, Detections
from pitwatch.models.detector import size_of
from pitwatch.models.repository import PAD_TO_PX
from pitwatch.pictures import Size
from pitwatch.rulebook.boxes import around

WHOLE_EVERY_S = 0.9
SETTLE_S = 8.0  # each shape takes most of a second to compile, which a short clip should be spared
REMEMBERED_S = 2.0  # as long as the tracker looks for what it has lost
MARGIN_PX = 16
# Of the width and the height. Smallest first, and few, as each that is compiled takes 30 MB.
SHAPES = (0.5, 1.0), (0.8, 0.7), (1.0, 0.7)


class Window(NamedTuple):
    """In analysed pixels."""

    left: int
    top: int
    width: int
    height: int


class Windows:
    """Of one stream."""

    def __init__(self, frame: Prepared) -> None:
        self.stream_id = frame.info.stream_id
        self._settled_s = frame.info.stream_s + SETTLE_S
        self._whole_s = -math.inf
        self._seen: deque[tuple[float, Box]] = deque()

    def choose(self, frame: Prepared, is_ready: Callable[[Size], bool]) -> Window | None:
        """None for the whole picture."""
        now_s, changed = frame.info.stream_s, frame.plan.changed
        window = None
        if len(changed) == 4 and self._settled_s <= now_s < self._whole_s + WHOLE_EVERY_S:
            size, boxes = size_of(frame.picture.pixels), list[Sequence[float]]()
            if self._seen:
                scale = size.width / frame.info.source_width
                boxes.append([edge * scale for edge in around(box for _, box in self._seen)])
            boxes += [changed] if changed[2] else []
            window = _holding(around(boxes), size) if boxes else None
        if window and is_ready(Size(window.width, window.height)):
            return window
        self._whole_s = now_s
        return None

    def foreseen(self, frame: Prepared) -> list[Size]:
        """The shapes that the stream may come to use."""
        settled = frame.info.stream_s >= self._settled_s
        return _shapes(size_of(frame.picture.pixels)) if settled else []

    def note(self, frame: Prepared, found: Detections) -> None:
        while self._seen and frame.info.stream_s - self._seen[0][0] > REMEMBERED_S:
            self._seen.popleft()
        if len(found):
            self._seen.append((frame.info.stream_s, around(found.boxes.tolist())))


def _shapes(picture: Size) -> list[Size]:
    def part(side_px: int, share: float) -> int:
        return min(math.ceil(side_px * share / PAD_TO_PX) * PAD_TO_PX, side_px)

    shapes = (Size(*map(part, picture, shares)) for shares in SHAPES)
    return [shape for shape in shapes if shape != picture]


def _holding(box: Box, picture: Size) -> Window | None:
    for shape in _shapes(picture):
        left = _start(box[0], box[2], shape.width, picture.width)
        top = _start(box[1], box[3], shape.height, picture.height)
        if left is not None and top is not None:
            return Window(left, top, *shape)
    return None


def _start(low: float, high: float, length: int, side_px: int) -> int | None:
    """Of a span that is centred on what it must hold. None if it is too short."""
    low, high = max(low - MARGIN_PX, 0), min(high + MARGIN_PX, side_px)
    start = min(max(round((low + high - length) / 2), 0), side_px - length)
    return start if high - low <= length else None
