"""A standalone detector with anchors, put together as its recipe says."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from pitwatch.errors import BadInput
from pitwatch_training.batches import Batch
from pitwatch_training.designs import HeadRecipe, PaperRecipe
from pitwatch_training.mosaic import Mosaics
from pitwatch_training.network import PRIOR_LOGIT
from pitwatch_training.papers.anchors import COCO, FITTINGS
from pitwatch_training.papers.context import ContextPyramid
from pitwatch_training.papers.enhancement import ENHANCEMENTS
from pitwatch_training.papers.families import FAMILIES, Backbone, Neck
from pitwatch_training.papers.losses import anchored_losses, decode
from pitwatch_training.suppression import BestBoxes

ANCHORS = 3  # at each stride
MEASURED_BOXES, MEASURED_CANVASES = 2000, 500
SPARE_ROWS = 32  # so that the smallest picture still has as many cells as there are candidates


class PaperNetwork(nn.Module):
    """From bytes shaped batch, height, width, BGR, with sides that divide by 64, to rows."""

    def __init__(self, recipe: PaperRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        family = FAMILIES[recipe.family](recipe)
        self.enhance = ENHANCEMENTS[recipe.enhancement]()
        self.backbone = Backbone(family, recipe)
        self.neck = Neck(family, recipe.strides)
        widths = self.neck.widths
        self.context = ContextPyramid(family.act, widths) if recipe.context else nn.Identity()
        self.heads = nn.ModuleList(self._head(*family.tower(width)) for width in widths)
        self.anchors: Tensor
        anchors = [COCO.get(stride, COCO[8]) for stride in recipe.strides]
        self.register_buffer("anchors", torch.tensor(anchors, dtype=torch.float32))
        head = HeadRecipe.model_construct(labels=recipe.labels, strides=recipe.strides)
        self.best = BestBoxes(head, decode=_as_given)

    def _head(self, tower: nn.Module, width: int) -> nn.Module:
        last = nn.Conv2d(width, ANCHORS * (5 + len(self.recipe.labels)), 1)
        assert last.bias is not None
        nn.init.normal_(last.weight, std=0.01)
        nn.init.zeros_(last.bias)
        nn.init.constant_(last.bias.view(ANCHORS, -1)[:, 4], PRIOR_LOGIT)
        return nn.Sequential(tower, last)

    def fit_anchors(self, mosaics: Mosaics) -> None:
        """To the boxes as training shows them, after cropping and scaling."""
        if self.recipe.anchors not in FITTINGS:
            return
        boxes = np.zeros((0, 4))
        for _ in range(MEASURED_CANVASES):
            canvas = mosaics.draw()
            boxes = np.vstack([boxes, canvas.boxes[canvas.labels < len(self.recipe.labels)]])
            if len(boxes) >= MEASURED_BOXES:
                break
        if not len(boxes):
            raise BadInput("The recipe's sets have no boxes to fit anchors to")
        fit, count = FITTINGS[self.recipe.anchors], ANCHORS * len(self.recipe.strides)
        fitted = fit(boxes[:, 2:] - boxes[:, :2], count, mosaics.rng)
        self.anchors.copy_(torch.from_numpy(fitted).view(self.anchors.shape))

    def grids(self, pictures: Tensor) -> list[Tensor]:
        enhanced = self.enhance(pictures.permute(0, 3, 1, 2).float() / 255)
        levels: Sequence[Tensor] = self.context(self.neck(self.backbone(enhanced)))
        grids = (head(level) for head, level in zip(self.heads, levels, strict=True))
        return [grid.float().permute(0, 2, 3, 1).unflatten(3, (ANCHORS, -1)) for grid in grids]

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        return anchored_losses(self.grids(batch.pixels), self.anchors, batch, self.recipe)

    def forward(self, pictures: Tensor) -> Tensor:
        levels = zip(self.grids(pictures), self.anchors, self.recipe.strides, strict=True)
        *grids, last = (_surest_anchors(*level) for level in levels)
        rows: Tensor = self.best(
            *grids, nn.functional.pad(last, (0, 0, 0, SPARE_ROWS), value=-30.0)
        )
        return rows


def _surest_anchors(grid: Tensor, anchors: Tensor, stride: int) -> Tensor:
    """By picture, channel, row and column: each label's logit, then the box."""
    rows, columns = (torch.arange(n, device=grid.device) for n in grid.shape[1:3])
    cells = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)[:, :, None]
    scores = grid[..., 4:5].sigmoid() * grid[..., 5:].sigmoid()
    values = torch.cat([scores, decode(grid[..., :4], cells, anchors, stride)], -1)
    surest = scores.amax(-1, keepdim=True).argmax(3, keepdim=True)
    values = values.gather(3, surest.expand(-1, -1, -1, 1, values.shape[-1]))[:, :, :, 0]
    values = values.permute(0, 3, 1, 2)
    return torch.cat([values[:, :-4].logit(1e-6), values[:, -4:]], 1)


def _as_given(boxes: Tensor, *_places: Tensor) -> Tensor:
    return boxes
