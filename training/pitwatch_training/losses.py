"""The loss of one head, which learns nothing about a label where that label is not known."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from pitwatch_training.batches import Batch
from pitwatch_training.network import Cells
from pitwatch_training.overlap import ciou_loss, iou, middles, sides

CELLS_AN_OBJECT = 10
BOX_WEIGHT = 1.5
WELL_FRAMED_IOU = 0.75  # labels are loose, so a box this good earns the full score
MIN_NORMALISER = 8.0  # a batch with few objects must not make each of them count hugely


class Assignment(NamedTuple):
    """By object, then by its cells."""

    places: Tensor  # among all the batch's cells
    quality: Tensor  # the score that the cell should give; 0 if it is not the object's after all


@torch.no_grad()
def assign(cells: Cells, batch: Batch) -> Assignment:
    """Give each object the cells that both score and frame it best (TOOD, Feng and others, 2021).

    Nearness to the centre counts too: it decides while the predictions are still poor.
    """
    # An object smaller than a cell still needs one.
    half = (sides(batch.boxes) / 2).maximum(0.75 * cells.strides.min())
    offset = (cells.centres - middles(batch.boxes)[:, None]).abs() / half[:, None]
    overlap = iou(batch.boxes[:, None], cells.boxes[batch.pictures])
    score = cells.logits[batch.pictures, :, batch.labels].sigmoid()
    fit = score.sqrt() * (overlap + 1e-3) ** 4 * torch.exp(-offset.square().sum(-1))
    fit, chosen = (fit * (offset.amax(-1) < 1)).topk(min(CELLS_AN_OBJECT, fit.shape[1]), dim=1)
    places = batch.pictures[:, None] * len(cells.centres) + chosen
    overlap = overlap.gather(1, chosen).masked_fill(fit <= 0, -1)
    # A cell has one box. Two labels of one object, as `person` and `fallen` are, both keep it.
    best = overlap.new_zeros(cells.logits.shape[:2].numel())
    best.scatter_reduce_(0, places.flatten(), overlap.flatten(), "amax")
    framing = (overlap.amax(1, keepdim=True) / WELL_FRAMED_IOU).clamp(1e-3, 1)
    relative = (fit / fit[:, :1].clamp(min=1e-30)).sqrt()
    return Assignment(places, relative * framing * (overlap >= best[places]))


def score_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Quality focal loss (Li and others, 2020).

    Its exponent is 1, not 2: in a short run, 2 leaves objects and background both near 0.4.
    """
    entropy = F.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return entropy * (logits.sigmoid() - target).abs()


def head_loss(cells: Cells, batch: Batch, exclusive: bool) -> Tensor:
    """The batch holds this head's labels only."""
    places, quality = assign(cells, batch)
    scored = places * cells.logits.shape[-1] + batch.labels[:, None]
    target = quality.new_zeros(cells.logits.numel())
    target = target.scatter_reduce(0, scored.flatten(), quality.flatten(), "amax")
    target = target.view(cells.logits.shape)
    taught = (target > 0).any(-1, keepdim=True) if exclusive else target > 0
    scores = score_loss(cells.logits, target) * (batch.known_at(cells.centres) | taught)
    found = cells.boxes.flatten(0, 1).index_select(0, places.flatten()).view(*places.shape, 4)
    boxes = ciou_loss(found, batch.boxes[:, None]) * quality
    return (scores.sum() + BOX_WEIGHT * boxes.sum()) / target.sum().clamp(min=MIN_NORMALISER)
