"""Bright things in the dark that are not burning.

In the public sets nearly every black picture has a flame in it. In a mine none should.
"""

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch_training.composites.pasting import Collage
from pitwatch_training.lighting import LAMP_COLOURS, add_neon, add_pools, add_signs, retone


def light_at_night(collage: Collage, rng: Generator) -> None:
    """The picture goes dark but for pools of light, or parts that shine as panels do."""
    if rng.random() < 0.5:
        collage.pixels = add_pools(collage.pixels, rng)
        return
    size = collage.extent[:2]
    shining = np.zeros(collage.pixels.shape[:2], np.uint8)
    for _ in range(rng.integers(1, 6)):
        sides = size * np.exp(rng.uniform(np.log(0.04), np.log(0.5))) * rng.uniform(0.6, 1.4, 2)
        outline = (size * rng.uniform(0.1, 0.9, 2)).tolist(), sides.tolist(), rng.normal(0, 20)
        if rng.random() < 0.3:
            cv2.ellipse(shining, outline, [255], -1)
        else:
            corners = cv2.boxPoints(outline) + rng.normal(0, 0.08, (4, 2)) * sides
            cv2.fillPoly(shining, [corners.astype(np.int32)], [255])
    tint = LAMP_COLOURS[rng.integers(len(LAMP_COLOURS))] ** rng.uniform(0, 1)
    bright = cv2.transform(collage.pixels, np.diag(tint * rng.uniform(1.2, 2.6)))
    lit = cv2.blur(cv2.bitwise_and(bright, bright, mask=shining), (3, 3))
    halo = cv2.blur(lit, (int(rng.integers(5, 40)),) * 2)
    dark = retone(collage.pixels, 0, rng.uniform(0, 0.25), 2.0)
    if rng.random() < 0.5:
        dark = add_signs(dark, rng)
    if rng.random() < 0.6:
        dark = add_neon(dark, rng)
    night = cv2.addWeighted(cv2.max(dark, lit), 1, halo, rng.uniform(0, 0.6), 0)
    collage.pixels = np.asarray(night, np.uint8)
