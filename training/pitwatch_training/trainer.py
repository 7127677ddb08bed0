"""Train to a budget of time or steps, in as many sittings as it takes."""

import copy
import hashlib
import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Generator
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from pitwatch.errors import BadInput
from pitwatch_training.backbones import MobileBackbone
from pitwatch_training.batches import Batch, Feed
from pitwatch_training.designs import design_of
from pitwatch_training.distilling import Teacher, keeping_loss
from pitwatch_training.losses import head_loss
from pitwatch_training.mosaic import Mosaics
from pitwatch_training.network import Network, decode_cells
from pitwatch_training.papers.network import PaperNetwork
from pitwatch_training.recipe import Recipe
from pitwatch_training.replaying import Replay
from pitwatch_training.weights import (
    adopt,
    build,
    in_parts,
    optimiser_tensors,
    read_tensors,
    restore_optimiser,
    save_network,
    write_tensors,
)

CHECKPOINT_EVERY_S = 60.0
WARM_UP_STEPS = 200
SETTLE_AFTER = 0.7  # of the budget
AVERAGED_STEPS = 1000
MAX_GRADIENT_NORM = 10.0
JUDGED_STEPS = 100  # the loss of fewer is too noisy to stop on


@dataclass(frozen=True)
class Step:
    number: int
    trained_s: float
    spent: float  # of the budget
    losses: dict[str, Tensor]  # reading one waits for the GPU


@dataclass
class Progress:
    steps: int = 0
    trained_s: float = 0.0
    lowest_loss: float = math.inf
    lowest_at: float = 0.0  # of the budget
    converged: bool = False

    def judge(self, loss: float, spent: float, patience: float | None) -> None:
        if not math.isfinite(loss):
            raise BadInput("The loss is no longer a number; lower the recipe's learning_rate")
        if loss < self.lowest_loss:
            self.lowest_loss, self.lowest_at = loss, spent
        self.converged = patience is not None and spent - self.lowest_at >= patience


