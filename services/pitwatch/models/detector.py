"""Pictures in, boxes out: the serving path, whatever runs the models."""

import threading
from collections import ChainMap, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate
from math import inf
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from pitwatch.bus.messages import Prepared
from pitwatch.cores import usable_cores
from pitwatch.detections import Detections
from pitwatch.errors import BadInput
from pitwatch.models.embedded import OpenVinoRunner
from pitwatch.models.enhancer import enhancer_of
from pitwatch.models.repository import (
    DETECTOR_FILE,
    MAX_BOXES,
    PAD_TO_PX,
    Repository,
    open_repository,
)
from pitwatch.models.running import MAX_COMPILED_SHAPES
from pitwatch.pictures import DEFAULT_ANALYSIS_WIDTH, Photo, Picture, Size, read_photo, resize
from pitwatch.v1.plans_pb2 import Plan

# From padded pictures, detectors' names and each picture's tone curve, to at least those
# detectors' rows: OpenVINO, or Triton.
Runner = Callable[
    [NDArray[np.uint8], Collection[str], Sequence[bytes]], Mapping[str, NDArray[np.float32]]
]
Use = tuple[tuple[int, int], tuple[str, ...]]  # a padded shape, and the detectors wanted at it

USUAL_SHAPE = (384, 640)  # a 16:9 picture at the default width, padded
MIN_SIDE_PX = 128  # fewer cells than this gives could not fill a detector's candidates
WEAK_FRACTION = 0.5  # of a label's threshold: the lowest score that can keep a track alive
FILES_AHEAD = 64
MOST_SHAPES_FOR_EXTRAS = MAX_COMPILED_SHAPES // 2  # they must not push whole pictures' out


class Answer(NamedTuple):
    size: Size  # of the picture, before padding
    rows: Mapping[str, NDArray[np.float32]]


@runtime_checkable
class JpegRunner(Protocol):
    """A runner that decodes pictures itself. None stands for one that got no answer."""

    def from_jpegs(
        self, jpegs: Sequence[bytes], plans: Sequence[Collection[str]], curves: Sequence[bytes]
    ) -> list[Answer | None]: ...


def size_of(picture: Picture) -> Size:
    return Size(picture.shape[1], picture.shape[0])


def padded_shape(size: Size) -> tuple[int, int]:
    width, height = (max(MIN_SIDE_PX, side + -side % PAD_TO_PX) for side in size)
    return height, width


def pad(pictures: Sequence[Picture]) -> NDArray[np.uint8]:
    """Black below and to the right, which leaves coordinates as they are."""
    batch = np.zeros((len(pictures), *padded_shape(size_of(pictures[0])), 3), np.uint8)
    for padded, picture in zip(batch, pictures, strict=True):
        padded[: picture.shape[0], : picture.shape[1]] = picture
    return batch


def _test_cards(height: int, width: int) -> NDArray[np.uint8]:
    """Fine noise and soft clouds, so that a detector's rows show all of its labels."""
    noise = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    return np.stack([noise, resize(noise[:6, :10, :1].repeat(3, 2), Size(width, height))])


