"""Learn from a larger network that was trained on the same sets (Hinton and others, 2015).

It knows every label in every picture, where a set gives only its own, and its boxes are steadier
than loose labels. Its features are taught too (Cao and others, 2022): they keep what a few thousand
pictures would not, which a site's new labels rely on.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pitwatch.errors import BadInput
from pitwatch_training.losses import BOX_WEIGHT, MIN_NORMALISER, score_loss
from pitwatch_training.network import Cells, Insides, Network
from pitwatch_training.overlap import ciou_loss
from pitwatch_training.weights import load_network

FEATURE_WEIGHT = 2.0
KEEPING_WEIGHT = 12.0


class Teacher:
    def __init__(self, weights: Path, pupil: Network, device: torch.device, bf16: bool) -> None:
        network = load_network(weights)
        if not isinstance(network, Network) or _grids(network) != _grids(pupil):
            raise BadInput(f"{weights}: a teacher needs the recipe's heads, labels and strides")
        self._network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # Autocast would keep its normalising layers in float, which is a quarter of its time.
        for part in (network.backbone, network.pyramid, network.heads) if bf16 else ():
            part.bfloat16()
        widths = [(*one.backbone.widths, *one.recipe.pyramid_widths) for one in (pupil, network)]
        self.adapters = nn.ModuleList(
            nn.Sequential(nn.BatchNorm2d(given, affine=False), nn.Conv2d(given, wanted, 1))
            for given, wanted in zip(*widths, strict=True)
        )

    def losses(self, pictures: Tensor, pupil: Insides) -> dict[str, Tensor]:
        with torch.no_grad(), torch.autocast(pictures.device.type, enabled=False):
            own = self._network.insides(pictures)
        pairs = zip(
            self.adapters, pupil.stages + pupil.levels, own.stages + own.levels, strict=True
        )
        features = [feature_loss(adapt(given), wanted) for adapt, given, wanted in pairs]
        heads = [
            head.weight * imitation_loss(pupil.cells[name], own.cells[name])
            for name, head in self._network.recipe.heads.items()
        ]
        return {
            "imitation": torch.stack(heads).sum(),
            "features": FEATURE_WEIGHT * torch.stack(features).mean(),
        }


def _grids(network: Network) -> dict[str, object]:
    return {name: (head.labels, head.strides) for name, head in network.recipe.heads.items()}


def feature_loss(given: Tensor, wanted: Tensor) -> Tensor:
    """Each wanted channel is standardised, so that a few loud ones do not decide."""
    errors = given - F.batch_norm(wanted, None, None, training=True).to(given.dtype)
    return (errors * errors).mean(dtype=torch.float32)


def imitation_loss(pupil: Cells, teacher: Cells) -> Tensor:
    wanted = teacher.logits.sigmoid()
    # Squared, or the faint scores of all the background would outweigh the objects.
    weights = wanted.amax(-1).square()
    scores = score_loss(pupil.logits, wanted).sum()
    boxes = (ciou_loss(pupil.boxes, teacher.boxes) * weights).sum()
    return (scores + BOX_WEIGHT * boxes) / weights.sum().clamp(min=MIN_NORMALISER) / 2


def keeping_loss(now: Cells, at_first: Cells, labels: list[int]) -> Tensor:
    """Holds some of a head's labels as they were, while it learns the rest (Li and Hoiem, 2016)."""
    own, wanted = (cells._replace(logits=cells.logits[..., labels]) for cells in (now, at_first))
    return KEEPING_WEIGHT * imitation_loss(own, wanted)
