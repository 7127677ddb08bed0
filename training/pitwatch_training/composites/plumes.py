"""Smoke with no flame in dim places, since a belt smoulders before it burns; and dust, which is not
smoke. The sets' smoke is nearly all against a sky.
"""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pitwatch.detections import Label
from pitwatch.loadtest.mine.texture import fractal
from pitwatch_training.composites.pasting import Collage, Floats, opaque_box, turned
from pitwatch_training.lighting import retone

DRAWN_PX = 128
LEAST_CONTRAST = 20  # grey levels; a plume with less is a region to ignore


def raise_plume(collage: Collage, rng: Generator) -> None:
    collage.pixels = retone(collage.pixels, 0, rng.uniform(0.3, 0.9), rng.uniform(1, 1.6))
    sides = collage.extent[:2]
    size = sides.min() * rng.uniform(0.3, 0.9) * np.array([rng.uniform(0.6, 1.2), 1])
    plume = np.asarray(cv2.resize(_plume(rng), size.astype(int).tolist()), np.float32)
    layer = turned(plume, rng.normal(0, 20))
    room = sides - layer.shape[1::-1]
    left, top = (room * rng.uniform((0, -0.2), (1, 0.8))).astype(int).tolist()
    under, over = collage.overlap(layer, left, top)
    before = under.copy()
    collage.paste(layer, left, top)
    change = cv2.absdiff(under, before)[over[..., 3] > 0.4]
    if change.size:
        collage.add(Label.SMOKE, opaque_box(layer, left, top), change.mean() >= LEAST_CONTRAST)
        # What it hides can no longer be seen, so those boxes teach nothing.
        collage.doubt_boxes_under(opaque_box(layer, left, top), but=Label.SMOKE)


def raise_dust(collage: Collage, rng: Generator) -> None:
    """A soft bank that hangs over a side or the floor, and rises from no one place."""
    collage.pixels = retone(collage.pixels, 0, rng.uniform(0.4, 1), rng.uniform(1, 1.5))
    down, across = np.ogrid[-1 : 1 : DRAWN_PX * 1j, -1 : 1 : DRAWN_PX * 1j]
    lumps = fractal(rng, (DRAWN_PX, DRAWN_PX), rng.uniform(30, 90), rng.uniform(2.4, 3.4))
    x, y = rng.uniform((-1, -0.2), 1)
    reach = np.hypot((across - x) / rng.uniform(0.9, 2), (down - y) / rng.uniform(0.6, 1.3))
    body = (1 - reach + rng.uniform(0.04, 0.16) * lumps) * rng.uniform(1, 2.5)
    density = body.clip(0, 1) * rng.uniform(0.5, 0.95)
    grey = rng.uniform(70, 210) * (1 + rng.uniform(0.02, 0.09) * np.roll(lumps, 40, 0))
    layer = cv2.resize(_veil(grey, density, rng), collage.pixels.shape[1::-1])
    collage.paste(np.asarray(layer, np.float32), 0, 0)
    if layer[..., 3].max() > 0.7:
        collage.doubt_boxes_under(opaque_box(np.asarray(layer), 0, 0), but=Label.SMOKE)


def _plume(rng: Generator) -> Floats:
    """Billows that widen from a point at the bottom, and thin out at the top."""
    shape = DRAWN_PX, DRAWN_PX
    rise, across = np.ogrid[1 : 0 : DRAWN_PX * 1j, -1 : 1 : DRAWN_PX * 1j]
    swirl = fractal(rng, shape, 60, 3)
    billows = fractal(rng, shape, rng.uniform(15, 45), rng.uniform(2.4, 3.6))
    if rng.random() < 0.5:
        billows = 1.6 * (abs(billows) - 0.8)
    middle = rise * (0.1 * swirl + rng.uniform(-0.2, 0.2) * rise)
    reach = rng.uniform(0.05, 0.25) + rng.uniform(0.3, 0.55) * rise ** rng.uniform(0.6, 1.3)
    body = 1 - ((across - middle) / reach) ** 2 + rng.uniform(0.2, 0.45) * billows
    ends = np.minimum(12 * rise, (1 - rise) * (5 + billows)).clip(0, 1)
    rim = ((1 - abs(across)) * 8).clip(0, 1)
    density = (body * rng.uniform(0.7, 2)).clip(0, 1) * ends * rim * rng.uniform(0.65, 1)
    relief = billows - np.roll(billows, (2, rng.integers(-2, 3)), (0, 1))
    grey = rng.uniform(70, 220) * (1 + 0.08 * billows + rng.uniform(0, 0.2) * relief)
    return _veil(grey, density, rng)


def _veil(grey: NDArray[Any], density: NDArray[Any], rng: Generator) -> Floats:
    tint = 1 + rng.normal(0, 0.05) * np.array([-1, 0, 1])
    return np.dstack([(grey * density)[..., None] * tint, density]).astype(np.float32)
