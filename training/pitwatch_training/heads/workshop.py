"""From examples to a candidate version, in which only the heads that were taught are new."""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from pitwatch.errors import BadInput
from pitwatch.models.detector import pad
from pitwatch.models.enhancer import enhancer_of
from pitwatch.models.repository import DetectorModel, Repository, read_file
from pitwatch.pictures import DEFAULT_ANALYSIS_WIDTH, Size, analysis_size, read_photo
from pitwatch_training import releases
from pitwatch_training.datasets import Example
from pitwatch_training.designs import HeadRecipe
from pitwatch_training.heads.lessons import Lesson
from pitwatch_training.heads.networks import (
    BackboneHead,
    PyramidHead,
    Served,
    SiteHead,
    export_head,
    head_bytes,
    load_head,
)
from pitwatch_training.heads.rehearsal import REHEARSAL_FILE, Memory, Rehearsal
from pitwatch_training.heads.teaching import Teaching
from pitwatch_training.heads.trunk import ServedTrunk
from pitwatch_training.heads.unlearning import Unlearning
from pitwatch_training.weights import TRAINABLE_FILE

NEW_WIDTH = 64
SMALL_PX = 24  # a box with a shorter side needs the finer grid
SMALL_SHARE = 0.2

# Given a name, the steps done and in all, and the loss of each step left: runs them.
Watch = Callable[[str, int, int, Iterable[float]], None]


@dataclass
class Pupil:
    name: str
    head: SiteHead
    earlier: DetectorModel | None = None
    memory: Memory | None = None
    thresholds: dict[str, float] = field(default_factory=dict)
    remembered: dict[str, float] = field(default_factory=dict)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.head.recipe.labels


class Workshop:
    def __init__(self, base: Repository, watch: Watch, steps: int | None = None) -> None:
        self.base = base
        try:
            trunk = onnx.load_model_from_string(read_file(base.trunk))
            self.trunk = ServedTrunk(trunk, enhancer_of(base))
        except (DecodeError, RuntimeError):
            raise BadInput(f"{base.trunk}: is not an ONNX model that can be run") from None
        self._watch = watch
        self._steps = steps
        self._checkpoints: list[Path] = []

    def new_pupil(self, labels: Sequence[str], examples: Iterable[Example]) -> Pupil:
        """It takes the place of a head whose labels it has all of."""
        sides = [
            (box[2:] - box[:2]).prod() ** 0.5 * np.prod(analysis_size(Size(1, 1))) ** 0.5
            for example in examples
            for box in example.boxes[example.sure]
        ]
        is_small = np.mean(np.less(sides, SMALL_PX)) >= SMALL_SHARE
        recipe = HeadRecipe(labels=tuple(labels), strides=(8, 16)[not is_small :], width=NEW_WIDTH)
        spent = [head.name for head in self.base.heads if set(labels) >= head.thresholds.keys()]
        name = releases.model_name("_".join(labels), self.base, replaces=spent)
        torch.manual_seed(0)
        return Pupil(name, BackboneHead(recipe, self.trunk.widths))

    def earlier_pupil(self, model: DetectorModel) -> Pupil:
        head, kept = load_head(model, self.base, self.trunk), model.path.with_name(REHEARSAL_FILE)
        memory = Memory.read(kept) if kept.exists() else None
        return Pupil(model.name, head, model, memory, dict(model.thresholds))

    def teach(self, pupil: Pupil, sets: Sequence[Sequence[Example]]) -> None:
        head, examples = pupil.head, [example for part in sets for example in part]
        only_false = pupil.earlier and not any(len(example.boxes) for example in examples)
        if not (isinstance(head, PyramidHead) and pupil.memory and len(pupil.memory.patches) > 1):
            if only_false:
                raise BadInput(
                    f"--label: the pictures hold no true box, and '{pupil.name}' keeps no memory "
                    "of any, so it would learn to find nothing. "
                    "Give the sets that it was trained on too"
                )
            self._train(pupil, sets, None)
            return
        rehearsed, unseen = pupil.memory.parted()
        held_out, before = Rehearsal(unseen, head, self.trunk), copy.deepcopy(head)
        thresholds = [pupil.thresholds[label] for label in pupil.labels]
        if only_false:
            unlearning = Unlearning(head, self.trunk, rehearsed, thresholds, self._steps)
            self._watch(pupil.name, 0, len(examples), map(unlearning.end_those_in, examples))
            learned = Memory(unlearning.learned)
        else:
            lessons = self._train(pupil, sets, Rehearsal(rehearsed, head, self.trunk))
            # What misled it before is kept too, so that the next round does not undo this one.
            learned = Memory()
            for canvas, features in lessons:
                learned.note(before, self.trunk, features, canvas)
        shares = held_out.shares_found(head, thresholds)
        pupil.remembered = {pupil.labels[index]: share for index, share in shares.items()}
        pupil.memory = pupil.memory.joined(learned)

    def _train(
        self, pupil: Pupil, sets: Sequence[Sequence[Example]], rehearsal: Rehearsal | None
    ) -> list[Lesson]:
        is_new, folder = not pupil.earlier, self.base.folder
        teaching = Teaching(pupil.head, is_new, self.trunk, sets, rehearsal, self._steps, folder)
        self._checkpoints.append(teaching.checkpoint)
        with closing(teaching.run()) as losses:
            self._watch(pupil.name, teaching.step, teaching.steps, losses)
        return teaching.lessons.kept

    @torch.no_grad()
    def detect(self, pupil: Pupil, path: Path) -> NDArray[np.float32]:
        """Its rows for a picture, with the boxes in fractions."""
        pixels = read_photo(path, DEFAULT_ANALYSIS_WIDTH).pixels
        given = self.trunk(pad([pixels])[0])
        rows = Served(pupil.head, self.trunk)(*(given[name] for name in pupil.head.reads))[
            0
        ].numpy()
        rows[:, :4] = (rows[:, :4] / (pixels.shape[1::-1] * 2)).clip(0, 1)
        return np.asarray(rows[rows[:, 4] > 0], np.float32)

    def release(self, pupils: Sequence[Pupil], note: str, sources: Collection[Path]) -> Repository:
        models = {pupil.name: self._files(pupil) for pupil in pupils}
        remembered = {label: share for pupil in pupils for label, share in pupil.remembered.items()}
        candidate = releases.add_version(
            self.base.folder, models, note, self.base.version, remembered, sources
        )
        for checkpoint in self._checkpoints:
            checkpoint.unlink(missing_ok=True)
        return candidate

    def _files(self, pupil: Pupil) -> Mapping[str, bytes]:
        model = export_head(pupil.head, self.trunk, pupil.name)
        files = releases.detector_files(model, {k: pupil.thresholds[k] for k in pupil.labels})
        files[TRAINABLE_FILE] = head_bytes(pupil.head)
        return files | ({REHEARSAL_FILE: pupil.memory.to_bytes()} if pupil.memory else {})
