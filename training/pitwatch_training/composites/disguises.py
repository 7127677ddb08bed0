"""Change a picture so that it cannot be learned by heart.

There are some 700 pictures of real fires, boxed as each author saw fit. A network that sees each a
few hundred times learns those boxes, and finds fewer new fires than it did an hour before.
"""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pitwatch.detections import Label
from pitwatch_training.composites.pasting import Collage, Stock, transform

RIPPLE = 0.016  # of the picture's side
BOX_JITTER = 0.07  # of a box's side
KEPT_AROUND = 0.35  # of a fire's side


def rippled(pixels: NDArray[Any], rng: Generator) -> NDArray[Any]:
    """As if seen through hot air. Things move by a few pixels, and their boxes do not."""
    height, width = pixels.shape[:2]
    knots = int(rng.integers(5, 12))
    shifts = rng.normal(0, RIPPLE * min(height, width) * 5 / knots, (knots, knots, 2))
    moved = cv2.resize(shifts.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    x = moved[..., 0] + np.arange(width, dtype=np.float32)
    y = moved[..., 1] + np.arange(height, dtype=np.float32)[:, None]
    return np.asarray(cv2.remap(pixels, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


class Disguise:
    """It is also put on pictures with no fire, so that being changed gives nothing away."""

    def __init__(self, stock: Stock) -> None:
        self._labels = stock.labels
        self._fire = stock.labels.index(Label.FIRE)
        self._others = [
            one
            for one in stock.examples
            if one.complete[self._fire] and self._fire not in one.labels
        ]

    def __call__(self, collage: Collage, rng: Generator) -> None:
        if self._others and len(collage.boxes(Label.FIRE)) and rng.random() < 0.35:
            self._move_house(collage, rng)
        collage.pixels = _recoloured(rippled(collage.pixels, rng), rng)
        stretch = np.diag(np.exp(rng.uniform(-0.3, 0.15, 2)))
        transform(collage, stretch + rng.normal(0, 0.13, (2, 2)) * (1 - np.eye(2)))
        example = collage.example
        sides = np.tile(example.boxes[:, 2:] - example.boxes[:, :2], 2)
        jitter = (example.labels == self._fire)[:, None] * rng.normal(0, BOX_JITTER, sides.shape)
        boxes = (example.boxes + sides * jitter).clip(0, 1).astype(np.float32)
        collage.example = replace(example, boxes=boxes)

    def _move_house(self, collage: Collage, rng: Generator) -> None:
        """The fires stay, and another scene fades in around them. Only fire is still known."""
        size = collage.pixels.shape[1::-1]
        other = Collage.of(self._others[rng.integers(len(self._others))], self._labels)
        example, kept = collage.example, np.zeros((64, 64), np.float32)
        own = example.labels == self._fire
        for box in example.boxes[own] * 64:
            reach = (box[2:] - box[:2]) * KEPT_AROUND + 2
            first, last = np.array([box[:2] - reach, box[2:] + reach], int).tolist()
            cv2.rectangle(kept, first, last, [1], -1)
        kept = np.asarray(cv2.resize(cv2.GaussianBlur(kept, (0, 0), 2), size), np.float32)
        around = cv2.convertScaleAbs(cv2.resize(other.pixels, size), alpha=rng.uniform(0.3, 1))
        collage.pixels = np.asarray(
            cv2.blendLinear(collage.pixels, around, kept, 1 - kept), np.uint8
        )
        collage.example = replace(
            example,
            boxes=example.boxes[own],
            labels=example.labels[own],
            sure=example.sure[own],
            complete=np.array([label == Label.FIRE for label in self._labels]),
        )


def _recoloured(pixels: NDArray[Any], rng: Generator) -> NDArray[np.uint8]:
    """Cameras differ in how they render a flame: from red to yellow, or burnt out to pink."""
    mix = np.eye(3) + rng.normal(0, 0.04, (3, 3))
    if rng.random() < 0.3:
        mix[:2, 2] += rng.uniform(0, 0.4) * rng.uniform(0.6, 1, 2)  # red spills into the others
    mixed = cv2.transform(pixels, mix)
    light = (np.exp(rng.normal(0, 0.2, (4, 4, 1))).clip(0, 1.9) * 128).astype(np.uint8).repeat(3, 2)
    return np.asarray(
        cv2.multiply(mixed, cv2.resize(light, mixed.shape[1::-1]), scale=1 / 128), np.uint8
    )
