"""End false boxes, given no true ones, by adding vetoes to a head and changing nothing else.

Training its layers instead would shift every box and score a little. A veto is one more hidden
unit, which only takes from one label's score, and is silent away from what it was fitted to.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pitwatch.errors import BadInput
from pitwatch.models.detector import pad
from pitwatch.pictures import DEFAULT_ANALYSIS_WIDTH, Picture, read_photo
from pitwatch_training.datasets import Example
from pitwatch_training.heads.networks import PyramidHead
from pitwatch_training.heads.rehearsal import (
    BACKGROUND,
    Memory,
    Patch,
    Rehearsal,
    patches_at,
    varied,
)
from pitwatch_training.heads.trunk import ServedTrunk

# Of a threshold. A picture that scores over the first is pressed down to the second.
TOO_NEAR, QUIET = 0.8, 0.6
FIRST_VIEWS, VIEWS, CELLS_A_VIEW = 8, 64, 100
SHAKE_PX, GAINS, NOISE_LEVELS = 8, (0.9, 1.1), 3
STEPS, RATE, DECAY = 300, 0.02, 0.1
SPARED, REHEARSAL_WEIGHT = 2000, 10.0
REMEMBERED_A_VETO = 16
MOST_WIDTH = 256


class Unlearning:
    def __init__(
        self,
        head: PyramidHead,
        trunk: ServedTrunk,
        memory: Memory,
        thresholds: Sequence[float],
        steps: int | None,
    ) -> None:
        torch.manual_seed(0)
        self.learned: list[Patch] = []  # so that later training does not undo this
        self._head, self._trunk, self._steps = head, trunk, steps or STEPS
        self._rng = np.random.default_rng(0)
        self._too_near, self._quiet = (
            (share * torch.tensor(thresholds)).logit() for share in (TOO_NEAR, QUIET)
        )
        self._known = memory.real(head, trunk)

    def end_those_in(self, example: Example) -> float:
        """Returns the loss, which is 0 if the picture needed no veto."""
        views = self._false_cells(example)
        found = [patch for view in islice(views, FIRST_VIEWS) for patch in view]
        loss = 0.0
        for label in sorted({patch.label for patch in found}):
            cells = self._real([patch for patch in found if patch.label == label])
            if self._logits(cells, label).max() <= self._too_near[label]:
                continue
            if self._head.recipe.width >= MOST_WIDTH:
                raise BadInput(
                    f"{example.path}: the head has no room for more false boxes alone. "
                    "Give a set with true boxes too, which trains all of it"
                )
            found += [patch for view in views for patch in view]
            loss += self._veto(label, [patch for patch in found if patch.label == label])
        return loss

    def _veto(self, label: int, false: Sequence[Patch]) -> float:
        planes, loss = {}, 0.0
        for level, cells in self._real(false).items():
            excess = self._logits({level: cells}, label) - self._quiet[label]
            # With no memory at this level, all that there is to spare is an empty picture.
            known = self._known.get(level, torch.zeros_like(cells[:1]))
            planes[level], own = _fit_plane(cells, excess, known, self._steps)
            loss += own
        self._head.add_veto(label, planes)
        chosen = self._rng.permutation(len(false))[:REMEMBERED_A_VETO]
        self.learned += [false[index]._replace(label=BACKGROUND) for index in chosen]
        return loss

    def _real(self, patches: Sequence[Patch]) -> dict[int, Tensor]:
        return Memory(patches).real(self._head, self._trunk)

    @torch.no_grad()
    def _logits(self, cells: dict[int, Tensor], label: int) -> Tensor:
        return Rehearsal.answers(self._head, cells)[:, label]

    @torch.no_grad()
    def _false_cells(self, example: Example) -> Iterator[list[Patch]]:
        """By view: the picture as it is, then as its camera may see it a moment later."""
        picture = read_photo(example.path, DEFAULT_ANALYSIS_WIDTH).pixels
        taught = torch.tensor(example.complete)
        for view in range(VIEWS):
            given = self._trunk(pad([_shaken(picture, self._rng) if view else picture])[0])
            found = []
            for level, grid in enumerate(self._head(self._trunk.real(given))):
                excess = (grid[0, :-4].permute(1, 2, 0) - self._quiet) * taught
                # By chance and by score, or the fringe of a large plume would never be seen.
                order = (excess * torch.rand_like(excess))[excess > 0].argsort(descending=True)
                rows, columns, labels = (excess > 0).nonzero()[order[:CELLS_A_VIEW]].T
                around = patches_at(given[self._head.reads[level]], rows, columns)
                found += [Patch(level, *pair) for pair in zip(labels.tolist(), around, strict=True)]
            yield found


def _fit_plane(
    false: Tensor, excess: Tensor, known: Tensor, steps: int
) -> tuple[tuple[Tensor, Tensor], float]:
    """A weight and a bias that give each false patch its excess, and known ones less than 0."""
    spared = torch.cat([known, varied(known[torch.randint(len(known), (SPARED,))])])
    middle, spread = spared.mean(0).flatten(), false.std()
    false, spared = ((patches.flatten(1) - middle) / spread for patches in (false, spared))
    plane = nn.Linear(len(middle), 1)
    for part in plane.parameters():
        nn.init.zeros_(part)
    optimiser = torch.optim.Adam(plane.parameters())
    for step in range(steps):
        short = (excess - plane(false)[:, 0]).relu()
        harm = REHEARSAL_WEIGHT * F.softplus(plane(spared)).mean()
        loss = short.mean() + short.max() + harm + DECAY * plane.weight.square().sum()
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / steps)
        optimiser.step()
    weight = plane.weight.detach()[0] / spread
    return (weight.view(known.shape[1:]), plane.bias.detach()[0] - weight @ middle), loss.item()


def _shaken(picture: Picture, rng: np.random.Generator) -> Picture:
    shift = np.hstack([np.eye(2), rng.integers(-SHAKE_PX, SHAKE_PX + 1, (2, 1))])
    moved = cv2.warpAffine(picture, shift, picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    noise = rng.normal(0, rng.uniform(0, NOISE_LEVELS), (*picture.shape[:2], 1))
    return np.asarray((moved * rng.uniform(*GAINS) + noise).round().clip(0, 255), np.uint8)
