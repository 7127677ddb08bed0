"""A camera's tone curve. Light changes slowly, so the model that picks one seldom runs."""

import math
from collections.abc import Callable

import cv2

from pitwatch.change import Cells
from pitwatch.pictures import Picture

RENEW_EVERY_S = 5.0
SWITCHED_SHARE, SWITCHED_LEVELS = 0.1, 2.0  # of the mean: lights went on or off

Enhance = Callable[[Picture], bytes]


class Light:
    def __init__(self, enhance: Enhance) -> None:
        self._enhance = enhance
        self._curve = b""
        self._level = 0.0
        self._chosen_s = -math.inf

    def curve(self, picture: Picture, cells: Cells, now_s: float) -> bytes:
        level = cv2.mean(cells)[0]
        switched = abs(level - self._level) > SWITCHED_SHARE * self._level + SWITCHED_LEVELS
        # A new stream's time starts again.
        if switched or not 0 <= now_s - self._chosen_s < RENEW_EVERY_S:
            self._curve, self._level, self._chosen_s = self._enhance(picture), level, now_s
        return self._curve
