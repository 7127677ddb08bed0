"""One trunk, several heads: the network that every shipped detector is a part of."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pitwatch_training.backbones import MobileBackbone, WholeBackbone
from pitwatch_training.designs import STRIDES, HeadRecipe, NetworkRecipe
from pitwatch_training.toning import ToneTuner

PRIOR_SCORE = 0.01
PRIOR_LOGIT = math.log(PRIOR_SCORE / (1 - PRIOR_SCORE))
MAX_LOG_DISTANCE = 6.0
CONTEXT_WIDTH = 64


class Cells(NamedTuple):
    """What a head says at every cell of its grids, the grids laid end to end."""

    logits: Tensor  # batch, cell, label
    boxes: Tensor  # batch, cell, (x0, y0, x1, y1) in pixels
    centres: Tensor  # cell, (x, y) in pixels
    strides: Tensor  # cell


class Insides(NamedTuple):
    """All that a network makes of some pictures. Features are at strides 8, 16 and 32."""

    stages: list[Tensor]
    levels: list[Tensor]
    cells: dict[str, Cells]  # by head


def conv_relu(inputs: int, outputs: int, kernel: int, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, 1, kernel // 2 * dilation, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Pyramid(nn.Module):
    """Top-down (Lin and others, 2017)."""

    def __init__(self, inputs: Sequence[int], widths: Sequence[int]) -> None:
        super().__init__()
        self.lateral = nn.ModuleList(map(conv_relu, inputs, widths, (1, 1, 1)))
        self.narrow = nn.ModuleList(map(conv_relu, widths[1:], widths[:2], (1, 1)))
        self.blend = nn.ModuleList(conv_relu(width, width, 3) for width in widths)
        self.context = _wide_view(widths[2])

    def forward(self, stages: Sequence[Tensor]) -> list[Tensor]:
        levels = [lateral(stage) for lateral, stage in zip(self.lateral, stages, strict=True)]
        levels[2] = self.blend[2](levels[2] + self.context(levels[2]))
        for level in (1, 0):
            above = F.interpolate(self.narrow[level](levels[level + 1]), scale_factor=2.0)
            levels[level] = self.blend[level](levels[level] + above.to(levels[level].dtype))
        return levels


def _wide_view(width: int) -> nn.Sequential:
    """Dilated layers, so that a cell sees the whole of a large fire or body. They start silent."""
    inner, last = CONTEXT_WIDTH, nn.BatchNorm2d(width)
    nn.init.zeros_(last.weight)
    out = nn.Conv2d(inner, width, 1, bias=False)
    return nn.Sequential(conv_relu(width, inner, 3, 2), conv_relu(inner, inner, 3, 3), out, last)


class Head(nn.Module):
    """Each cell scores every label and measures its distance to a box's sides (FCOS, 2019)."""

    def __init__(self, recipe: HeadRecipe, pyramid_widths: Sequence[int]) -> None:
        super().__init__()
        self.strides = recipe.strides
        self.towers = nn.ModuleList()
        for stride in recipe.strides:
            last = nn.Conv2d(recipe.width, len(recipe.labels) + 4, 1)
            assert last.bias is not None
            nn.init.normal_(last.weight, std=0.01)
            nn.init.constant_(last.bias[:-4], PRIOR_LOGIT)
            nn.init.constant_(last.bias[-4:], 1.0)
            inputs = pyramid_widths[STRIDES.index(stride)]
            self.towers.append(nn.Sequential(conv_relu(inputs, recipe.width, 3), last))

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        """A grid for each stride. Its channels are the labels' logits, then four log distances."""
        pairs = zip(self.strides, self.towers, strict=True)
        return [tower(levels[STRIDES.index(stride)]) for stride, tower in pairs]


def lay_out(grids: Sequence[Tensor], strides: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
    """The grids end to end (batch, channel, cell), and each cell's centre and outward steps.

    Both of those are given for each of a box's four sides.
    """
    centres, steps = [], []
    for stride, grid in zip(strides, grids, strict=True):
        rows, columns = (torch.arange(n, device=grid.device) + 0.5 for n in grid.shape[2:])
        x, y = torch.meshgrid(columns * stride, rows * stride, indexing="xy")
        step = torch.full_like(x, stride)
        centres.append(torch.stack([x, y, x, y], -1).flatten(0, 1))
        steps.append(torch.stack([-step, -step, step, step], -1).flatten(0, 1))
    values = torch.cat([grid.float().flatten(2) for grid in grids], 2)
    return values, torch.cat(centres), torch.cat(steps)


def decode_boxes(log_distances: Tensor, centres: Tensor, steps: Tensor) -> Tensor:
    return centres + log_distances.clamp(max=MAX_LOG_DISTANCE).exp() * steps


def decode_cells(grids: Sequence[Tensor], strides: Sequence[int]) -> Cells:
    values, centres, steps = lay_out(grids, strides)
    values = values.transpose(1, 2)
    boxes = decode_boxes(values[..., -4:], centres, steps)
    return Cells(values[..., :-4], boxes, centres[:, :2], steps[:, -1])


class Network(nn.Module):
    """It takes bytes shaped batch, height, width, BGR, with sides that divide by 32."""

    def __init__(self, recipe: NetworkRecipe, pretrained: bool = False) -> None:
        super().__init__()
        self.recipe = recipe
        self.tuner = ToneTuner() if recipe.enhanced else None
        self.backbone = (MobileBackbone if recipe.is_mobile else WholeBackbone)(recipe, pretrained)
        self.pyramid = Pyramid(self.backbone.widths, recipe.pyramid_widths)
        self.heads = nn.ModuleDict(
            {name: Head(head, recipe.pyramid_widths) for name, head in recipe.heads.items()}
        )

    def forward(self, pictures: Tensor) -> dict[str, list[Tensor]]:
        """Each head's grids, from pictures that have had their tone curves."""
        levels = self.pyramid(self.backbone(pictures.permute(0, 3, 1, 2).float()))
        return {name: head(levels) for name, head in self.heads.items()}

    def toned(self, pictures: Tensor) -> Tensor:
        return pictures if self.tuner is None else self.tuner.toned(pictures)

    def insides(self, pictures: Tensor) -> Insides:
        kind = next(self.backbone.parameters()).dtype
        stages = self.backbone(self.toned(pictures).permute(0, 3, 1, 2).to(kind))
        levels = self.pyramid(stages)
        cells = {
            name: decode_cells(self.heads[name](levels), head.strides)
            for name, head in self.recipe.heads.items()
        }
        return Insides(stages, levels, cells)
