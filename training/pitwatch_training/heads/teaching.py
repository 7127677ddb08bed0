"""Train one head for a number of steps, in as many sittings as it takes."""

import copy
import hashlib
import math
import time
from collections.abc import Generator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from pitwatch_training.batches import Batch
from pitwatch_training.datasets import Example
from pitwatch_training.heads.lessons import Lessons
from pitwatch_training.heads.networks import PyramidHead, SiteHead
from pitwatch_training.heads.rehearsal import Rehearsal
from pitwatch_training.heads.trunk import ServedTrunk
from pitwatch_training.losses import MIN_NORMALISER, head_loss
from pitwatch_training.mosaic import Canvas
from pitwatch_training.network import Cells, decode_cells
from pitwatch_training.trainer import MAX_GRADIENT_NORM, best_device, has_fast_bf16
from pitwatch_training.weights import (
    in_parts,
    optimiser_tensors,
    read_tensors,
    restore_optimiser,
    write_tensors,
)

BATCH = 8
FIRST_LESSONS = 32
NEW_STEPS, NEW_RATE, NEW_DECAY = 1500, 6e-3, 0.05
FURTHER_STEPS, FURTHER_RATE = 300, 1e-3
WARM_UP_SHARE = 0.1
REHEARSAL_WEIGHT = 3.0
CHECKPOINT_EVERY_S = 30.0


class Teaching:
    """A head that is trained further keeps its statistics, and whatever it is not taught."""

    def __init__(
        self,
        head: SiteHead,
        is_new: bool,
        trunk: ServedTrunk,
        sets: Sequence[Sequence[Example]],
        rehearsal: Rehearsal | None,
        steps: int | None,
        folder: Path,
    ) -> None:
        self.steps = steps or (NEW_STEPS if is_new else FURTHER_STEPS)
        self.step = 0
        self._device = best_device()
        self._head = head.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._earlier = None if is_new else copy.deepcopy(head).eval().requires_grad_(False)
        self._trunk = trunk
        self._rehearsal = rehearsal
        self._rate = NEW_RATE if is_new else FURTHER_RATE
        self._optimiser = torch.optim.AdamW(
            head.parameters(), weight_decay=NEW_DECAY * is_new, fused=True
        )
        # Named for all that it depends on, so that only the same command goes on from it.
        self.checkpoint = folder / f".run-{_digest(head, trunk, sets, self.steps)}.safetensors"
        if self.checkpoint.exists():
            self._resume()
        self.lessons = Lessons(sets, head.recipe.labels, trunk, head.reads, seed=self.step)

    def run(self) -> Generator[float, None, None]:
        """Yields each step's loss. Closing the iterator early saves the run."""
        for _ in range(FIRST_LESSONS):
            self.lessons.add()
        self._head.train(self._earlier is None)
        saved_at = time.monotonic()
        try:
            while self.step < self.steps:
                self.lessons.add()
                loss = self._learn(*self.lessons.batch(BATCH))
                self.step += 1
                if time.monotonic() - saved_at >= CHECKPOINT_EVERY_S:
                    self._save()
                    saved_at = time.monotonic()
                yield loss
        finally:
            self._save()
            self._head.eval().cpu()

    def _learn(self, canvases: Sequence[Canvas], given: dict[str, Tensor]) -> float:
        head, recipe = self._head, self._head.recipe
        features = self._trunk.real({name: one.to(self._device) for name, one in given.items()})
        with torch.autocast(self._device.type, torch.bfloat16, has_fast_bf16(self._device)):
            grids = head(features)
            masked = self._earlier is not None and not all(c.known.all() for c in canvases)
            before = self._earlier(features) if self._earlier and masked else None
        cells = decode_cells(grids, recipe.strides)
        batch = Batch.of(canvases).to(self._device)
        loss = head_loss(cells, batch, recipe.exclusive)
        if before is not None:
            loss = loss + drift_where_untaught(cells, decode_cells(before, recipe.strides), batch)
        if self._rehearsal and isinstance(head, PyramidHead):
            loss = loss + REHEARSAL_WEIGHT * self._rehearsal.loss(head)
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(
            head.parameters(), MAX_GRADIENT_NORM, error_if_nonfinite=True
        )
        done = (self.step + 1) / (self.steps + 1)
        factor = min(1, done / WARM_UP_SHARE) * (1 + math.cos(math.pi * done)) / 2
        self._optimiser.param_groups[0]["lr"] = self._rate * factor
        self._optimiser.step()
        return loss.item()

    def _save(self) -> None:
        tensors = {f"head/{name}": value for name, value in self._head.state_dict().items()}
        tensors |= optimiser_tensors(self._optimiser)
        write_tensors(self.checkpoint, tensors, {"step": str(self.step)})

    def _resume(self) -> None:
        tensors, notes = read_tensors(self.checkpoint, "step")
        parts = in_parts(tensors)
        self._head.load_state_dict(parts.pop("head"))
        restore_optimiser(self._optimiser, parts)
        self.step = int(notes["step"])


def drift_where_untaught(now: Cells, before: Cells, batch: Batch) -> Tensor:
    """Labels of one head share its layers, so teaching one would otherwise move the others."""
    untaught = ~batch.known_at(now.centres)
    weight = now.logits.detach().maximum(before.logits).sigmoid().square() * untaught
    scores = ((now.logits - before.logits).square() * weight).sum()
    sides = (before.boxes[..., 2:] - before.boxes[..., :2]).repeat(1, 1, 2)
    boxes = (((now.boxes - before.boxes) / sides).square().sum(-1) * weight.amax(-1)).sum()
    return (scores + boxes) / weight.sum().clamp(min=MIN_NORMALISER)


def _digest(
    head: SiteHead, trunk: ServedTrunk, sets: Sequence[Sequence[Example]], steps: int
) -> str:
    digest = hashlib.sha256(ascii((head.recipe, trunk.digest, steps)).encode())
    for value in head.state_dict().values():
        digest.update(value.cpu().numpy().tobytes())
    for one in (example for examples in sets for example in examples):
        digest.update(bytes(one.path.resolve()))
        digest.update(
            b"".join(a.tobytes() for a in (one.boxes, one.labels, one.sure, one.complete))
        )
    return digest.hexdigest()[:12]
