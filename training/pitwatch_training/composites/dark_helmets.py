"""Miners' helmets: black or brown, with a lamp. The public sets' are bright, and have none."""

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.detections import Label
from pitwatch.pictures import Picture
from pitwatch_training.composites.pasting import Collage, Floats

SMALLEST_PX = 12
SHELL = 0.65  # of the box's height; the face is below
LEAST_CHROMA = 35  # a white shell cannot be told from what is behind it
SHELLS_BGR = np.array([(1, 1, 1), (1, 1, 1), (1.5, 1, 0.8), (0.7, 0.9, 1.5)], np.float32)


def darken_helmets(collage: Collage, rng: Generator) -> None:
    colour = SHELLS_BGR[rng.integers(len(SHELLS_BGR))] * rng.uniform(25, 85)
    for x0, y0, x1, y1 in collage.boxes(Label.HELMET).round().astype(int).tolist():
        if min(x1 - x0, y1 - y0) >= SMALLEST_PX and rng.random() < 0.8:
            part = collage.pixels[y0 : y0 + round((y1 - y0) * SHELL), x0:x1]
            _paint(part, colour)
            if rng.random() < 0.3:
                _light_lamp(part, rng)


def _paint(part: Picture, colour: Floats) -> None:
    """The shell is what has the crown's hue. It keeps its shading and its gloss."""
    height, width = part.shape[:2]
    chroma = cv2.cvtColor(part, cv2.COLOR_BGR2YCrCb)[..., 1:].astype(np.float32) - 128
    crown = np.median(chroma[height // 5 : height * 3 // 5, width // 4 : width * 3 // 4], (0, 1))
    strength = float(np.hypot(*crown))
    if strength < LEAST_CHROMA:
        return
    along = chroma @ crown / strength
    across = np.abs(chroma @ (crown[1], -crown[0])) / strength
    # Skin is a faint orange, so only a strong colour counts.
    shell = ((along - 1.5 * across - 0.22 * strength) / (0.15 * strength)).clip(0, 1)
    shell = cv2.morphologyEx(shell.astype(np.float32), cv2.MORPH_CLOSE, np.ones((3, 3)))[..., None]
    lit, gloss = part.max(2, keepdims=True) / 255, (part.min(2, keepdims=True) / 255) ** 2
    part[:] = (part * (1 - shell) + (colour * lit + 200 * gloss) * shell).clip(0, 255)


def _light_lamp(part: Picture, rng: Generator) -> None:
    height, width = part.shape[:2]
    down, across = np.ogrid[:height, :width]
    x, y = width * rng.uniform(0.2, 0.8), height * rng.uniform(0.4, 0.65)
    distance = np.hypot(across - x, down - y) / (width * rng.uniform(0.05, 0.11))
    part[:] = (part + rng.uniform(150, 600) * np.exp(-(distance**2))[..., None]).clip(0, 255)