class LoadedVersion:
    """With `min_score`, that replaces every label's threshold and nothing weak is returned."""

    def __init__(self, repository: Repository, runner: Runner, min_score: float | None) -> None:
        self.repository = repository
        self._runner = runner
        self._standalone = {model.name for model in repository.detectors if model.standalone}
        self._decodes = runner if isinstance(runner, JpegRunner) else None
        self._enhancer = enhancer_of(repository)
        self._giver = repository.detector_by_label
        given = [(m, label) for m in repository.detectors for label in m.thresholds]
        self._labels = np.array([label for _, label in given])
        self._thresholds = np.array(
            [
                (min_score or model.thresholds[label]) if self._giver[label] == model.name else inf
                for model, label in given
            ],
            np.float32,
        )
        self._floors = self._thresholds * (1 if min_score else WEAK_FRACTION)
        counts = (len(model.thresholds) for model in repository.detectors)
        names = (model.name for model in repository.detectors)
        self._first_label = dict(zip(names, accumulate(counts, initial=0), strict=False))
        self._readying = threading.Thread()
        self.every_detector: Use = USUAL_SHAPE, tuple(self._first_label)
        self.uses: dict[Use, None] = {}  # the latest

    def curve_for(self, picture: Picture) -> bytes:
        return self._enhancer(picture) if self._enhancer else b""

    def detect(
        self,
        photos: Sequence[Photo],
        plans: Sequence[Collection[str]] | None = None,
        curves: Sequence[bytes] | None = None,
    ) -> list[Detections]:
        """Boxes in each source's pixels. Pictures of one shape and plan run as one batch.

        A plan names detectors. One made for another version may name others, and then all run.
        """
        curves = curves or [self.curve_for(photo.pixels) for photo in photos]
        batches = defaultdict(list)
        for index, photo in enumerate(photos):
            wanted = self._wanted(plans[index] if plans else self._first_label)
            batches[padded_shape(size_of(photo.pixels)), wanted].append(index)
        found = {}
        for (shape, wanted), indices in batches.items():
            self._note((shape, wanted))
            pictures = pad([photos[index].pixels for index in indices])
            outputs = self._runner(pictures, wanted, [curves[index] for index in indices])
            rows = np.stack([outputs[name] for name in wanted], axis=1)
            for index, own in zip(indices, rows, strict=True):
                pixels, source = photos[index]
                found[index] = self._read_rows(own, wanted, size_of(pixels), source)
        return [found[index] for index in range(len(photos))]

    def detect_frames(self, frames: Sequence[Prepared]) -> Sequence[Detections | None]:
        plans = [self._wanted(frame.plan.detectors) for frame in frames]
        curves = [frame.plan.tone_curve for frame in frames]
        if not self._decodes:
            photos = [Photo(frame.picture.pixels, frame.source_size) for frame in frames]
            return self.detect(photos, plans, curves)
        answers = self._decodes.from_jpegs([frame.picture.jpeg for frame in frames], plans, curves)
        for size, plan in {(a.size, plan) for a, plan in zip(answers, plans, strict=True) if a}:
            self._note((padded_shape(size), plan))
        return [
            self._read_rows(np.stack([a.rows[name] for name in plan]), plan, a.size, f.source_size)
            if a
            else None
            for a, plan, f in zip(answers, plans, frames, strict=True)
        ]

    def takes_windows(self, plan: Plan) -> bool:
        """Triton batches frames of one shape, and a standalone detector may rescale its picture."""
        return not self._decodes and self._standalone.isdisjoint(self._wanted(plan.detectors))

    def is_ready_for(self, size: Size, plan: Plan, may_wait: bool) -> bool:
        """For a shape that can be done without. If it is new, it is compiled beside the work."""
        use = padded_shape(size), self._wanted(plan.detectors)
        if use in self.uses:
            return True
        if len(self.uses) >= MOST_SHAPES_FOR_EXTRAS:
            return False
        if not (may_wait or self._readying.is_alive()):
            # No daemon: one that is killed inside OpenVINO at exit aborts the process.
            self._readying = threading.Thread(target=self._get_ready, args=(use,), daemon=False)
            self._readying.start()
        return may_wait

    def _get_ready(self, use: Use) -> None:
        with suppress(BadInput):  # Triton may be away, and it is asked for again
            self.prove([use])
            self._note(use)

    def prove(self, uses: Iterable[Use]) -> None:
        """Run each use, which compiles it, and check what its models give."""
        planned = ((shape, self._wanted(plan)) for shape, plan in uses)
        for shape, wanted in dict.fromkeys(planned):
            pictures = _test_cards(*shape)
            try:
                outputs = self._runner(pictures, wanted, list(map(self.curve_for, pictures)))
            except (RuntimeError, ValueError) as error:
                cause = str(error).strip().splitlines()[-1]
                raise BadInput(f"{self.repository.folder}: a model fails to run: {cause}") from None
            for model in (one for one in self.repository.detectors if one.name in wanted):
                rows = outputs[model.name]
                if rows.shape != (len(pictures), MAX_BOXES, 6) or not np.isfinite(rows).all():
                    raise BadInput(f"{model.path}: does not give {MAX_BOXES} rows of 6 numbers")
                if not np.isin(rows[..., 5], range(len(model.thresholds))).all():
                    raise BadInput(f"{model.path}: gives labels that {DETECTOR_FILE} lacks")

    def _note(self, use: Use) -> None:
        if use not in self.uses:
            self.uses = dict.fromkeys([*self.uses, use][1 - MAX_COMPILED_SHAPES :])

    def _wanted(self, plan: Collection[str]) -> tuple[str, ...]:
        return tuple(plan if all(name in self._first_label for name in plan) else self._first_label)

    def _read_rows(
        self, rows: NDArray[np.float32], names: Sequence[str], size: Size, source: Size
    ) -> Detections:
        firsts = np.array([[self._first_label[name]] for name in names], np.intp)
        labels = rows[..., 5].astype(np.intp) + firsts
        kept = rows[..., 4] >= self._floors[labels]
        labels, rows = labels[kept], rows[kept]
        boxes = np.minimum(np.maximum(rows[:, :4], 0), size * 2, dtype=np.float32)
        scores, inside = rows[:, 4], (boxes[:, 2:] > boxes[:, :2]).all(1)
        found = Detections(self._labels[labels], scores, boxes, scores < self._thresholds[labels])
        found = found if inside.all() else found.where(np.asarray(inside))
        return found.scaled(source.width / size.width, source.height / size.height)


