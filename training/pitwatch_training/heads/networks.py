"""The two kinds of head that a site trains, and their files."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from pydantic import ValidationError
from torch import Tensor, nn
from torch.nn import functional as F

from pitwatch.errors import BadInput
from pitwatch.models.repository import DetectorModel, Repository
from pitwatch_training import graphs
from pitwatch_training.designs import STRIDES, HeadRecipe
from pitwatch_training.heads.trunk import Features, ServedTrunk
from pitwatch_training.network import PRIOR_LOGIT, Head, Network, conv_relu
from pitwatch_training.suppression import BestBoxes
from pitwatch_training.weights import TRAINABLE_FILE, load_network, read_tensors, tensor_bytes

DROPOUT = 0.1
SPARE_ROWS = 8  # so that the smallest picture still has as many cells as there are candidates


class SiteHead(nn.Module):
    """From the features that it reads to a grid for each of its strides."""

    recipe: HeadRecipe
    reads: Sequence[str]


class PyramidHead(SiteHead):
    """A shipped head."""

    def __init__(self, recipe: HeadRecipe, widths: Mapping[str, int]) -> None:
        super().__init__()
        self.recipe = recipe
        self.reads = [f"features_{stride}" for stride in recipe.strides]
        self.towers = Head(recipe, [widths.get(f"features_{s}", 0) for s in STRIDES]).towers

    @classmethod
    def of(cls, network: Network, name: str) -> Self:
        pairs = zip(STRIDES, network.recipe.pyramid_widths, strict=True)
        head = cls(network.recipe.heads[name], {f"features_{s}": width for s, width in pairs})
        head.load_state_dict(network.heads[name].state_dict())
        return head.eval()

    def forward(self, features: Features) -> list[Tensor]:
        return [tower(features[name]) for name, tower in zip(self.reads, self.towers, strict=True)]

    @torch.no_grad()
    def add_veto(self, label: int, planes: Mapping[int, tuple[Tensor, Tensor]]) -> None:
        """One more hidden unit, which is taken from a label's logit.

        It has a weight and a bias at each level that is given, and is silent at the others.
        """
        towers: Any = self.towers
        widths = {name: t[0][0].in_channels for name, t in zip(self.reads, towers, strict=True)}
        self.recipe = self.recipe.model_copy(update={"width": self.recipe.width + 1})
        earlier, self.towers = towers.state_dict(), PyramidHead(self.recipe, widths).eval().towers
        for name, value in self.towers.state_dict().items():
            value[tuple(map(slice, earlier[name].shape))] = earlier[name]
        towers = self.towers
        for level, ((first, norm, _), last) in enumerate(towers):
            first.weight[-1], norm.bias[-1] = planes.get(level, (0, 0))
            last.weight[:, -1] = 0
            last.weight[label, -1] = -1


class BackboneHead(SiteHead):
    """For a new label. It also reads the backbone's stages, which still tell most things apart."""

    def __init__(self, recipe: HeadRecipe, widths: Mapping[str, int]) -> None:
        super().__init__()
        self.recipe, width = recipe, recipe.width
        levels = [stride for stride in STRIDES if stride >= min(recipe.strides)]
        self.levels = {
            stride: [n for n in (f"features_{stride}", f"backbone_{stride}") if n in widths]
            for stride in levels
        }
        self.reads = [name for names in self.levels.values() for name in names]
        self.lateral = nn.ModuleDict()
        for stride, names in self.levels.items():
            inputs = sum(widths[name] for name in names)
            self.lateral[str(stride)] = nn.Sequential(
                nn.BatchNorm2d(inputs), nn.Dropout2d(DROPOUT), nn.Conv2d(inputs, width, 1)
            )
        self.blend = nn.ModuleDict()
        self.last = nn.ModuleDict()
        for stride in recipe.strides:
            # A layer at stride 8 costs four of those at 16.
            layers = (conv_relu(width, width, 3) for _ in range(1 if stride == 8 else 2))
            self.blend[str(stride)] = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), *layers)
            last = self.last[str(stride)] = nn.Conv2d(width, len(recipe.labels) + 4, 1)
            assert last.bias is not None
            nn.init.normal_(last.weight, std=0.01)
            nn.init.constant_(last.bias, 1.0)
            nn.init.constant_(last.bias[:-4], PRIOR_LOGIT)

    def forward(self, features: Features) -> list[Tensor]:
        above, grids = None, {}
        for stride, names in reversed(self.levels.items()):
            level = self.lateral[str(stride)](torch.cat([features[name] for name in names], 1))
            if above is not None:
                level = level + F.interpolate(above, scale_factor=2.0)
            if stride in self.recipe.strides:
                level = self.blend[str(stride)](level)
                grids[stride] = self.last[str(stride)](level)
            above = level
        return [grids[stride] for stride in self.recipe.strides]


KINDS = {kind.__name__: kind for kind in (PyramidHead, BackboneHead)}


def load_head(model: DetectorModel, repository: Repository, trunk: ServedTrunk) -> SiteHead:
    path = model.path.with_name(TRAINABLE_FILE)
    if not path.exists():
        network = load_network(repository.trunk.with_name(TRAINABLE_FILE))
        if not isinstance(network, Network) or model.name not in network.heads:
            raise BadInput(f"{path}: is missing, so this head can only be trained --anew")
        return PyramidHead.of(network, model.name)
    tensors, notes = read_tensors(path, "head")
    try:
        head = KINDS[notes["kind"]](HeadRecipe.model_validate_json(notes["head"]), trunk.widths)
        head.load_state_dict(tensors)
    except (KeyError, ValidationError, RuntimeError):
        raise BadInput(f"{path}: is not the weights of a head of this trunk") from None
    return head.eval()


def head_bytes(head: SiteHead) -> bytes:
    notes = {"head": head.recipe.model_dump_json(), "kind": type(head).__name__}
    return tensor_bytes(head.state_dict(), notes)


class Served(nn.Module):
    """From the trunk's outputs to rows of boxes: all that goes into a head's file."""

    def __init__(self, head: SiteHead, trunk: ServedTrunk) -> None:
        super().__init__()
        self.head = head
        self.real = trunk.real
        self.best = BestBoxes(head.recipe)

    def forward(self, *features: Tensor) -> Tensor:
        *grids, last = self.head(self.real(dict(zip(self.head.reads, features, strict=True))))
        rows: Tensor = self.best(*grids, F.pad(last, (0, 0, 0, SPARE_ROWS), value=-30.0))
        return rows


def export_head(head: SiteHead, trunk: ServedTrunk, name: str) -> bytes:
    """In floats: it is a small part of a frame's cost, and so needs no calibration."""
    given = trunk(np.zeros((*graphs.TRACED_SIZE, 3), np.uint8))
    inputs = [given[feature].repeat(2, 1, 1, 1) for feature in head.reads]
    model = graphs.export_module(Served(head, trunk), inputs, head.reads, [name], (0, 2, 3))
    graphs.tidy(model)
    return bytes(model.SerializeToString())
