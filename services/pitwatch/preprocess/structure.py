"""What a picture shows, tile by tile, in terms that a change of light leaves alone."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from pitwatch.pictures import Picture, Size, resize

SIZE = Size(160, 96)  # whatever the picture's shape, as zones are fractions too
ROWS, COLUMNS = 6, 8
TILES = ROWS * COLUMNS
TEXTURED_LEVELS = 1.2  # well above what sensor noise leaves at this size
SAME_TILE = 0.55  # correlation

Plane = NDArray[np.float32]


def _by_tile(plane: Plane) -> Plane:
    """Means. OpenCV's are fast only when it halves."""
    while plane.shape[1] % (2 * COLUMNS) == 0:
        plane = np.asarray(cv2.resize(plane, None, fx=0.5, fy=0.5), np.float32)
    return np.asarray(cv2.resize(plane, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA), np.float32)


def _blur(plane: Plane, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)


def over_tiles(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return flags.repeat(SIZE.height // ROWS, 0).repeat(SIZE.width // COLUMNS, 1)


@dataclass(frozen=True)
class Structure:
    edges: Plane  # their strength without their sign, which infrared can flip
    texture: Plane  # by tile, in grey levels
    sharpness: Plane  # by tile: fine detail against coarse
    brightness: Plane  # by tile

    @classmethod
    def of(cls, grey: Picture) -> Self:
        double = resize(grey, Size(2 * SIZE.width, 2 * SIZE.height)).astype(np.float32)
        fine = np.sqrt(_by_tile(np.square(double - _blur(double, 1.0))))
        smooth = _blur(np.asarray(cv2.resize(double, SIZE), np.float32), 0.8)
        texture = np.sqrt(_by_tile(np.square(smooth - _blur(smooth, 3.0))))
        slopes = (cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1))
        edges = np.sqrt(np.asarray(cv2.magnitude(*slopes), np.float32))
        sharpness = np.asarray(fine / (texture + 0.1), np.float32)
        return cls(edges - _blur(edges, 3.0), texture, sharpness, _by_tile(smooth))

    @property
    def textured(self) -> NDArray[np.bool_]:
        return self.texture > TEXTURED_LEVELS

    @property
    def contrast(self) -> Plane:
        """Dimming the lights leaves this as it was. Dust and glare do not."""
        return self.texture / (self.brightness + 4)

    def shift_from(self, edges: Plane) -> tuple[int, int]:
        (x, y), _ = cv2.phaseCorrelate(edges, self.edges)
        return round(x), round(y)

    def matches(self, edges: Plane, shift: tuple[int, int] = (0, 0)) -> NDArray[np.bool_]:
        own = np.roll(self.edges, (-shift[1], -shift[0]), (0, 1)) if any(shift) else self.edges
        power = np.sqrt(_by_tile(own * own) * _by_tile(edges * edges))
        return np.asarray(_by_tile(own * edges) > SAME_TILE * power + 1e-6)
