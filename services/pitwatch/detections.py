"""The one array-backed type in which every part speaks of boxes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]  # x0, y0, x1, y1
Boxes = NDArray[np.float32]


class Label(StrEnum):
    """The labels that rules name. A site's own detector may give others."""

    PERSON = "person"
    HELMET = "helmet"
    HEAD = "head"
    SELF_RESCUER = "self_rescuer"
    FIRE = "fire"
    SMOKE = "smoke"
    COAL_LUMP = "coal_lump"
    FOREIGN_OBJECT = "foreign_object"
    FALLEN = "fallen"
    CIGARETTE = "cigarette"


class Detection(NamedTuple):
    label: str
    score: float
    box: Box
    weak: bool = False  # under its label's threshold: it may go on with a track, never start one


@dataclass(frozen=True)
class Detections:
    labels: NDArray[np.str_]
    scores: NDArray[np.float32]
    boxes: Boxes
    weak: NDArray[np.bool_]

    @classmethod
    def of(cls, found: Sequence[Detection]) -> Self:
        return cls(
            labels=np.array([one.label for one in found], np.str_),
            scores=np.array([one.score for one in found], np.float32),
            boxes=np.array([one.box for one in found], np.float32).reshape(-1, 4),
            weak=np.array([one.weak for one in found], np.bool_),
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[Detection]:
        boxes = map(tuple, self.boxes.tolist())
        return map(Detection, self.labels.tolist(), self.scores.tolist(), boxes, self.weak.tolist())

    def where(self, chosen: NDArray[np.bool_]) -> "Detections":
        return Detections(
            self.labels[chosen], self.scores[chosen], self.boxes[chosen], self.weak[chosen]
        )

    def moved(self, x_px: float, y_px: float) -> Self:
        return replace(self, boxes=self.boxes + np.array([x_px, y_px] * 2, np.float32))

    def scaled(self, x_factor: float, y_factor: float) -> Self:
        if x_factor == y_factor == 1:
            return self
        factors = np.array([x_factor, y_factor] * 2, np.float32)
        return replace(self, boxes=self.boxes * factors)
