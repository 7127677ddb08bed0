"""Whether a light behaves like a flame.

From one frame to the next, a lamp or a sign may move in the picture and may brighten or dim, but it
keeps its shape. So the earlier patch is shifted and toned to fit the later one as well as it can.
What is left over is a change of shape, which a flame shows in nearly every step. A flashing sign or
a turning beacon changes too, but it comes back to shapes that it has had, and a flame never does.
"""

import math
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from pitwatch.detections import Box
from pitwatch.pictures import Picture
from pitwatch.rulebook.glance import Levels
from pitwatch.rulebook.scene import Scene
from pitwatch.rulebook.tracks import Series, Track

PATCH_PX = 64  # a larger box is shrunk to this
BORDER_PX = 4  # the outline is where a flame changes most
SEARCH_FRACTION = 0.08  # of the picture's width: how far a camera may pan in one step
NOISE_LEVELS = 6.0  # what noise and compression may leave over, after smoothing
CONTRAST_SHARE = 0.06  # and what an imperfect fit may, of the patch's range
CHANGED_SHARE = 0.03  # of the patch

FLICKER_S = 1.0
FLICKER_SHARE = 0.4  # of the steps: more than keyframes, or a sign that switches on and off
SHAPES_KEPT = 8
SAME_AGAIN = 0.35  # of the step's own change: what may be left over against an earlier shape
CYCLE_S, CYCLE_STEPS = 3.0, 7  # two returns within both make a cycle
GROWTH_S = 20.0
GROWTH = 1.5  # of the lit area


Greys = tuple[Picture, Picture]  # before and now


class Step(NamedTuple):
    changed: float  # the share of the patch
    growth: float  # the logarithm of the ratio of lit areas
    returned: bool = False  # to an earlier shape

    @property
    def reshaped(self) -> bool:
        return self.changed >= CHANGED_SHARE


class Manner(Enum):
    STEADY = auto()
    CYCLING = auto()
    ALIVE = auto()  # it flickers, or it has grown


def manner_of(light: Track, scene: Scene) -> Manner:
    """Call it at every frame, so that it sees every step."""
    steps = light.notes.recall(Series[Step])
    seen_before = len(light.history) > 1 and light.history[-2].value is not None
    if scene.glance and seen_before and not (steps and steps[-1].time_s == scene.now_s):
        greys, shapes = scene.glance.greys, light.notes.recall(deque[Picture])
        if light.in_view:
            steps.add(scene.now_s, _step(greys, shapes, light.last.box, scene.size.width), GROWTH_S)
        # The shape that it has just left, for another or by going dark.
        if not light.in_view or steps[-1].value.reshaped:
            shapes.append(greys[0])
        if len(shapes) > SHAPES_KEPT:
            shapes.popleft()
    changes = [step.returned for _, step in steps.last(CYCLE_S) if step.reshaped][-CYCLE_STEPS:]
    if sum(changes) >= 2:
        return Manner.CYCLING
    recent = [step.reshaped for _, step in steps.last(FLICKER_S, at_least=3)]
    flickers = sum(recent) >= max(2, FLICKER_SHARE * len(recent))
    # A lamp that is switched up gains its halo in one step. A fire spreads in many.
    gains = sorted(step.growth for _, step in steps)
    return Manner.ALIVE if flickers or sum(gains[:-1]) >= math.log(GROWTH) else Manner.STEADY


def _step(greys: Greys, shapes: deque[Picture], box: Box, source_width: int) -> Step:
    step, now = compare(greys, box, source_width), greys[1]
    returned = step.reshaped and any(
        compare((earlier, now), box, source_width).changed <= SAME_AGAIN * step.changed
        for earlier in reversed(shapes)
        if earlier.shape == now.shape
    )
    return step._replace(returned=returned)


def compare(greys: Greys, box: Box, source_width: int) -> Step:
    before, now = _aligned(greys, box, source_width)
    if min(now.shape) < 3:
        return Step(changed=0.0, growth=0.0)
    lit = _lit_area(now), _lit_area(before)
    # Slopes take up what is left of the shift, curvatures a blur, and the square a bent tone curve.
    slopes = [cv2.Sobel(before, -1, *order, ksize=1) for order in ((1, 0), (0, 1), (2, 0), (0, 2))]
    planes = np.stack([before, before**2 / 255, np.ones_like(before), *slopes])
    terms, now = planes[:, 1:-1, 1:-1].reshape(len(planes), -1), now[1:-1, 1:-1]
    weights = np.linalg.lstsq(terms.T, now.ravel())[0]
    left_over = np.abs(now.ravel() - weights @ terms)
    limit = max(NOISE_LEVELS, CONTRAST_SHARE * float(np.ptp(now)))
    changed = int(np.count_nonzero(left_over > limit)) / left_over.size
    return Step(changed, math.log(lit[0] / lit[1]) if all(lit) else 0.0)


def _lit_area(patch: Levels) -> float:
    """0 for a patch with no light in it."""
    low, high = float(patch.min()), float(patch.max())
    if high - low < 4 * NOISE_LEVELS:
        return 0.0
    return float((4 * (patch - low) / (high - low) - 1.5).clip(0, 1).sum())


def _aligned(greys: Greys, box: Box, source_width: int) -> tuple[Levels, Levels]:
    """The box's patch of this frame, and the patch of the frame before that is most like it."""
    height, width = greys[1].shape
    x0, y0, x1, y1 = (round(value * width / source_width) for value in box)
    x0, y0 = max(0, min(x0, width - 1) - BORDER_PX), max(0, min(y0, height - 1) - BORDER_PX)
    x1, y1 = min(width, x1 + BORDER_PX), min(height, y1 + BORDER_PX)
    reach = round(SEARCH_FRACTION * width)
    left, top = max(0, x0 - reach), max(0, y0 - reach)
    scale = min(1.0, max(PATCH_PX / max(x1 - x0, y1 - y0), 4 / min(x1 - x0, y1 - y0)))

    def smoothed(grey: Picture) -> Levels:
        region = grey[top : y1 + reach, left : x1 + reach]
        small = cv2.resize(region, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1.0), np.float32)

    before, now = map(smoothed, greys)
    x0, x1, y0, y1 = (int(v * scale) for v in (x0 - left, x1 - left, y0 - top, y1 - top))
    now = now[y0:y1, x0:x1]
    x, y = cv2.minMaxLoc(cv2.matchTemplate(before, now, cv2.TM_CCOEFF_NORMED))[3]
    return before[y : y + now.shape[0], x : x + now.shape[1]], now
