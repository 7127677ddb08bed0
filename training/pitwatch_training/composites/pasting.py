"""A picture that can take more objects, and the real pictures to cut them from."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pitwatch.errors import BadInput
from pitwatch.pictures import Picture, read_photo
from pitwatch_training.datasets import Example

Floats = NDArray[np.float32]

MAX_TILT_DEGREES = 15

_KEPT: dict[Path, Picture] = {}


def keep_decoded(paths: Collection[Path], most_bytes: float) -> None:
    """Decoding is half of what a canvas costs. Processes forked after this share the pictures."""
    _KEPT.clear()
    with ThreadPoolExecutor() as pool:
        for path, photo in zip(paths, pool.map(read_photo, paths), strict=True):
            if (most_bytes := most_bytes - photo.pixels.nbytes) < 0:
                pool.shutdown(cancel_futures=True)
                return
            _KEPT[path] = photo.pixels


@dataclass
class Collage:
    """Its pixels are its own, to paint on."""

    pixels: Picture
    example: Example
    labels: Sequence[str]

    @classmethod
    def of(cls, example: Example, labels: Sequence[str]) -> "Collage":
        kept = _KEPT.get(example.path)
        return cls(
            read_photo(example.path).pixels if kept is None else kept.copy(), example, labels
        )

    @property
    def extent(self) -> Floats:
        """Multiplies a box in fractions into one in pixels."""
        return np.array(self.pixels.shape[1::-1] * 2, np.float32)

    def boxes(self, label: str) -> Floats:
        """The sure ones, in pixels."""
        example = self.example
        chosen = example.sure & (example.labels == self.labels.index(label))
        return np.asarray(example.boxes[chosen] * self.extent, np.float32)

    def add(self, label: str, box_px: Sequence[float] | Floats, sure: bool = True) -> None:
        example, box = self.example, (np.asarray(box_px, np.float32) / self.extent).clip(0, 1)
        self.example = replace(
            example,
            boxes=np.vstack([example.boxes, box]),
            labels=np.append(example.labels, self.labels.index(label)),
            sure=np.append(example.sure, sure),
        )

    def doubt_boxes_under(self, veil_px: Sequence[float], but: str) -> None:
        example, veil = self.example, np.asarray(veil_px) / self.extent
        middles = (example.boxes[:, :2] + example.boxes[:, 2:]) / 2
        veiled = ((middles > veil[:2]) & (middles < veil[2:])).all(1)
        kept = ~veiled | (example.labels == self.labels.index(but))
        self.example = replace(example, sure=example.sure & kept)

    def overlap(self, layer: Floats, left: int, top: int) -> tuple[Picture, Floats]:
        """The pixels that a layer covers, and the part of it that covers them."""
        under = self.pixels[
            max(top, 0) : max(top + layer.shape[0], 0), max(left, 0) : max(left + layer.shape[1], 0)
        ]
        return under, layer[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]]

    def paste(self, layer: Floats, left: int, top: int) -> None:
        """Its channels are BGR already multiplied by the opacity, then the opacity from 0 to 1."""
        under, over = self.overlap(layer, left, top)
        under[:] = (under * (1 - over[..., 3:]) + over[..., :3]).clip(0, 255)


Compositor = Callable[[Collage, Generator], None]


@dataclass(frozen=True)
class Stock:
    """Every training picture of a recipe."""

    examples: Sequence[Example]
    labels: Sequence[str]

    def showing(self, label: str) -> list[Example]:
        index = self.labels.index(label) if label in self.labels else -1
        if found := [one for one in self.examples if index in one.labels[one.sure]]:
            return found
        raise BadInput(f"The recipe's composites need pictures with a box labelled '{label}'")


def turned(layer: Floats, degrees: float, scale: float = 1.0) -> Floats:
    """Large enough to lose no corner."""
    height, width = layer.shape[:2]
    if scale < 1:
        size = max(2, round(width * scale)), max(2, round(height * scale))
        return turned(np.asarray(cv2.resize(layer, size, interpolation=cv2.INTER_AREA)), degrees)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    sides = np.abs(matrix[:, :2]) @ (width, height) + 2
    matrix[:, 2] += (sides - (width, height)) / 2
    return np.asarray(cv2.warpAffine(layer, matrix, sides.astype(int).tolist()), np.float32)


def opaque_box(layer: Floats, left: int, top: int) -> tuple[int, int, int, int]:
    x, y, width, height = cv2.boundingRect((layer[..., 3] > 0.4).astype(np.uint8))
    return left + x, top + y, left + x + width, top + y + height


def any_way_up(collage: Collage, rng: Generator) -> None:
    """For a camera that looks straight down."""
    for _ in range(rng.integers(4)):
        collage.pixels = np.asarray(cv2.rotate(collage.pixels, cv2.ROTATE_90_CLOCKWISE), np.uint8)
        x0, y0, x1, y1 = collage.example.boxes.T
        collage.example = replace(collage.example, boxes=np.stack([1 - y1, x0, 1 - y0, x1], 1))


def tilted(collage: Collage, rng: Generator) -> None:
    degrees = rng.uniform(-1, 1) * MAX_TILT_DEGREES
    transform(collage, cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2])


def transform(collage: Collage, linear: NDArray[Any]) -> None:
    """About the middle. A box becomes that of the ellipse in it: its corners' would be loose."""
    size = collage.extent[:2]
    shift = size / 2 - linear @ size / 2
    pixels = cv2.warpAffine(collage.pixels, np.c_[linear, shift], size.astype(int).tolist())
    boxes = collage.example.boxes * collage.extent
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2 @ linear.T + shift
    halves = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ linear.T**2)
    boxes = (np.hstack([middles - halves, middles + halves]) / collage.extent).clip(0, 1)
    in_view = ((middles > 0) & (middles < size)).all(1)
    collage.pixels = np.asarray(pixels, np.uint8)
    collage.example = replace(
        collage.example, boxes=boxes.astype(np.float32), sure=collage.example.sure & in_view
    )
