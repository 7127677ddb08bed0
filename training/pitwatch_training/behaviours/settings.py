"""The method's two settings: where features and proposals come from, and the schedule."""

import functools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from pitwatch.detections import Boxes, Label
from pitwatch.models.detector import embedded_detector, pad
from pitwatch.models.repository import Repository
from pitwatch.pictures import DEFAULT_ANALYSIS_WIDTH, Photo, Picture, Size, read_photo
from pitwatch_training.backbones import fetch
from pitwatch_training.behaviours.proposals import WHOLE, hot_regions, selective_search
from pitwatch_training.heads.trunk import ServedTrunk, compact

STRIDE = 16
MOST_CACHED = 2500  # pictures' features: about a gigabyte
MOST_SEARCHED = 50_000  # pictures' proposals: as much again
NORMALISING_PICTURES = 64
SEARCH_WIDTH = 480
# How likely a box is to be the behaviour before anything is learned. A person's is their score.
REGION_PRIOR = 0.01
LEAST_PERSON_SCORE = 0.1
PEOPLE_WIDTHS = DEFAULT_ANALYSIS_WIDTH, 420  # someone who fills a picture is framed in the smaller
VGG16 = "vgg16.tv_in1k"


class View(NamedTuple):
    path: Path
    mirrored: bool = False

    def pixels(self, width: int = DEFAULT_ANALYSIS_WIDTH) -> Picture:
        pixels = read_photo(self.path, width).pixels
        return np.asarray(cv2.flip(pixels, 1), np.uint8) if self.mirrored else pixels


class Proposals(NamedTuple):
    boxes: Boxes
    priors: NDArray[np.float32] | None = None


class People(NamedTuple):
    boxes: Boxes
    scores: NDArray[np.float32]


class Setting(nn.Module):
    """Calling it gives a view's features: channel, row, column."""

    channels: int
    width: int
    batch: int = 2

    def proposals(self, view: View, heat: Tensor) -> Proposals:
        raise NotImplementedError

    def iterations(self, pictures: int) -> int:
        raise NotImplementedError

    def optimiser(self, method: nn.Module) -> torch.optim.Optimizer:
        """Also gives the layers their first values."""
        raise NotImplementedError

    def rate(self, done: float) -> float:
        raise NotImplementedError


class FastSetting(Setting):
    """The served trunk, frozen; proposals from the activation maps and from detected people."""

    width = 48
    rounds = 8

    def __init__(self, trunk: ServedTrunk, base: Repository, sample: Sequence[Path]) -> None:
        super().__init__()
        self._trunk = trunk
        self._detector = embedded_detector(base.folder, LEAST_PERSON_SCORE, base.version)
        self._names = [name for name in trunk.widths if not name.endswith("_8")]
        self.channels = sum(trunk.widths[name] for name in self._names)
        self._cached = functools.lru_cache(MOST_CACHED)(self._features)
        self.people = functools.lru_cache(MOST_SEARCHED)(self._people)
        chosen = sample[:: max(1, len(sample) // NORMALISING_PICTURES)]
        cells = torch.cat([self._joined(View(path)).flatten(1) for path in chosen], 1)
        self._mean, self._spread = cells.mean(1)[:, None, None], cells.std(1)[:, None, None] + 1e-3

    def forward(self, view: View) -> Tensor:
        return (self._joined(view) - self._mean) / self._spread

    def proposals(self, view: View, heat: Tensor) -> Proposals:
        people = self.people(view.path)
        regions = np.vstack([WHOLE, *map(hot_regions, heat.cpu().numpy())])
        return Proposals(
            np.vstack([_mirrored(people.boxes, view), regions]),
            np.append(people.scores, np.full(len(regions), REGION_PRIOR, np.float32)),
        )

    def iterations(self, pictures: int) -> int:
        return max(self.rounds * pictures // self.batch, 600)

    def optimiser(self, method: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.AdamW(method.parameters(), weight_decay=0.05, fused=True)

    def rate(self, done: float) -> float:
        return 1e-3 * min(1.0, 20 * done + 0.05, 2 * (1 - done))

    def _features(self, view: View) -> tuple[dict[str, Tensor], tuple[int, int]]:
        pixels = view.pixels()
        given = self._trunk(pad([pixels])[0])
        rows, columns = (max(1, round(side / STRIDE)) for side in pixels.shape[:2])
        return {name: compact(given[name]) for name in self._names}, (rows, columns)

    def _joined(self, view: View) -> Tensor:
        features, (rows, columns) = self._cached(view)
        levels = (
            level if name.endswith("_16") else F.interpolate(level, scale_factor=2.0)
            for name, level in self._trunk.real(features).items()
        )
        return torch.cat([level[0, :, :rows, :columns] for level in levels])

    def _people(self, path: Path) -> People:
        """Only `person`: a shipped label that names the behaviour would give the answer away."""
        photos = [Photo(View(path).pixels(width), Size(1, 1)) for width in PEOPLE_WIDTHS]
        plan = [self._detector.detector_by_label.get(Label.PERSON, "")]
        results = self._detector.loaded.detect(photos, [plan] * len(photos))
        people = [found.where(found.labels == Label.PERSON) for found in results]
        return People(np.vstack([p.boxes for p in people]), np.hstack([p.scores for p in people]))


class PaperSetting(Setting):
    """VGG16, trained with the rest, and 2,000 proposals from selective search."""

    width = 512

    def __init__(self, backbone: str = VGG16, pretrained: bool = True) -> None:
        super().__init__()
        made = fetch(backbone, pretrained, features_only=True)
        self.backbone = made
        self._level: int = made.feature_info.reduction().index(STRIDE)
        self.channels = made.feature_info.channels()[self._level]
        self._searched = functools.lru_cache(MOST_SEARCHED)(_search)

    def forward(self, view: View) -> Tensor:
        weight = next(self.backbone.parameters())
        mean, spread = (weight.new_tensor(self.backbone.pretrained_cfg[k]) for k in ("mean", "std"))
        rgb = torch.from_numpy(view.pixels()).to(weight.device).flip(2) / 255
        # One picture at a time gives no batch statistics.
        levels: list[Tensor] = self.backbone.eval()(((rgb - mean) / spread).permute(2, 0, 1)[None])
        return levels[self._level][0]

    def proposals(self, view: View, heat: Tensor) -> Proposals:
        return Proposals(_mirrored(self._searched(view.path), view))

    def iterations(self, pictures: int) -> int:
        return 120_000

    def optimiser(self, method: nn.Module) -> torch.optim.Optimizer:
        for name, parameter in method.named_parameters():
            nn.init.normal_(parameter, std=0 if name.endswith("bias") else 0.01)
        parameters: Iterable[Tensor] = (*self.parameters(), *method.parameters())
        return torch.optim.SGD(parameters, momentum=0.9, weight_decay=5e-4)

    def rate(self, done: float) -> float:
        return 1e-3 if done < 2 / 3 else 1e-4


def _search(path: Path) -> Boxes:
    return selective_search(View(path).pixels(SEARCH_WIDTH))


def _mirrored(boxes: Boxes, view: View) -> Boxes:
    flipped = boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (1, 0, 1, 0)
    return np.asarray(flipped, np.float32) if view.mirrored else boxes
