"""belt-fire's fusion of squeeze-and-excitation with a context pyramid.

The paper breaks off where this module begins, so its design is ours. It says only that shallow
features lack what tells a small flame, and that context is to make up for it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pitwatch_training.papers.attention import SqueezeExcitation
from pitwatch_training.papers.blocks import Activation, unit, upsampled

DILATIONS = (2, 4)


class ContextPyramid(nn.Module):
    """Adds to the finest level its surroundings and every coarser level, weighted by channel."""

    def __init__(self, act: Activation, widths: Sequence[int]) -> None:
        super().__init__()
        fine, part = widths[0], max(8, widths[0] // 2)
        self.around = nn.ModuleList(unit(act, fine, part, 3, 1, gap) for gap in DILATIONS)
        self.coarser = nn.ModuleList(unit(act, width, part) for width in widths[1:])
        joined = fine + part * (len(self.around) + len(self.coarser))
        self.fuse = nn.Sequential(SqueezeExcitation(joined), unit(act, joined, fine))

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        fine, *rest = levels
        parts = [fine, *(layer(fine) for layer in self.around)]
        for place, (layer, level) in enumerate(zip(self.coarser, rest, strict=True), start=1):
            parts.append(upsampled(layer(level), 2**place))
        return [fine + self.fuse(torch.cat(parts, 1)), *rest]
