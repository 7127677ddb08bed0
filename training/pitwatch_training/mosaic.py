"""Training canvases: crops of one to four pictures, with a map of where each label is known."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pitwatch.pictures import Picture
from pitwatch_training.composites import COMPOSITES
from pitwatch_training.composites.pasting import Collage, Compositor, Stock
from pitwatch_training.datasets import Example, read_set
from pitwatch_training.lighting import add_neon, add_signs, relight
from pitwatch_training.recipe import Recipe, SetRecipe, SimulatedRecipe
from pitwatch_training.simulated import SimulatedFrames

MAP_STRIDE = 4
MIN_VISIBLE = 0.45  # a smaller remnant of a box is ignored
MIN_SIDE_PX = 4
# The chances of one tile, of two each way, and of four.
LAYOUTS = 0.3, 0.1, 0.25, 0.35
SETTLED_LAYOUTS = 0.45, 0.15, 0.25, 0.15

Tile = tuple[int, int, int, int]


@dataclass(frozen=True)
class Canvas:
    pixels: Picture
    boxes: NDArray[np.float32]
    labels: NDArray[np.int64]
    known: NDArray[np.bool_]  # row, column, label: no box there means background


Source = Callable[[Generator], Collage]


class Rounds:
    """A set's pictures in shuffled rounds."""

    def __init__(self, examples: Sequence[Example], labels: Sequence[str]) -> None:
        self._examples = examples
        self._labels = labels
        self._round: list[int] = []

    def __call__(self, rng: Generator) -> Collage:
        self._round = self._round or rng.permutation(len(self._examples)).tolist()
        return Collage.of(self._examples[self._round.pop()], self._labels)


def _composed(
    source: Source, composites: Sequence[tuple[Compositor, float]], rng: Generator
) -> Collage:
    collage = source(rng)
    for compose, chance in composites:
        if rng.random() < chance:
            compose(collage, rng)
    return collage