class Detector:
    """Serves one version at a time, and can change to another between two batches."""

    def __init__(
        self, repository: Repository, runner: Runner, min_score: float | None = None
    ) -> None:
        self._min_score = min_score
        self.loaded = LoadedVersion(repository, runner, min_score)
        # A view that stays current, so that whoever holds it sees each roll-out's labels.
        self.detector_by_label = ChainMap(repository.detector_by_label)

    @property
    def repository(self) -> Repository:
        return self.loaded.repository

    def switch(self, repository: Repository, runner: Runner) -> None:
        """The old version serves until the new one has run for every shape and plan in use."""
        coming = LoadedVersion(repository, runner, self._min_score)
        coming.prove([coming.every_detector, *self.loaded.uses])
        self.loaded = coming
        self.detector_by_label.maps[0] = repository.detector_by_label

    def detect(self, photos: Sequence[Photo]) -> list[Detections]:
        return self.loaded.detect(photos)

    def curve_for(self, picture: Picture) -> bytes:
        return self.loaded.curve_for(picture)

    def detect_files(
        self, paths: Sequence[Path], analysis_width: int = DEFAULT_ANALYSIS_WIDTH
    ) -> Iterator[Detections | BadInput]:
        """In order, on every core. Nothing weak is returned."""

        def detect_file(path: Path) -> Detections | BadInput:
            try:
                [found] = self.detect([read_photo(path, analysis_width)])
            except BadInput as error:
                return error
            return found.where(~found.weak)

        with ThreadPoolExecutor(usable_cores()) as pool:
            for start in range(0, len(paths), FILES_AHEAD):
                yield from pool.map(detect_file, paths[start : start + FILES_AHEAD])

    def warm_up(self, plans: Iterable[Sequence[str]] = ()) -> None:
        """Load now, so that a broken model is found before any camera relies on it.

        Given plans, only their detectors are run.
        """
        uses = [(USUAL_SHAPE, tuple(plan)) for plan in plans if plan]
        self.loaded.prove(uses or [self.loaded.every_detector])


def embedded_detector(
    models: Path | None = None, min_score: float | None = None, version: int | None = None
) -> Detector:
    repository = open_repository(models, version)
    return Detector(repository, OpenVinoRunner(repository), min_score)
