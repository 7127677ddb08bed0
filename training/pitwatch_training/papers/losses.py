"""The loss of a detector with anchors: boxes, objectness and classes."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from pitwatch_training.batches import Batch
from pitwatch_training.designs import PaperRecipe
from pitwatch_training.overlap import ciou_loss, iou, middles, sides

MAX_RATIO = 4.0  # of a box's side to its anchor's, either way
FOCAL_ALPHA, FOCAL_GAMMA = 0.25, 2.0
IOU_ALPHA = 3.0
LEAST_OBJECTNESS = 0.3  # that a cell with an object is taught, however poor its box still is
WEIGHTS = {"boxes": 2.0, "objectness": 1.0, "classes": 0.5}
MIN_NORMALISER = 16.0


def focal_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Lin and others, 2017. A target may lie between 0 and 1."""
    balance = FOCAL_ALPHA * target + (1 - FOCAL_ALPHA) * (1 - target)
    return balance * (logits.sigmoid() - target).abs() ** FOCAL_GAMMA * entropy(logits, target)


def entropy(logits: Tensor, target: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, target, reduction="none")


def decode(raw: Tensor, cells: Tensor, anchors: Tensor, stride: int) -> Tensor:
    """Four raw values to a box. Its centre may leave the cell by half of one."""
    bounded = 2 * raw.sigmoid()
    centres = (cells + bounded[..., :2] - 0.5) * stride
    halves = bounded[..., 2:].square() * anchors / 2
    return torch.cat([centres - halves, centres + halves], -1)


def matching_anchors(boxes: Tensor, anchors: Tensor) -> Tensor:
    """By object, level and anchor. The best one matches however badly it fits."""
    ratios = sides(boxes)[:, None, None] / anchors
    worst = ratios.maximum(1 / ratios).amax(-1)
    return (worst < MAX_RATIO) | (worst == worst.amin((1, 2), keepdim=True))


def nearest_cells(boxes: Tensor, stride: int) -> Tensor:
    """By object, three of (column, row): its centre's cell, and the nearer neighbour each way."""
    place = middles(boxes) / stride
    own = place.floor()
    steps = torch.diag_embed(2.0 * (place - own >= 0.5) - 1)
    return (own[:, None] + F.pad(steps, (0, 0, 1, 0))).long()


def box_loss(kind: str, found: Tensor, truth: Tensor, stride: int) -> Tensor:
    if kind == "squares":  # YOLOv3's: on the centre in cells, and the logarithms of the sides
        apart = (middles(found) - middles(truth)) / stride
        scale = (sides(found).clamp(min=1e-3) / sides(truth)).log()
        return (apart.square() + scale.square()).sum(-1)
    return ciou_loss(found, truth, IOU_ALPHA if kind == "alpha-ciou" else 1.0)


def anchored_losses(
    grids: Sequence[Tensor], anchors: Tensor, batch: Batch, recipe: PaperRecipe
) -> dict[str, Tensor]:
    """Grids are picture, row, column, anchor, then a box, its objectness and the classes."""
    score_loss = focal_loss if recipe.focal else entropy
    matches, truth = matching_anchors(batch.boxes, anchors), batch.boxes[:, None, None]
    classes = batch.labels[:, None] == torch.arange(len(recipe.labels), device=anchors.device)
    all_known = batch.known.all(-1)
    parts = []
    for level, (grid, stride) in enumerate(zip(grids, recipe.strides, strict=True)):
        _, rows, columns, count, _ = grid.shape
        cells = nearest_cells(batch.boxes, stride)
        x, y = cells[..., 0].clamp(0, columns - 1), cells[..., 1].clamp(0, rows - 1)
        inside = (x == cells[..., 0]) & (y == cells[..., 1])
        taught = inside[..., None] & matches[:, None, level]  # object, cell, anchor
        places = (batch.pictures[:, None] * rows + y) * columns + x
        raw = grid.flatten(0, 2).index_select(0, places.flatten()).unflatten(0, places.shape)
        found = decode(raw[..., :4], cells[:, :, None], anchors[level], stride)

        quality = iou(found.detach(), truth).clamp(min=LEAST_OBJECTNESS) * taught
        target = quality.new_zeros(len(grid) * rows * columns, count)
        spread = places.flatten()[:, None].expand(-1, count)
        target = target.scatter_reduce(0, spread, quality.flatten(0, 1), "amax")
        target = target.view(grid.shape[:4])
        step = all_known.shape[1] // rows
        known = all_known[:, step // 2 :: step, step // 2 :: step, None] | (target > 0)
        wanted = classes[:, None, None].expand_as(raw[..., 5:]).float()
        terms = (
            box_loss(recipe.box_loss, found, truth, stride) * taught,
            score_loss(grid[..., 4], target) * known,
            score_loss(raw[..., 5:], wanted).sum(-1) * taught,
            taught.float(),
        )
        parts.append(torch.stack([term.sum() for term in terms]))
    *sums, positives = torch.stack(parts).sum(0)
    pairs = zip(WEIGHTS.items(), sums, strict=True)
    return {name: w * total / positives.clamp(min=MIN_NORMALISER) for (name, w), total in pairs}
