"""Anchors fitted to the sizes of a set's boxes. Sizes are rows of width and height, in pixels."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Sizes = NDArray[np.float64]

# YOLOv3's clusters of COCO, by stride.
COCO = {
    8: ((10, 13), (16, 30), (33, 23)),
    16: ((30, 61), (62, 45), (59, 119)),
    32: ((116, 90), (156, 198), (373, 326)),
}
ROUNDS = 30
FIRST_HEAT, LAST_HEAT, COOLING = 0.02, 0.0005, 0.93  # in mean distance
NEIGHBOURS = 0.1  # of the boxes: how far one move of the first centre may go


def distances(sizes: Sizes, centres: Sizes) -> Sizes:
    """One less the IoU of boxes with one centre (Redmon and Farhadi, 2017)."""
    shared = np.minimum(sizes[:, None], centres).prod(-1)
    return np.asarray(1 - shared / (sizes.prod(1)[:, None] + centres.prod(1) - shared))


def misfit(sizes: Sizes, centres: Sizes) -> float:
    return float(distances(sizes, centres).min(1).mean())


def settled(sizes: Sizes, centres: Sizes) -> Sizes:
    """Lloyd's rounds. The smallest comes first."""
    for _ in range(ROUNDS):
        member = distances(sizes, centres).argmin(1)[:, None] == range(len(centres))
        counts = member.sum(0)[:, None]
        before, centres = centres, np.where(counts, member.T @ sizes / counts.clip(1), centres)
        if (centres == before).all():
            break
    return np.asarray(centres[centres.prod(1).argsort()])


def kmeans(sizes: Sizes, count: int, rng: Generator) -> Sizes:
    return settled(sizes, sizes[rng.choice(len(sizes), count, replace=len(sizes) < count)])


def spread_from(first: int, sizes: Sizes, count: int, rng: Generator) -> Sizes:
    """k-means++: each next centre is drawn by its squared distance (Arthur and Vassilvitskii)."""
    chosen = [first]
    while len(chosen) < count:
        weights = distances(sizes, sizes[chosen]).min(1) ** 2 + 1e-12
        chosen.append(int(rng.choice(len(sizes), p=weights / weights.sum())))
    return sizes[chosen]


def annealed(sizes: Sizes, count: int, rng: Generator) -> Sizes:
    """small-ppe's: simulated annealing chooses the first centre of k-means++."""
    first, cost, heat = int(rng.integers(len(sizes))), math.inf, FIRST_HEAT
    tried = []
    while heat > LAST_HEAT:
        nearest = distances(sizes, sizes[[first]])[:, 0].argsort()
        move = int(rng.choice(nearest[: math.ceil(NEIGHBOURS * len(sizes))]))
        centres = settled(sizes, spread_from(move, sizes, count, rng))
        tried.append((misfit(sizes, centres), centres))
        if rng.random() < math.exp(min(0, cost - tried[-1][0]) / heat):
            first, cost = move, tried[-1][0]
        heat *= COOLING
    return min(tried, key=lambda one: one[0])[1]


FITTINGS = {"kmeans": kmeans, "annealed": annealed}
