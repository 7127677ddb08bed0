"""Whether a camera can still see, and still sees what it was pointed at."""

import math
from dataclasses import dataclass
from statistics import median
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pitwatch.preprocess.structure import SIZE, TILES, Plane, Structure, over_tiles
from pitwatch.v1 import plans_pb2
from pitwatch.v1.plans_pb2 import Obscurity

LEARNING_LOOKS = 5
MIN_LANDMARKS = 10  # more tiles than a burnt-in clock and name can fill
MIN_TEXTURED = 9  # more than one row
SAME_VIEW = 0.25  # of the landmarks; machines and people may hide the rest
SURELY_SAME_VIEW = 0.5
MAX_SHIFT = 0.03  # of the picture's width: vibration, and too little to upset a zone
SHIFT_GAIN = 1.5  # in landmarks matched: less is no sign that the camera has turned
LEAST_SHARPNESS = 0.45  # of what the accepted view had
LEAST_CONTRAST = 0.25
LEAST_TEXTURED = 0.3
RENEW_AFTER_LOOKS = 600

CLEAR = plans_pb2.OBSCURITY_UNSPECIFIED


@dataclass
class View:
    """A camera's accepted view."""

    edges: Plane
    landmarks: NDArray[np.bool_]  # tiles with texture that stays put
    sharpness: Plane
    contrast: Plane


class ViewShelf(Protocol):
    """Keeps accepted views, so that a camera turned while pitwatch was down is noticed too."""

    def load(self, key: str) -> View | None: ...

    def save(self, key: str, view: View | None) -> None: ...


class ViewJudge:
    """Learns the view from its first few looks. `changed` is set when it is worth saving."""

    def __init__(self, view: View | None, moving: bool) -> None:
        self.view = view
        self.changed = False
        self._moving = moving
        self._learning: list[Structure] = []
        self._looks = 0
        self._misses = np.zeros(1, np.int64)
        self._usual_sharpness = 0.0

    def judge(self, now: Structure) -> tuple[Obscurity, bool]:
        """What hides the view, if anything, and whether the camera points elsewhere."""
        view = self.view
        if view is None:
            return self._judge_alone(now), False
        matched, turned = _best_match(view, now)
        share = matched[view.landmarks].mean()
        same_scene = share >= SAME_VIEW

        if not same_scene:
            least = max(MIN_TEXTURED, LEAST_TEXTURED * view.landmarks.sum())
            if now.textured.sum() < least:
                return _blank_because(now), False
        # Another view has other detail, so it takes a far greater loss to blame the lens.
        in_place = same_scene and not turned
        tiles, slack = (view.landmarks, 1.0) if in_place else (now.textured, 0.6)
        if _loss(now.contrast[tiles], view.contrast[view.landmarks]) < LEAST_CONTRAST * slack:
            return _blank_because(now), False
        if _loss(now.sharpness[tiles], view.sharpness[view.landmarks]) < LEAST_SHARPNESS * slack:
            return plans_pb2.OBSCURITY_BLURRED, False
        if in_place and share >= SURELY_SAME_VIEW:
            self._renew(view, now, matched)
        return CLEAR, not in_place

    def _judge_alone(self, now: Structure) -> Obscurity:
        """With no view to compare with: one is being learned, or the camera moves."""
        if now.textured.sum() < MIN_TEXTURED:
            self._learning.clear()
            return _blank_because(now)
        sharpness = float(np.median(now.sharpness[now.textured]))
        if sharpness < LEAST_SHARPNESS * 0.8 * self._usual_sharpness:
            return plans_pb2.OBSCURITY_BLURRED
        self._looks += 1
        self._usual_sharpness += (sharpness - self._usual_sharpness) / min(self._looks, 600)
        if not self._moving:
            self._learn(now)
        return CLEAR

    def _learn(self, now: Structure) -> None:
        self._learning = [*self._learning[1 - LEARNING_LOOKS :], now]
        if len(self._learning) < LEARNING_LOOKS:
            return
        steady = np.all([earlier.matches(now.edges) for earlier in self._learning[:-1]], axis=0)
        landmarks = steady & now.textured
        # In a crowd on a bare floor, what stands still for a moment is no landmark.
        if landmarks.sum() >= max(MIN_LANDMARKS, now.textured.sum() / 2):
            self.view = View(now.edges, landmarks, now.sharpness, now.contrast)
            self.changed = True
            self._learning.clear()

    def _renew(self, view: View, now: Structure, matched: NDArray[np.bool_]) -> None:
        """Machines are parked and taken away. Only tiles that stay different are learned anew,
        and never their sharpness, so that a slow drift or a slowly dirtying lens still adds up.
        """
        self._misses = np.where(matched | ~now.textured, 0, self._misses + 1)
        stale = self._misses >= RENEW_AFTER_LOOKS
        if stale.any() and stale.sum() < TILES / 2:
            view.edges = np.where(over_tiles(stale), now.edges, view.edges)
            self._misses[stale] = 0
            self.changed = True


def _best_match(view: View, now: Structure) -> tuple[NDArray[np.bool_], bool]:
    """The tiles that are as they were, and whether it took a long shift to find them."""
    matched = now.matches(view.edges)
    to_beat = SHIFT_GAIN * np.count_nonzero(matched & view.landmarks)
    if to_beat < np.count_nonzero(view.landmarks):
        shift = now.shift_from(view.edges)
        shifted = now.matches(view.edges, shift)
        if np.count_nonzero(shifted & view.landmarks) > to_beat:
            return shifted, math.hypot(*shift) > MAX_SHIFT * SIZE.width
    return matched, False


def _loss(now: Plane, accepted: Plane) -> float:
    return float(median(now.tolist()) / (median(accepted.tolist()) + 1e-6))


def _blank_because(now: Structure) -> Obscurity:
    brightness = np.median(now.brightness)
    if brightness < 24:
        return plans_pb2.OBSCURITY_DARK
    return plans_pb2.OBSCURITY_BLINDED if brightness > 225 else plans_pb2.OBSCURITY_FEATURELESS
