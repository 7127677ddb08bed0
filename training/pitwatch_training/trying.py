"""Score a network in torch, before it is exported."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pitwatch.detections import Detections
from pitwatch.models.detector import pad
from pitwatch.pictures import DEFAULT_ANALYSIS_WIDTH, read_photo
from pitwatch_training.papers.network import PaperNetwork
from pitwatch_training.scoring import (
    LOWEST_SCORE,
    UNSCORED_THRESHOLD,
    Results,
    Validation,
    score_with,
)
from pitwatch_training.suppression import BestBoxes
from pitwatch_training.weights import AnyNetwork


@torch.no_grad()
def rows_of(network: AnyNetwork, pictures: Tensor) -> Tensor:
    """Of all its heads, with labels as places in the recipe's list."""
    if isinstance(network, PaperNetwork):
        rows: Tensor = network(pictures)
        return rows
    grids, parts = network(network.toned(pictures)), []
    for name, head in network.recipe.heads.items():
        parts.append(BestBoxes(head).to(pictures.device)(*grids[name]))
        parts[-1][..., 5] += network.recipe.labels.index(head.labels[0])
    return torch.cat(parts, 1)


def _detect(network: AnyNetwork, paths: Sequence[Path]) -> Iterator[Detections]:
    device, labels = next(network.parameters()).device, np.array(network.recipe.labels)
    for path in paths:
        pixels, source = read_photo(path, DEFAULT_ANALYSIS_WIDTH)
        rows = rows_of(network, torch.from_numpy(pad([pixels])).to(device))[0].cpu().numpy()
        rows = rows[rows[:, 4] >= LOWEST_SCORE]
        boxes = (rows[:, :4] / np.array(pixels.shape[1::-1] * 2, np.float32)).clip(0, 1)
        weak = np.zeros(len(rows), np.bool_)
        yield Detections(labels[rows[:, 5].astype(np.intp)], rows[:, 4], boxes, weak).scaled(
            *source
        )


def score_network(network: AnyNetwork, validation: Validation) -> Results:
    thresholds = dict.fromkeys(network.recipe.labels, UNSCORED_THRESHOLD)
    return score_with(partial(_detect, network.eval()), validation.sets, thresholds)
