"""The network: a salient branch, a branch with the salient part erased, and multiple instances."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pitwatch_training.papers.attention import SqueezeExcitation

ERASE_ABOVE = 0.6  # of a class's peak activation
SQUEEZE = 4
SURROUND = 0.25  # of a proposal's side, on each side of it
MAX_TILT = 0.5  # in logits
EPSILON = 1e-6


class Maps(NamedTuple):
    features: Tensor  # channel, row, column: both branches', fused
    salient: Tensor  # class, row, column
    secondary: Tensor | None

    @property
    def heat(self) -> Tensor:
        """From 0 to 1 for each class: where either branch looks."""
        heat = normalised(self.salient)
        return heat if self.secondary is None else heat.maximum(normalised(self.secondary))


def normalised(maps: Tensor) -> Tensor:
    maps = maps.detach().relu()
    return maps / (maps.amax((1, 2), keepdim=True) + EPSILON)


class ChannelSelection(nn.Module):
    """A 1x1 convolution, then squeeze and excitation."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(width, width, 1)
        self.excite = SqueezeExcitation(width, SQUEEZE)

    def forward(self, features: Tensor) -> Tensor:
        selected: Tensor = self.excite(self.mix(features).relu())
        return selected


class Branch(nn.Module):
    """Its class scores are the global average of its maps, so it has no fully connected layer."""

    def __init__(self, inputs: int, width: int, classes: int, selecting: bool) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(inputs, width, 1),
            nn.ReLU(),
            nn.Conv2d(width, width, 3, padding=1),
            nn.ReLU(),
            ChannelSelection(width) if selecting else nn.Identity(),
        )
        self.classes = nn.Conv2d(width, classes, 1, bias=False)
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        own = self.body(features)
        return own, self.classes(own)

    def logits(self, maps: Tensor) -> Tensor:
        return maps.mean((1, 2)) + self.bias


class WeakDetector(nn.Module):
    """One picture at a time, since each has its own shape and its own proposals."""

    def __init__(
        self, inputs: int, width: int, classes: int, second: bool = True, selecting: bool = True
    ) -> None:
        super().__init__()
        self.salient = Branch(inputs, width, classes, selecting)
        self.secondary = Branch(inputs, width, classes, selecting) if second else None
        self.what = nn.Linear(width, classes)
        self.where = nn.Linear(width, classes, bias=False)

    def forward(self, features: Tensor, shows: Tensor | None = None) -> Maps:
        """It erases the classes that the picture shows or, if not told, seems to show."""
        fused, salient = self.salient(features)
        if self.secondary is None:
            return Maps(fused, salient, None)
        present = self.salient.logits(salient) > 0 if shows is None else shows > 0
        erased = (normalised(salient) * present[:, None, None]).amax(0) > ERASE_ABOVE
        own, secondary = self.secondary(features * ~erased)
        return Maps(fused + own, salient, secondary)

    def score_proposals(self, maps: Maps, boxes: Tensor, priors: Tensor | None) -> Tensor:
        """By proposal and class: what it shows, times its share of the class (WSDDN, 2016).

        The share goes by how a proposal differs from its surroundings (ContextLocNet, 2016).
        By its inside alone, the most telling scrap of an object would beat the whole.
        """
        reach = (boxes[:, 2:] - boxes[:, :2]) * SURROUND
        wider = torch.cat([boxes[:, :2] - reach, boxes[:, 2:] + reach], 1)
        inner, inner_area = box_sums(maps.features, boxes)
        outer, _ = box_sums(maps.features, wider)
        inside = inner / inner_area
        # Beyond the picture's edge there is nothing, and that counts as surroundings too.
        around = (outer - inner) / (inner_area * ((1 + 2 * SURROUND) ** 2 - 1))
        claims = self.where(inside - around)
        if priors is not None:
            # A few hundred pictures teach it to trust some scrap, so it may only tilt the priors.
            claims = (
                MAX_TILT * (claims / MAX_TILT).tanh()
                + (priors[:, None] * fit(maps.heat, boxes) + EPSILON).log()
            )
        scores: Tensor = self.what(inside).sigmoid() * claims.softmax(0)
        return scores

    def loss(self, maps: Maps, scores: Tensor | None, shows: Tensor) -> Tensor:
        """The salient branch's, the secondary's and the whole network's."""
        total = F.binary_cross_entropy_with_logits(self.salient.logits(maps.salient), shows)
        if self.secondary is not None and maps.secondary is not None:
            logits = self.secondary.logits(maps.secondary)
            total = total + F.binary_cross_entropy_with_logits(logits, shows)
        if scores is not None:
            total = total + F.binary_cross_entropy(scores.sum(0).clamp(EPSILON, 1 - EPSILON), shows)
        return total


def fit(heat: Tensor, boxes: Tensor) -> Tensor:
    """By box and class: the intersection over union of the box and the heat."""
    shared, areas = box_sums(heat, boxes)
    return shared.clamp(min=0) / (areas + heat.sum((1, 2)) - shared)


def box_sums(features: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Exact sums and areas over boxes in fractions of the map, from an integral image."""
    rows, columns = features.shape[1:]
    integral = F.pad(features.cumsum(1).cumsum(2), (1, 0, 1, 0))
    corners = boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]].clamp(0, 1) * 2 - 1
    values = F.grid_sample(integral[None], corners[None], align_corners=True)[0]
    sums = values[..., 0] - values[..., 1] - values[..., 2] + values[..., 3]
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1, keepdim=True) * rows * columns
    return sums.T, areas.clamp(min=EPSILON)
