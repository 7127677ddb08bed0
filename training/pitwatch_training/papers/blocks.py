"""The blocks that the YOLO families are made of."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Activation = Callable[[], nn.Module]


def unit(
    act: Activation, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, dilation: int = 1
) -> nn.Sequential:
    padding = (kernel - 1) // 2 * dilation
    conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), act())


def upsampled(features: Tensor, factor: int = 2) -> Tensor:
    return F.interpolate(features, scale_factor=float(factor)).to(features.dtype)


class Bottleneck(nn.Module):
    """Darknet-53's (Redmon and Farhadi, 2018)."""

    def __init__(self, act: Activation, width: int, inner: int, residual: bool = True) -> None:
        super().__init__()
        self.layers = nn.Sequential(unit(act, width, inner), unit(act, inner, width, 3))
        self.residual = residual

    def forward(self, features: Tensor) -> Tensor:
        made: Tensor = self.layers(features)
        return features + made if self.residual else made


class CrossStage(nn.Module):
    """Half of the channels go through the bottlenecks, and half around (Wang and others, 2020)."""

    def __init__(
        self, act: Activation, inputs: int, outputs: int, repeats: int, residual: bool = True
    ) -> None:
        super().__init__()
        half = outputs // 2
        blocks = (Bottleneck(act, half, half, residual) for _ in range(repeats))
        self.through = nn.Sequential(unit(act, inputs, half), *blocks)
        self.around = unit(act, inputs, half)
        self.join = unit(act, 2 * half, outputs)

    def forward(self, features: Tensor) -> Tensor:
        joined: Tensor = self.join(torch.cat([self.through(features), self.around(features)], 1))
        return joined


class Aggregation(nn.Module):
    """YOLOv7's ELAN (Wang and others, 2023): a chain of layers, tapped along its length."""

    def __init__(
        self, act: Activation, inputs: int, inner: int, outputs: int, taps: int, between: int
    ) -> None:
        super().__init__()
        self.starts = nn.ModuleList(unit(act, inputs, inner) for _ in range(2))
        self.chain = nn.ModuleList(
            nn.Sequential(*(unit(act, inner, inner, 3) for _ in range(between)))
            for _ in range(taps)
        )
        self.join = unit(act, (2 + taps) * inner, outputs)

    def forward(self, features: Tensor) -> Tensor:
        tapped = [start(features) for start in self.starts]
        for link in self.chain:
            tapped.append(link(tapped[-1]))
        joined: Tensor = self.join(torch.cat(tapped, 1))
        return joined


class PooledDown(nn.Module):
    """YOLOv7 halves a grid twice over, by pooling and by a stride, and keeps both."""

    def __init__(self, act: Activation, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.pooled = nn.Sequential(nn.MaxPool2d(2), unit(act, inputs, half))
        self.strided = nn.Sequential(unit(act, inputs, half), unit(act, half, half, 3, 2))

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.pooled(features), self.strided(features)], 1)


class PyramidPooling(nn.Module):
    """Maxima over 5, 9 and 13 cells (He and others, 2015), as three of 5 in a row."""

    def __init__(self, act: Activation, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow = unit(act, inputs, outputs // 2)
        self.join = unit(act, 2 * outputs, outputs)

    def forward(self, features: Tensor) -> Tensor:
        pooled = [self.narrow(features)]
        for _ in range(3):
            pooled.append(F.max_pool2d(pooled[-1], 5, 1, 2))
        joined: Tensor = self.join(torch.cat(pooled, 1))
        return joined
