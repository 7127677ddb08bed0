"""Post-processing as a network of fixed shapes, so that it is exported with each head."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pitwatch.models.repository import MAX_BOXES
from pitwatch_training.designs import HeadRecipe
from pitwatch_training.network import decode_boxes, lay_out

NEAR_PEAK, NEAR_SHAPELESS_PEAK = 0.3, 0.45  # in logits
SAME_OBJECT_IOU = 0.5
LABEL_SPACING_PX = 16_384.0  # boxes of different labels are moved this far apart


class BestBoxes(nn.Module):
    """A head's grids to rows of x0, y0, x1, y1, score, label; spare and beaten rows score 0.

    Suppression is by one matrix of overlaps (Fast NMS, Bolya and others, 2019). A box that
    survives becomes the weighted mean of those that it stands for, which steadies it.

    A runtime spends more on starting a step this small than on doing it, so there are few.
    """

    def __init__(
        self, head: HeadRecipe, decode: Callable[[Tensor, Tensor, Tensor], Tensor] = decode_boxes
    ) -> None:
        """`decode` makes boxes of a cell's last four channels and its place."""
        super().__init__()
        self.decode = decode
        self.strides = head.strides
        self.near_peak = NEAR_SHAPELESS_PEAK if head.shapeless else NEAR_PEAK
        self.candidates = head.candidates
        self.better: Tensor
        better = torch.ones(head.candidates, head.candidates).tril(-1)
        self.register_buffer("better", better, persistent=False)

    def forward(self, *grids: Tensor) -> Tensor:
        values, centres, steps = lay_out(grids, self.strides)
        kinds, count = values.shape[1] - 4, values.shape[2]
        logits, distances = values.split([kinds, 4], 1)
        # A few cells for each object, or a large plume would take every place from a small flame.
        peaks = [F.max_pool2d(grid[:, :-4], 3, 1, 1).flatten(2) for grid in grids]
        logits = logits - 100 * (torch.cat(peaks, 2) - logits > self.near_peak).float()
        logits, chosen = logits.flatten(1).topk(self.candidates)

        # From here on all is by batch, channel and candidate. The table is a constant of the size.
        places = torch.cat([centres, steps], 1)
        table = torch.cat([F.pad(places, (0, 1), value=label) for label in range(kinds)])
        centres, steps, labels = F.embedding(chosen, table).mT.split([4, 4, 1], 1)
        cells = chosen.fmod(count)[:, None].expand(-1, 4, -1)
        boxes = self.decode(distances.gather(2, cells), centres, steps)
        scores = logits.sigmoid()[:, None]

        same = _same_object(boxes + labels * LABEL_SPACING_PX)
        beaten = (same * self.better).amax(2)[:, None]
        # Sums, not a matrix product, which a runtime would feel free to round to bf16.
        votes = same * (scores.square() + 1e-9)
        totals = (votes[:, None] * boxes[:, :, None]).sum(3)
        steadied = totals / votes.sum(2)[:, None].clamp(min=1e-12)
        rows = torch.cat([steadied, scores * (1 - beaten), labels], 1).mT
        return F.pad(rows, (0, 0, 0, MAX_BOXES - self.candidates))


def _same_object(boxes: Tensor) -> Tensor:
    """1 for each pair of boxes that overlap by more than SAME_OBJECT_IOU, else 0."""
    x0, y0, x1, y1 = boxes.split(1, 1)

    def shared(low: Tensor, high: Tensor) -> Tensor:
        return (high.minimum(high.mT) - low.maximum(low.mT)).relu()

    # IoU > t, rearranged so that nothing is divided.
    part = (x1 - x0) * (y1 - y0) * (SAME_OBJECT_IOU / (1 + SAME_OBJECT_IOU))
    return torch.gt(shared(x0, x1) * shared(y0, y1), part + part.mT).float()