class Mosaics:
    """Draws from each source by its share."""

    def __init__(
        self,
        sources: Sequence[Source],
        shares: Sequence[float],
        size_px: int,
        seed: int,
        tiled: bool = True,
    ) -> None:
        self.tiled = tiled
        self.sources = sources
        self.shares = np.array(shares) / sum(shares)
        self.size_px = size_px
        self.rng = np.random.default_rng(seed)
        self.settled = False  # late in a run, more pictures are whole
        self.paths: set[Path] = set()

    @classmethod
    def of(cls, recipe: Recipe, data: Path, seed: int) -> Self:
        labels = recipe.labels
        sets = [read_set(data, part, "train", labels) for part in recipe.sets]
        stock = Stock(list({one.path: one for part in sets for one in part}.values()), labels)
        made = cache(lambda name: COMPOSITES[name](stock))
        parts: list[SetRecipe | SimulatedRecipe] = list(recipe.sets)
        plain: list[Source] = [Rounds(examples, labels) for examples in sets]
        if recipe.simulated:
            parts.append(recipe.simulated)
            plain.append(SimulatedFrames(recipe.simulated, labels))
        sources = [
            partial(_composed, source, [(made(name), odds) for name, odds in p.composites.items()])
            for source, p in zip(plain, parts, strict=True)
        ]
        schedule = recipe.schedule
        shares = [part.share for part in parts]
        mosaics = cls(sources, shares, schedule.canvas_px, seed, schedule.mosaic)
        mosaics.paths = {one.path for one in stock.examples}
        return mosaics

    def draw(self) -> Canvas:
        size, tiles = self.size_px, self._tiles()
        chosen = self.rng.choice(len(self.sources), len(tiles), p=self.shares)
        collages = [self.sources[index](self.rng) for index in chosen]
        pixels = np.zeros((size, size, 3), np.uint8)
        known = np.zeros((size // MAP_STRIDE,) * 2 + (len(collages[0].labels),), np.bool_)
        boxes, labels = [], []
        for collage, (x0, y0, x1, y1) in zip(collages, tiles, strict=True):
            part = crop(collage, x1 - x0, y1 - y0, size, self.rng)
            pixels[y0:y1, x0:x1] = part.pixels
            known[_cells((x0, y0, x1, y1))] = part.known
            boxes.append(part.boxes + np.array([x0, y0, x0, y0], np.float32))
            labels.append(part.labels)
        return Canvas(pixels, np.concatenate(boxes), np.concatenate(labels), known)

    def _tiles(self) -> list[Tile]:
        size = self.size_px
        if not self.tiled:
            return [(0, 0, size, size)]
        x, y = (int(self.rng.uniform(0.35, 0.65) * size) // 8 * 8 for _ in range(2))
        layouts = [
            [(0, 0, size, size)],
            [(0, 0, x, size), (x, 0, size, size)],
            [(0, 0, size, y), (0, y, size, size)],
            [(0, 0, x, y), (x, 0, size, y), (0, y, x, size), (x, y, size, size)],
        ]
        return layouts[self.rng.choice(4, p=SETTLED_LAYOUTS if self.settled else LAYOUTS)]


def _cells(box: Sequence[float]) -> tuple[slice, slice]:
    x0, y0, x1, y1 = (value / MAP_STRIDE for value in box)
    return slice(int(y0), math.ceil(y1)), slice(int(x0), math.ceil(x1))


def crop(collage: Collage, width: int, height: int, canvas_px: int, rng: Generator) -> Canvas:
    """A randomly scaled, mirrored and relit view, which usually holds an object."""
    picture, example = collage.pixels, collage.example
    size = np.array(picture.shape[1::-1], np.float32)
    boxes = example.boxes.copy()
    if rng.random() < 0.5:
        picture = np.asarray(cv2.flip(picture, 1), np.uint8)
        boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
    tile = np.array([width, height])
    objects = boxes[example.sure]
    focus = objects[rng.integers(len(objects))] if len(objects) and rng.random() < 0.85 else None

    # From nearly the whole picture in the tile, to a little above the size at which it is served.
    largest = 1.25 * canvas_px / math.sqrt(size.prod())
    if focus is not None:
        largest = min(largest, 1.1 * (tile / (size * (focus[2:] - focus[:2]) + 1)).min())
    smallest = 0.8 * math.sqrt((tile / size).prod())
    scale = smallest * max(largest / smallest, 1.25) ** rng.random()
    squeeze = math.exp(rng.uniform(-0.12, 0.12))
    scaled = np.maximum(size * scale * (squeeze, 1 / squeeze), 1).round().astype(int)
    shrinking = cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR
    picture = np.asarray(cv2.resize(picture, scaled.tolist(), interpolation=shrinking), np.uint8)

    aim = rng.random(2) if focus is None else (focus[:2] + focus[2:]) / 2
    corner = aim * scaled - tile * rng.uniform(0.25, 0.75, 2)
    if focus is not None:
        # The whole object where it fits, or its parts would be learned as objects.
        first, last = focus[2:] * scaled - tile, focus[:2] * scaled
        corner = corner.clip(np.minimum(first, last), np.maximum(first, last))
    left, top = corner.clip(0, np.maximum(scaled - tile, 0)).astype(int)
    view = relight(picture[top : top + height, left : left + width], example.luminous, rng)
    if not len(objects) and rng.random() < 0.5:
        view = add_signs(view, rng)
        view = add_neon(view, rng) if rng.random() < 0.5 else view
    pixels = np.zeros((height, width, 3), np.uint8)  # black padding, as in serving
    pixels[: view.shape[0], : view.shape[1]] = view

    whole = boxes * np.tile(scaled, 2) - (left, top, left, top)
    seen = whole.clip(0, np.tile(tile, 2)).astype(np.float32)
    sides = seen[:, 2:] - seen[:, :2]
    visible = sides.prod(1) / ((whole[:, 2:] - whole[:, :2]).prod(1) + 1e-6)
    taught = example.sure & (visible >= MIN_VISIBLE) & (sides.min(1) >= MIN_SIDE_PX)
    known = np.tile(example.complete, (height // MAP_STRIDE, width // MAP_STRIDE, 1))
    ignored = ~taught & (visible > 0)
    for box, label in zip(seen[ignored], example.labels[ignored], strict=True):
        known[(*_cells(box.tolist()), label)] = False
    return Canvas(pixels, seen[taught], example.labels[taught], known)