def rate_factor(step: int, budget_spent: float) -> float:
    """A short warm-up, then a cosine over the budget."""
    cosine = (1 + math.cos(math.pi * min(budget_spent, 1.0))) / 2
    return min(1.0, (step + 1) / WARM_UP_STEPS) * (0.01 + 0.99 * cosine)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Trainer:
    """A run lives in a folder. Opening the folder again goes on from its last checkpoint."""

    def __init__(
        self,
        recipe: Recipe,
        folder: Path,
        start_from: Path | None = None,
        teacher: Path | None = None,
    ) -> None:
        self.recipe = recipe
        self.checkpoint = folder / "checkpoint.safetensors"
        self.weights = folder / "weights.safetensors"
        self.progress = Progress()
        self.device = best_device()
        self._bf16 = has_fast_bf16(self.device)
        torch.manual_seed(recipe.schedule.seed)
        resuming = self.checkpoint.exists()
        self.network = build(recipe.network, fresh=not resuming and start_from is None)
        if recipe.schedule.only and not (resuming or start_from):
            raise BadInput("--start-from: is needed, since this recipe trains only some heads")
        adopted = adopt(self.network, start_from) if start_from and not resuming else set()
        self._needs_anchors = not resuming and "anchors" not in adopted
        self._teacher = None
        self._learned = nn.ModuleDict({"network": self.network.train()})
        if teacher:
            if not isinstance(self.network, Network):
                raise BadInput("--teacher: is for a recipe with a trunk and heads")
            self._teacher = Teacher(teacher, self.network, self.device, self._bf16)
            self._learned["adapters"] = self._teacher.adapters
        if recipe.schedule.frozen and isinstance(self.network.backbone, MobileBackbone):
            self.network.backbone.freeze()
            if self.network.tuner:  # its gradients come back through every pixel
                self.network.tuner.requires_grad_(False)
        if recipe.schedule.only:
            self.network.requires_grad_(False).eval()
            self._learned["first_heads"] = copy.deepcopy(self.network.get_submodule("heads"))
            for name in recipe.schedule.only:
                self.network.get_submodule(f"heads.{name}").requires_grad_().train()
        self._learned.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network).eval()
        self._kernels = {
            name: kernel
            for name, kernel in self.network.backbone.named_parameters()
            if kernel.ndim == 4 and recipe.schedule.backbone_pull
        }
        self._anchor = {name: kernel.detach().clone() for name, kernel in self._kernels.items()}
        self.optimiser = self._optimiser()
        if resuming:
            self._resume()
        self._averaged = _floats(self.average), _floats(self.network)
        on_gpu = self.device.type == "cuda"
        self._run_passes = Replay(self._passes, self.device) if on_gpu else self._passes
        folder.mkdir(parents=True, exist_ok=True)

    def train(
        self, data: Path, clock: Callable[[], float] = time.monotonic
    ) -> Generator[Step, None, None]:
        """Yields after each step. Closing the iterator early saves the run."""
        schedule, progress = self.recipe.schedule, self.progress
        # A resumed run must not draw the same pictures again.
        mosaics = Mosaics.of(self.recipe, data, seed=schedule.seed << 32 | progress.steps)
        if isinstance(self.network, PaperNetwork) and self._needs_anchors:
            # From canvases of its own, or every worker would go on with the same round of pictures.
            self.network.fit_anchors(Mosaics.of(self.recipe, data, schedule.seed))
            self._needs_anchors = False
            self.average.load_state_dict(self.network.state_dict())
        feed = Feed(mosaics, schedule.batch, self.device)
        batches = feed.batches()
        recent: list[Tensor] = []
        origin = clock() - progress.trained_s
        saved_s = progress.trained_s
        spent = schedule.spent(progress.steps, progress.trained_s)
        try:
            while spent < 1 and not progress.converged:
                feed.settled.fill_(spent > SETTLE_AFTER)
                losses = self._step(next(batches), rate_factor(progress.steps, spent))
                progress.steps += 1
                progress.trained_s = clock() - origin
                spent = schedule.spent(progress.steps, progress.trained_s)
                recent += losses.values()
                if progress.steps % JUDGED_STEPS == 0 or spent >= 1:
                    progress.judge(float(torch.stack(recent).mean()), spent, schedule.patience)
                    recent.clear()
                if progress.trained_s - saved_s >= CHECKPOINT_EVERY_S:
                    self._save()
                    saved_s = progress.trained_s
                yield Step(progress.steps, progress.trained_s, spent, losses)
        finally:
            self._save()

    def _losses(self, batch: Batch) -> dict[str, Tensor]:
        network, labels, schedule = self.network, self.recipe.labels, self.recipe.schedule
        if isinstance(network, PaperNetwork):
            return network.losses(batch.part(0, len(network.recipe.labels)))
        insides = network.insides(batch.pixels)
        losses = self._teacher.losses(batch.pixels, insides) if self._teacher else {}
        for name in schedule.only or network.recipe.heads:
            head, cells = network.recipe.heads[name], insides.cells[name]
            own = batch.part(labels.index(head.labels[0]), len(head.labels))
            losses[name] = head.weight * head_loss(cells, own, head.exclusive)
            kept = [place for place, label in enumerate(head.labels) if label in schedule.kept]
            if kept and schedule.only:
                grids = self._learned.get_submodule(f"first_heads.{name}")(insides.levels)
                losses[f"{name} kept"] = keeping_loss(
                    cells, decode_cells(grids, head.strides), kept
                )
        return losses

    def _passes(self, batch: Batch) -> dict[str, Tensor]:
        self.optimiser.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bf16):
            losses = self._losses(batch)
        torch.autograd.backward([loss for loss in losses.values() if loss.requires_grad])
        return {name: loss.detach() for name, loss in losses.items()}

    def _step(self, batch: Batch, rate: float) -> dict[str, Tensor]:
        losses = self._run_passes(batch)
        parameters = [one for group in self.optimiser.param_groups for one in group["params"]]
        nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM)
        for group in self.optimiser.param_groups:
            group["lr"] = group["full_lr"] * rate
        self.optimiser.step()
        with torch.no_grad():
            # Toward the starting weights (L2-SP, Li and others, 2018). With small batches, the
            # optimiser's noise alone would erase the pretraining in an hour.
            for name, kernel in self._kernels.items():
                kernel.lerp_(self._anchor[name], self.recipe.schedule.backbone_pull * rate)
            newest = 1 / min(AVERAGED_STEPS, 1 + self.progress.steps / 10)
            torch._foreach_lerp_(*self._averaged, newest)
        return losses

    def _optimiser(self) -> torch.optim.AdamW:
        schedule = self.recipe.schedule
        groups: dict[tuple[float, float], list[Tensor]] = defaultdict(list)
        for name, parameter in self._learned.named_parameters():
            if parameter.requires_grad:
                factor = schedule.backbone_rate_factor if ".backbone." in name else 1.0
                decay = schedule.weight_decay if parameter.ndim > 1 else 0.0
                groups[schedule.learning_rate * factor, decay].append(parameter)
        return torch.optim.AdamW(
            [
                {"params": parameters, "full_lr": rate, "weight_decay": decay}
                for (rate, decay), parameters in groups.items()
            ],
            betas=(0.9, 0.99),
            fused=True,
        )

    def _save(self) -> None:
        """A run that has diverged keeps the checkpoint that it had."""
        if not all(value.isfinite().all() for value in self._averaged[1]):
            return
        parts = {"learned": self._learned.state_dict(), "average": self.average.state_dict()}
        tensors = {
            f"{part}/{name}": value
            for part, values in (parts | {"anchor": self._anchor}).items()
            for name, value in values.items()
        }
        notes = {
            "network": self.recipe.network.model_dump_json(),
            "run": self._kind(),
            "progress": json.dumps(asdict(self.progress)),
        }
        write_tensors(self.checkpoint, tensors | optimiser_tensors(self.optimiser), notes)
        save_network(self.average, self.weights)

    def _kind(self) -> str:
        """What the shape of the optimiser's state depends on."""
        trained = [(n, p.shape) for n, p in self._learned.named_parameters() if p.requires_grad]
        groups = [len(group["params"]) for group in self.optimiser.param_groups]
        return hashlib.sha256(repr((trained, groups, len(self._anchor))).encode()).hexdigest()

    def _resume(self) -> None:
        tensors, notes = read_tensors(self.checkpoint, "progress")
        same_network = design_of(json.loads(notes["network"])) == self.recipe.network
        if not same_network or notes["run"] != self._kind():
            cause = "is a run of another network, schedule or teacher; choose a new folder"
            raise BadInput(f"{self.checkpoint}: {cause}")
        parts = in_parts(tensors)
        self._learned.load_state_dict(parts.pop("learned"))
        self.average.load_state_dict(parts.pop("average"))
        self._anchor = {name: one.to(self.device) for name, one in parts.pop("anchor", {}).items()}
        restore_optimiser(self.optimiser, parts)
        self.progress = Progress(**json.loads(notes["progress"]))


def _floats(network: nn.Module) -> list[Tensor]:
    return [value for value in network.state_dict().values() if value.is_floating_point()]
