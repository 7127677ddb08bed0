"""Real flames, cut from dark surroundings and lit in pictures that have no fire.

The sets show fire on houses and cars. This teaches the flame apart from what it burns.
"""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.detections import Label
from pitwatch_training.composites.disguises import rippled
from pitwatch_training.composites.pasting import Collage, Floats, Stock
from pitwatch_training.lighting import retone

MARGIN = 0.2  # of the box, around it
DARK_RIM = 70  # grey levels
STORED_PX = 160
GLOW_BGR = np.array((0.15, 0.5, 1.0), np.float32)


class Flames:
    def __init__(self, stock: Stock) -> None:
        self._labels = stock.labels
        self._fires = stock.showing(Label.FIRE)
        self._cut = lru_cache(maxsize=2000)(self._cut_out)

    def __call__(self, collage: Collage, rng: Generator) -> None:
        choices = (self._cut(int(index)) for index in rng.integers(len(self._fires), size=12))
        flame = next((one for one in choices if one is not None), None)
        if flame is None:
            return
        collage.pixels = retone(collage.pixels, 0, rng.uniform(0.3, 1), rng.uniform(1, 1.5))
        sides = collage.extent[:2]
        scale = sides.min() * np.exp(rng.uniform(np.log(0.07), np.log(0.8))) / max(flame.shape)
        size = np.maximum(np.array(flame.shape[1::-1]) * scale * rng.uniform(0.7, 1.3, 2), 16)
        width, height = size.astype(int).tolist()
        layer = cv2.resize(rippled(flame, rng), (width, height), interpolation=cv2.INTER_AREA)
        layer = np.ascontiguousarray(layer[:, :: rng.choice((1, -1))], np.float32)
        layer[..., :3] *= rng.uniform(1, 1.7)  # cameras burn flames out
        left, top = (rng.random(2) * np.maximum(sides - size, 0)).astype(int).tolist()
        _light_around(collage, left + width // 2, top + height // 2, max(width, height), rng)
        collage.paste(layer, left, top)
        inset = size * MARGIN / (1 + 2 * MARGIN)
        collage.add(Label.FIRE, np.r_[inset, size - inset] + (left, top) * 2)
        collage.example = replace(collage.example, luminous=True)

    def _cut_out(self, index: int) -> Floats | None:
        source = Collage.of(self._fires[index], self._labels)
        box = max(source.boxes(Label.FIRE), key=lambda box: (box[2:] - box[:2]).prod())
        sides = box[2:] - box[:2]
        x0, y0, x1, y1 = np.r_[box[:2] - sides * MARGIN, box[2:] + sides * MARGIN].astype(int)
        height, width = source.pixels.shape[:2]
        if sides.min() < 20 or min(x0, y0, width - x1, height - y1) < 0:
            return None
        scale = min(1, STORED_PX / max(x1 - x0, y1 - y0))
        part = cv2.resize(source.pixels[y0:y1, x0:x1], None, fx=scale, fy=scale).astype(np.float32)
        grey = cv2.cvtColor(part, cv2.COLOR_BGR2GRAY)
        rim = np.r_[grey[0], grey[-1], grey[:, 0], grey[:, -1]]
        if np.percentile(rim, 85) > DARK_RIM or np.percentile(grey, 93) < 170:
            return None
        down, across = ((1 - np.abs(np.linspace(-1, 1, n))) * 4 for n in grey.shape)
        fade = np.outer(down.clip(0, 1), across.clip(0, 1))
        opacity = ((grey - DARK_RIM) / 110).clip(0, 1) * fade
        return np.dstack([part * fade[..., None], opacity]).astype(np.float32)


def _light_around(collage: Collage, x: int, y: int, size_px: int, rng: Generator) -> None:
    reach = int(size_px * rng.uniform(0.8, 1.6))
    bell = cv2.getGaussianKernel(2 * reach, reach / 2.8).astype(np.float32)
    glow = (bell * bell.T / bell.max() ** 2)[..., None] * GLOW_BGR * np.float32(rng.uniform(0, 0.9))
    under, over = collage.overlap(glow, x - reach, y - reach)
    under[:] = (under * (1 + over) + 50 * over).clip(0, 255)
