"""Four kinds of attention. Each gives features of the shape that it takes."""

import torch
from torch import Tensor, nn

from pitwatch.models.repository import PAD_TO_PX

SIMAM_LAMBDA = 1e-4
ROUTED_REGIONS = 4
HEAD_WIDTH = 32


def _squeezed(width: int, reduction: int) -> nn.Sequential:
    inner = max(4, width // reduction)
    return nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width))


class SqueezeExcitation(nn.Module):
    """Hu and others, 2018. It takes a batch or one picture."""

    def __init__(self, width: int, reduction: int = 16) -> None:
        super().__init__()
        self.excite = _squeezed(width, reduction)

    def forward(self, features: Tensor) -> Tensor:
        weights: Tensor = self.excite(features.mean((-2, -1))).sigmoid()
        return features * weights[..., None, None]


class Cbam(nn.Module):
    """Channels are weighted, and then places (Woo and others, 2018)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channels = _squeezed(width, 16)
        self.places = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        weights = self.channels(features.mean((2, 3))) + self.channels(features.amax((2, 3)))
        features = features * weights.sigmoid()[..., None, None]
        pooled = torch.stack([features.mean(1), features.amax(1)], 1)
        weighted: Tensor = features * self.places(pooled).sigmoid()
        return weighted


class SimAm(nn.Module):
    """A value counts by how far it stands from the rest of its channel (Yang and others, 2021)."""

    def forward(self, features: Tensor) -> Tensor:
        others = features.shape[2] * features.shape[3] - 1
        squares = (features - features.mean((2, 3), keepdim=True)).square()
        variance = squares.sum((2, 3), keepdim=True) / others
        weights = (squares / (4 * (variance + SIMAM_LAMBDA)) + 0.5).sigmoid()
        return features * weights.to(features.dtype)


def routed_attention(
    queries: Tensor, keys: Tensor, values: Tensor, heads: int, routes: int
) -> Tensor:
    """Each is batch, region, token, channel. A token attends to the regions nearest its own's."""
    batch, regions, _, width = queries.shape
    affinity = queries.detach().mean(2) @ keys.detach().mean(2).transpose(1, 2)
    firsts = torch.arange(batch, device=queries.device)[:, None, None] * regions
    chosen = (affinity.topk(routes).indices + firsts).flatten()

    def by_head(tokens: Tensor) -> Tensor:
        return tokens.reshape(batch * regions, -1, heads, width // heads).transpose(1, 2)

    keys, values = (by_head(one.flatten(0, 1).index_select(0, chosen)) for one in (keys, values))
    weights: Tensor = (by_head(queries) * (width // heads) ** -0.5 @ keys.transpose(2, 3)).softmax(
        -1
    )
    return (weights.to(values.dtype) @ values).transpose(1, 2).reshape(queries.shape)


class BiLevelRouting(nn.Module):
    """BiFormer's attention, with its local context (Zhu and others, 2023). It starts silent.

    Sides divide by 64 pixels, so a grid of 64 / stride regions each way fits every picture.
    """

    def __init__(self, width: int, stride: int) -> None:
        super().__init__()
        self.side = PAD_TO_PX // stride
        self.heads = max(1, width // HEAD_WIDTH) if width % HEAD_WIDTH == 0 else 1
        self.norm = nn.BatchNorm2d(width)
        self.project = nn.Conv2d(width, 3 * width, 1)
        self.local = nn.Conv2d(width, width, 5, padding=2, groups=width)
        self.out = nn.Conv2d(width, width, 1, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, features: Tensor) -> Tensor:
        (batch, width, rows, columns), side = features.shape, self.side
        made = self.project(self.norm(features))
        tiles = made.permute(0, 2, 3, 1).reshape(
            batch, side, rows // side, side, columns // side, -1
        )
        queries, keys, values = (
            tiles.transpose(2, 3).reshape(batch, side**2, -1, 3 * width).chunk(3, -1)
        )
        found = routed_attention(queries, keys, values, self.heads, min(ROUTED_REGIONS, side**2))
        found = found.reshape(batch, side, side, rows // side, columns // side, width).transpose(
            2, 3
        )
        found = found.reshape(batch, rows, columns, width).permute(0, 3, 1, 2)
        attended: Tensor = features + self.out(found + self.local(made[:, 2 * width :]))
        return attended
