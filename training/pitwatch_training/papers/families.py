"""The backbones and necks of YOLOv3, v4, v5 and v7, from their papers' tables."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn

from pitwatch_training.designs import PaperRecipe
from pitwatch_training.papers.attention import BiLevelRouting, Cbam, SimAm
from pitwatch_training.papers.blocks import (
    Activation,
    Aggregation,
    Bottleneck,
    CrossStage,
    PooledDown,
    PyramidPooling,
    unit,
    upsampled,
)


class Darknet:
    """YOLOv3. Each family says how a stage is made, and how the neck merges two levels."""

    act: Activation = partial(nn.LeakyReLU, 0.1, inplace=True)
    bottom_up = False
    repeats = {2: 1, 4: 2, 8: 8, 16: 8, 32: 4}  # noqa: RUF012 - by stride

    def __init__(self, recipe: PaperRecipe) -> None:
        self._recipe = recipe
        self.act = type(self).act

    def scaled(self, width: int) -> int:
        return max(8, round(width * self._recipe.width / 8) * 8)

    def repeated(self, count: int) -> int:
        return max(1, round(count * self._recipe.depth))

    def stage_width(self, stride: int) -> int:
        return self.scaled(32 * stride)

    def neck_width(self, stride: int) -> int:
        return self.scaled(16 * stride)

    def stem(self) -> nn.Module:
        """From the picture to stride 2."""
        return nn.Sequential(unit(self.act, 3, self.stage_width(1), 3), self.stage(2))

    def stage(self, stride: int) -> nn.Module:
        width, count = self.stage_width(stride), self.repeated(self.repeats[stride])
        blocks = (Bottleneck(self.act, width, width // 2) for _ in range(count))
        return nn.Sequential(self.down(self.stage_width(stride // 2), width), *blocks)

    def down(self, inputs: int, outputs: int) -> nn.Module:
        return unit(self.act, inputs, outputs, 3, 2)

    def top(self, inputs: int, outputs: int) -> nn.Module:
        return self.merge(inputs, outputs)

    def merge(self, inputs: int, outputs: int) -> nn.Module:
        pairs = (
            (unit(self.act, outputs, 2 * outputs, 3), unit(self.act, 2 * outputs, outputs))
            for _ in range(self.repeated(2))
        )
        return nn.Sequential(unit(self.act, inputs, outputs), *(u for pair in pairs for u in pair))

    def tower(self, width: int) -> tuple[nn.Module, int]:
        """What comes before a level's predictions, and its width."""
        return unit(self.act, width, 2 * width, 3), 2 * width


class CspDarknet(Darknet):
    """YOLOv4 (Bochkovskiy and others, 2020)."""

    act: Activation = nn.Mish
    bottom_up = True

    def stage(self, stride: int) -> nn.Module:
        width, count = self.stage_width(stride), self.repeated(self.repeats[stride])
        down = self.down(self.stage_width(stride // 2), width)
        return nn.Sequential(down, CrossStage(self.act, width, width, count))

    def top(self, inputs: int, outputs: int) -> nn.Module:
        pooling = PyramidPooling(self.act, inputs, outputs)
        return nn.Sequential(pooling, self.merge(outputs, outputs))


class YoloV5(CspDarknet):
    act: Activation = partial(nn.SiLU, inplace=True)
    repeats = {4: 3, 8: 6, 16: 9, 32: 3}  # noqa: RUF012

    def neck_width(self, stride: int) -> int:
        return self.stage_width(stride)

    def stem(self) -> nn.Module:
        return unit(self.act, 3, self.stage_width(2), 6, 2)

    def top(self, inputs: int, outputs: int) -> nn.Module:
        return PyramidPooling(self.act, inputs, outputs)

    def merge(self, inputs: int, outputs: int) -> nn.Module:
        return CrossStage(self.act, inputs, outputs, self.repeated(3), residual=False)

    def tower(self, width: int) -> tuple[nn.Module, int]:
        return nn.Identity(), width


class YoloV7(CspDarknet):
    act: Activation = partial(nn.SiLU, inplace=True)

    def stage_width(self, stride: int) -> int:
        return self.scaled(min(1024, 64 * stride) if stride > 2 else 32 * stride)

    def stem(self) -> nn.Module:
        first, second = self.stage_width(1), self.stage_width(2)
        layers = (3, first, 3), (first, second, 3, 2), (second, second, 3)
        return nn.Sequential(*(unit(self.act, *layer) for layer in layers))

    def stage(self, stride: int) -> nn.Module:
        inputs, width = self.stage_width(stride // 2), self.stage_width(stride)
        middle = 2 * inputs if stride == 4 else inputs
        down = unit(self.act, inputs, middle, 3, 2) if stride == 4 else self.down(inputs, middle)
        block = Aggregation(self.act, middle, max(8, width // 4), width, 2, self.repeated(2))
        return nn.Sequential(down, block)

    def down(self, inputs: int, outputs: int) -> nn.Module:
        return PooledDown(self.act, inputs, outputs)

    def merge(self, inputs: int, outputs: int) -> nn.Module:
        return Aggregation(self.act, inputs, max(8, outputs // 2), outputs, self.repeated(4), 1)


FAMILIES = {"yolov3": Darknet, "yolov4": CspDarknet, "yolov5": YoloV5, "yolov7": YoloV7}


class Backbone(nn.Module):
    """It stops at the recipe's coarsest stride. Attention follows each stage."""

    def __init__(self, family: Darknet, recipe: PaperRecipe) -> None:
        super().__init__()
        self.stem = family.stem()
        self.given = len(recipe.strides)
        self.stages = nn.ModuleList()
        for stride in (s for s in (4, 8, 16, 32) if s <= recipe.strides[-1]):
            width = family.stage_width(stride)
            attentions: dict[str, Callable[[], nn.Module]] = {
                "none": nn.Identity,
                "cbam": partial(Cbam, width),
                "simam": SimAm,
                "routing": partial(BiLevelRouting, width, stride),
            }
            self.stages.append(nn.Sequential(family.stage(stride), attentions[recipe.attention]()))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = [self.stem(pictures)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[-self.given :]


class Neck(nn.Module):
    """Top-down (Lin and others, 2017), then in most families bottom-up (Liu and others, 2018)."""

    def __init__(self, family: Darknet, strides: Sequence[int]) -> None:
        super().__init__()
        self.widths = widths = [family.neck_width(stride) for stride in strides]
        inputs = [family.stage_width(stride) for stride in strides]
        self.top = family.top(inputs[-1], widths[-1])
        self.narrow, self.downward, self.shrink, self.upward = (nn.ModuleList() for _ in range(4))
        for given, (fine, coarse) in zip(inputs, pairwise(widths), strict=False):
            self.narrow.append(unit(family.act, coarse, fine))
            self.downward.append(family.merge(given + fine, fine))
            if family.bottom_up:
                self.shrink.append(family.down(fine, fine))
                self.upward.append(family.merge(fine + coarse, coarse))

    def forward(self, stages: Sequence[Tensor]) -> list[Tensor]:
        levels = [*stages[:-1], self.top(stages[-1])]
        for level in reversed(range(len(self.narrow))):
            above = upsampled(self.narrow[level](levels[level + 1]))
            levels[level] = self.downward[level](torch.cat([levels[level], above], 1))
        for level, (shrink, merge) in enumerate(zip(self.shrink, self.upward, strict=True)):
            levels[level + 1] = merge(torch.cat([levels[level + 1], shrink(levels[level])], 1))
        return levels
