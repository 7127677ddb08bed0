"""How well boxes fit, pair by pair. Each is x0, y0, x1, y1 on the last axis."""

import math

import torch
from torch import Tensor

EPSILON = 1e-7


def sides(boxes: Tensor) -> Tensor:
    return boxes[..., 2:] - boxes[..., :2]


def middles(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def area(extents: Tensor) -> Tensor:
    return extents[..., 0] * extents[..., 1]


def iou(first: Tensor, second: Tensor) -> Tensor:
    low, high = first[..., :2].maximum(second[..., :2]), first[..., 2:].minimum(second[..., 2:])
    shared = area((high - low).relu())
    return shared / (area(sides(first)) + area(sides(second)) - shared + EPSILON)


def ciou_loss(found: Tensor, truth: Tensor, alpha: float = 1.0) -> Tensor:
    """Complete IoU (Zheng and others, 2020), each term to a power (He and others, 2021)."""
    overlap = iou(found, truth)
    around = found[..., 2:].maximum(truth[..., 2:]) - found[..., :2].minimum(truth[..., :2])
    apart = (middles(found) - middles(truth)).square().sum(-1) / (around.square().sum(-1) + EPSILON)
    angles = [torch.atan2(*(sides(boxes) + EPSILON).unbind(-1)) for boxes in (found, truth)]
    misshapen = (2 / math.pi * (angles[0] - angles[1])).square()
    balance = (misshapen / (1 - overlap + misshapen + EPSILON)).detach()
    return 1 - overlap**alpha + apart**alpha + (balance * misshapen) ** alpha
