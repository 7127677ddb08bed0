"""Canvases with their features. Each is learned from several times, as making one costs most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pitwatch.pictures import DEFAULT_ANALYSIS_WIDTH, read_photo
from pitwatch_training.datasets import Example
from pitwatch_training.heads.trunk import ServedTrunk, compact
from pitwatch_training.mosaic import MAP_STRIDE, MIN_VISIBLE, Canvas, Mosaics, Rounds

CANVAS_PX = 512
MOST_KEPT = 800  # about half a gigabyte
AS_SERVED_SHARE = 0.3
NO_PIXELS = np.zeros((0, 0, 3), np.uint8)


class Lesson(NamedTuple):
    canvas: Canvas
    features: dict[str, Tensor]


class Lessons:
    """A small set is drawn more often than its size says, or a few false alarms would drown."""

    def __init__(
        self,
        sets: Sequence[Sequence[Example]],
        labels: Sequence[str],
        trunk: ServedTrunk,
        reads: Sequence[str],
        seed: int,
    ) -> None:
        shares = [len(examples) ** 0.5 for examples in sets]
        self._sets = sets
        self._mosaics = Mosaics([Rounds(one, labels) for one in sets], shares, CANVAS_PX, seed)
        self._rng = self._mosaics.rng
        self._trunk = trunk
        self._reads = reads
        self.kept: list[Lesson] = []

    def add(self) -> None:
        if self._rng.random() < AS_SERVED_SHARE:
            examples = self._sets[self._rng.choice(len(self._sets), p=self._mosaics.shares)]
            canvas = as_served(examples[int(self._rng.integers(len(examples)))], self._rng)
        else:
            canvas = self._mosaics.draw()
        given = self._trunk(canvas.pixels)
        features = {name: compact(given[name]) for name in self._reads}
        lesson = Lesson(Canvas(NO_PIXELS, canvas.boxes, canvas.labels, canvas.known), features)
        self.kept = [*self.kept[1 - MOST_KEPT :], lesson]

    def batch(self, size: int) -> tuple[list[Canvas], dict[str, Tensor]]:
        chosen = [self.kept[index] for index in self._rng.integers(len(self.kept), size=size)]
        features = {name: torch.cat([one.features[name] for one in chosen]) for name in self._reads}
        return [one.canvas for one in chosen], features


def as_served(example: Example, rng: np.random.Generator) -> Canvas:
    """A window on the picture at the size and in the light in which it is served."""
    picture = read_photo(example.path, DEFAULT_ANALYSIS_WIDTH).pixels
    size = np.array(picture.shape[1::-1])
    left, top = corner = rng.integers(np.maximum(size - CANVAS_PX, 0) + 1)
    view = picture[top : top + CANVAS_PX, left : left + CANVAS_PX]
    pixels = np.zeros((CANVAS_PX, CANVAS_PX, 3), np.uint8)
    pixels[: view.shape[0], : view.shape[1]] = view
    whole = example.boxes * np.tile(size, 2) - np.tile(corner, 2)
    seen = whole.clip(0, CANVAS_PX).astype(np.float32)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(1) for boxes in (seen, whole)]
    taught = example.sure & (areas[0] > MIN_VISIBLE * areas[1])
    known = np.tile(example.complete, (CANVAS_PX // MAP_STRIDE,) * 2 + (1,))
    for box, label in zip(seen[~taught] / MAP_STRIDE, example.labels[~taught], strict=True):
        (x0, y0), (x1, y1) = box[:2].astype(int), np.ceil(box[2:]).astype(int)
        known[y0:y1, x0:x1, label] = False
    return Canvas(pixels, seen[taught], example.labels[taught], known)
