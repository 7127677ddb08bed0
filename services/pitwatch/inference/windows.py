"""Between looks at a whole picture, look only where it has changed or something was just seen.

No result is carried over from one frame to the next: what was found is looked for again.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pitwatch.bus.messages import Prepared
from pitwatch.detections import Box, Detections
from pitwatch.models.repository import PAD_TO_PX

WHOLE_EVERY_S = 0.9
SETTLE_S = 8.0  # each shape takes most of a second to compile, which a short clip should be spared
REMEMBERED_S = 2.0  # as long as the tracker looks for what it has lost
MARGIN_PX = 16
# Of the width and the height. There are two, as each shape that is compiled takes 35 MB.
SHAPES = (0.5, 1.0), (0.8, 0.7)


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

    def choose(self, frame: Prepared, is_ready: Callable[[Window], bool]) -> Window | None:
        """None for the whole picture."""
        now_s, changed = frame.info.stream_s, frame.plan.changed
        window = None
        if len(changed) == 4 and self._settled_s <= now_s < self._whole_s + WHOLE_EVERY_S:
            height, width = frame.picture.pixels.shape[:2]
            scale = np.array((width, height) * 2) / (frame.source_size * 2)
            boxes = [box * scale for _, box in self._seen]
            boxes += [np.array(changed)] if changed[2] else []
            window = _around(np.array(boxes), width, height) if boxes else None
        if window and is_ready(window):
            return window
        self._whole_s = now_s
        return None

    def note(self, frame: Prepared, found: Detections) -> None:
        while self._seen and frame.info.stream_s - self._seen[0][0] > REMEMBERED_S:
            self._seen.popleft()
        if len(found):
            (x0, y0), (x1, y1) = found.boxes[:, :2].min(0), found.boxes[:, 2:].max(0)
            self._seen.append((frame.info.stream_s, (x0, y0, x1, y1)))


def _around(boxes: np.ndarray, width: int, height: int) -> Window | None:
    size = np.array((width, height))
    low = np.maximum(boxes[:, :2].min(0) - MARGIN_PX, 0)
    high = np.minimum(boxes[:, 2:].max(0) + MARGIN_PX, size)
    for shape in SHAPES:
        sides = np.minimum(np.ceil(size * shape / PAD_TO_PX).astype(int) * PAD_TO_PX, size)
        if (high - low <= sides).all() and (sides < size).any():
            corner = ((low + high - sides) / 2).round().clip(0, size - sides).astype(int)
            return Window(*corner.tolist(), *sides.tolist())
    return None
