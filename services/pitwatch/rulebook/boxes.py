"""Measures of a few boxes, for which plain arithmetic is faster than arrays."""

from collections.abc import Iterable, Sequence

from pitwatch.detections import Box

Pixel = tuple[float, float]


def centre(box: Box) -> Pixel:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def feet(box: Box) -> Pixel:
    return (box[0] + box[2]) / 2, box[3]


def sides(box: Box) -> tuple[float, float]:
    return box[2] - box[0], box[3] - box[1]


def area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def moved(box: Box, x_px: float, y_px: float) -> Box:
    return box[0] + x_px, box[1] + y_px, box[2] + x_px, box[3] + y_px


def around(boxes: Iterable[Sequence[float]]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def shared_area(box: Box, other: Box) -> float:
    if box[0] >= other[2] or other[0] >= box[2] or box[1] >= other[3] or other[1] >= box[3]:
        return 0.0
    width = min(box[2], other[2]) - max(box[0], other[0])
    return max(width, 0) * max(min(box[3], other[3]) - max(box[1], other[1]), 0)


def share_within(box: Box, other: Box) -> float:
    shared = shared_area(box, other)
    return shared and shared / area(box)


def iou(box: Box, other: Box) -> float:
    shared = shared_area(box, other)
    return shared and shared / (area(box) + area(other) - shared)
