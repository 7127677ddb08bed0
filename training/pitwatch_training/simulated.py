"""Frames of the simulated mine, as a training set for what no real set shows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pitwatch.detections import Label
from pitwatch.loadtest.mine import Clothes, Mine, Posture, Scenario, View, Waypoint, Worker
from pitwatch_training.composites.pasting import Collage
from pitwatch_training.datasets import Example
from pitwatch_training.recipe import SimulatedRecipe

FIRST_SEED = 1_000_000  # far from the seeds that tests and demonstrations play
FRAMES_A_SCENE = 8
SCENE_S = 12.0
SMALLEST_PX = 8
POSTURES = Posture.UPRIGHT, Posture.UPRIGHT, Posture.CROUCHING, Posture.LYING


class SimulatedFrames:
    """Were no roadway ever seen with smoke in it, the network would learn that none has any."""

    def __init__(self, recipe: SimulatedRecipe, labels: Sequence[str]) -> None:
        self._recipe = recipe
        self._labels = labels
        self._scenes: dict[int, list[Collage]] = {}

    def __call__(self, rng: Generator) -> Collage:
        place = int(rng.integers(self._recipe.scenes))
        if place not in self._scenes:
            self._scenes[place] = self._render(int(rng.integers(FIRST_SEED, 2 * FIRST_SEED)))
        frame = self._scenes[place][rng.integers(FRAMES_A_SCENE)]
        return replace(frame, pixels=frame.pixels.copy())

    def _render(self, seed: int) -> list[Collage]:
        mine, taught = Mine(_scenario(seed)), self._recipe.labels
        none = np.zeros((0, 4), np.float32), np.zeros(0, np.int64), np.zeros(0, np.bool_)
        empty = Example(Path(), *none, complete=np.isin(self._labels, taught))
        frames = []
        for time_s in np.linspace(2, SCENE_S - 1, FRAMES_A_SCENE):
            pixels, truth = mine.render(time_s)
            luminous = any(one.label == Label.FIRE for one in truth)
            frames.append(Collage(pixels, replace(empty, luminous=luminous), self._labels))
            for label, _, box, _ in truth:
                if label in taught:
                    size_px = max(box[2] - box[0], box[3] - box[1])
                    frames[-1].add(label, box, sure=size_px >= SMALLEST_PX)
        return frames


def _scenario(seed: int) -> Scenario:
    rng = np.random.default_rng(seed)
    view = View.BELT if rng.random() < 0.4 else View.ROADWAY
    workers = tuple(_worker(rng) for _ in range(0 if view is View.BELT else rng.integers(1, 4)))
    burns = view is View.ROADWAY and rng.random() < 0.5
    return Scenario(
        seed=seed,
        duration_s=SCENE_S,
        view=view,
        monochrome=rng.random() < 0.3,
        dust=rng.uniform(0, 0.8),
        workers=workers,
        fire_s=(rng.uniform(0, 6), rng.uniform(7, 2 * SCENE_S)) if burns else None,
        lumps_s=tuple(np.sort(rng.uniform(0, SCENE_S - 3, 3)).tolist()),
        rods_s=tuple(np.sort(rng.uniform(0, SCENE_S - 3, 2)).tolist()),
    )


def _worker(rng: Generator) -> Worker:
    """Walks for half of the scene, and then stands, crouches or lies."""
    smoking = rng.random() < 0.35
    # A cigarette shows only from near, and in front. Some who are as near have none.
    near = smoking or rng.random() < 0.2
    start, stop = rng.uniform((1.7, -0.4), (3 if near else 9, 0.4), (2, 2)).tolist()
    posture = Posture.UPRIGHT if near else POSTURES[rng.integers(len(POSTURES))]
    facing_deg = rng.uniform(110, 250) if near else rng.uniform(0, 360)
    last = Waypoint(SCENE_S, stop[0], stop[1], facing_deg, posture)
    return Worker(
        route=(Waypoint(0, *start), Waypoint(SCENE_S / 2, *stop), last),
        clothes=Clothes.ORANGE if rng.random() < 0.6 else Clothes.DARK,
        helmet=rng.random() < 0.75,
        self_rescuer=rng.random() < 0.7,
        smoking=smoking,
    )
