"""What a head saw of its training objects, kept so that it can be taught more without forgetting.

A mine has false fires to unlearn and no true ones to show. A shipped head sees three cells by
three, so that much of the features, at an object's best cell, stands for the object.
"""

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from pitwatch_training.heads.networks import PyramidHead
from pitwatch_training.heads.trunk import Features, ServedTrunk, compact
from pitwatch_training.mosaic import MAP_STRIDE, Canvas
from pitwatch_training.network import decode_cells
from pitwatch_training.weights import read_tensors, tensor_bytes

REHEARSAL_FILE = "rehearsal.safetensors"  # beside a head
BACKGROUND = -1
MOST_OF_A_LABEL = 600
MOST_BACKGROUND = 300
OBJECTS_A_CANVAS = 3  # of each label, or one crowd would fill the memory
LEAST_SCORE = 0.1
HELD_OUT_EVERY = 4
MOST_MIXED_IN = 0.5  # of another patch
JITTER = 0.2


class Patch(NamedTuple):
    level: int  # its place in the head's strides
    label: int
    features: Tensor  # channel, 3, 3


class Memory:
    def __init__(self, patches: Sequence[Patch] = ()) -> None:
        self.patches = list(patches)
        self._counts = Counter(patch.label for patch in patches)

    @classmethod
    def read(cls, path: Path) -> Self:
        tensors, notes = read_tensors(path, "levels")
        return cls(
            [
                Patch(int(level), label, features)
                for level in notes["levels"].split()
                for label, features in zip(
                    tensors[f"labels_{level}"].tolist(), tensors[f"features_{level}"], strict=True
                )
            ]
        )

    def to_bytes(self) -> bytes:
        tensors: dict[str, Tensor] = {}
        batches = self.by_level()
        for level, (labels, features) in batches.items():
            tensors |= {f"labels_{level}": labels.to(torch.int16), f"features_{level}": features}
        return tensor_bytes(tensors, {"levels": " ".join(map(str, batches))})

    def by_level(self) -> dict[int, tuple[Tensor, Tensor]]:
        batches = {}
        for level in sorted({patch.level for patch in self.patches}):
            own = [patch for patch in self.patches if patch.level == level]
            labels = torch.tensor([patch.label for patch in own])
            batches[level] = labels, torch.stack([patch.features for patch in own])
        return batches

    def real(self, head: PyramidHead, trunk: ServedTrunk) -> dict[int, Tensor]:
        """By level, as the head takes them."""
        named = {level: {head.reads[level]: own} for level, (_, own) in self.by_level().items()}
        return {level: trunk.real(own)[head.reads[level]] for level, own in named.items()}

    def parted(self) -> tuple["Memory", "Memory"]:
        """Those to rehearse, and those held out to measure what was forgotten."""
        rehearsed = [p for index, p in enumerate(self.patches) if index % HELD_OUT_EVERY]
        return Memory(rehearsed), Memory(self.patches[::HELD_OUT_EVERY])

    def joined(self, newer: "Memory") -> "Memory":
        """The oldest objects and the newest background, so that many rounds do not grow it."""
        both = self.patches + newer.patches
        seen: Counter[int] = Counter()
        kept = []
        for patch in (p for p in both if p.label != BACKGROUND):
            seen[patch.label] += 1
            kept += [patch] * (seen[patch.label] <= 2 * MOST_OF_A_LABEL)
        return Memory(kept + [p for p in both if p.label == BACKGROUND][-8 * MOST_BACKGROUND :])

    @torch.no_grad()
    def note(
        self,
        head: PyramidHead,
        trunk: ServedTrunk,
        features: Features,
        canvas: Canvas,
        first_label: int = 0,
    ) -> None:
        """Keeps the best cell of some objects, and the cell of background that misleads it most."""
        own = {name: features[name] for name in head.reads}
        cells = decode_cells(head(trunk.real(own)), head.recipe.strides)
        scores = cells.logits[0].sigmoid()
        columns, rows = (cells.centres / MAP_STRIDE).long().numpy().T
        known = torch.from_numpy(canvas.known[rows, columns, first_label:][:, : scores.shape[1]])
        chosen = []
        for label in range(scores.shape[1]):
            boxes = torch.from_numpy(canvas.boxes[canvas.labels == first_label + label])[:, None]
            reach = cells.strides[:, None] / 2
            inside = (cells.centres + reach > boxes[..., :2]) & (
                cells.centres - reach < boxes[..., 2:]
            )
            known[:, label] &= ~inside.all(-1).any(0)
            for within in inside.all(-1)[:OBJECTS_A_CANVAS]:
                chosen.append((label, *(scores[:, label] * within).max(0)))
        chosen.append((BACKGROUND, *(scores * known).amax(1).max(0)))
        for label, score, cell in chosen:
            room = MOST_BACKGROUND if label == BACKGROUND else MOST_OF_A_LABEL
            if score >= LEAST_SCORE and self._counts[label] < room:
                stride = int(cells.strides[cell])
                x, y = (cells.centres[cell] // stride).long()[:, None]
                [around] = patches_at(own[f"features_{stride}"], y, x)
                self.patches.append(Patch(head.recipe.strides.index(stride), label, around))
                self._counts[label] += 1


class Rehearsal:
    """A memory, ready to be shown to a head."""

    def __init__(self, memory: Memory, head: PyramidHead, trunk: ServedTrunk) -> None:
        self.labels = torch.cat([labels for labels, _ in memory.by_level().values()])
        self._features = memory.real(head, trunk)
        self._earlier = copy.deepcopy(head).requires_grad_(False)

    @staticmethod
    def answers(head: PyramidHead, patches: Mapping[int, Tensor]) -> Tensor:
        """By patch: the labels' logits, then the box."""
        parts = []
        for level, features in patches.items():
            tower: Any = head.towers[level]
            (first, *rest), last = tower
            middle = F.conv2d(features.to(first.weight.device), first.weight)
            for layer in (*rest, last):
                middle = layer(middle)
            parts.append(middle.flatten(1))
        return torch.cat(parts)

    def loss(self, head: PyramidHead) -> Tensor:
        """It should say what it said. Of background it may say less.

        The patches are varied each time, or it would learn these by heart and forget their like.
        """
        shown = {level: varied(features) for level, features in self._features.items()}
        now = self.answers(head, shown)
        before = self.answers(self._earlier, shown).to(now.device)
        drift = now - before
        is_object = (self.labels != BACKGROUND)[:, None].to(now.device)
        # A score that stays near zero may move freely among logits.
        weight = now[:, :-4].detach().maximum(before[:, :-4]).sigmoid()
        scores = torch.where(is_object, drift[:, :-4], drift[:, :-4].relu()).square() * weight
        return (scores.sum(1) + (drift[:, -4:].square() * is_object).sum(1)).mean()

    @torch.no_grad()
    def shares_found(self, head: PyramidHead, thresholds: Sequence[float]) -> dict[int, float]:
        """By label: how many objects it finds for each that it found."""
        both, shares = [self.answers(one, self._features) for one in (self._earlier, head)], {}
        for label, threshold in enumerate(thresholds):
            found = [
                int((logits[self.labels == label, label].sigmoid() >= threshold).sum())
                for logits in both
            ]
            if found[0]:
                shares[label] = min(1.0, round(found[1] / found[0], 4))
        return shares


def patches_at(features: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Three cells by three around each of these cells of one picture."""
    windows = F.pad(features[0], (1, 1, 1, 1)).unfold(1, 3, 1).unfold(2, 3, 1)
    return compact(windows[:, rows, columns].transpose(0, 1))


def varied(patches: Tensor) -> Tensor:
    others = patches[torch.randperm(len(patches))]
    mixed = patches.lerp(others, MOST_MIXED_IN * torch.rand(len(patches), 1, 1, 1))
    return (mixed * (1 + JITTER * torch.randn(*patches.shape[:2], 1, 1))).relu()
