"""COCO scores of a model repository, measured through the serving path."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from numpy.typing import NDArray

from pitwatch.detections import Boxes, Detections
from pitwatch.errors import BadInput
from pitwatch.models.detector import Detector
from pitwatch.models.embedded import OpenVinoRunner
from pitwatch.models.repository import Repository
from pitwatch.models.versions import Standing
from pitwatch.pictures import Size, analysis_size, read_photo
from pitwatch_training.datasets import Example, read_set
from pitwatch_training.recipe import LabelSource, Recipe, SetRecipe

LOWEST_SCORE = 0.01
NEAR_BEST_F1 = 0.95
UNSCORED_THRESHOLD = 0.4
# An alarm needs an object found, not framed, so thresholds are chosen at a loose overlap.
FOUND_IOU = 0.3
FRAMED_IOU = 0.5
IOUS = np.array([FOUND_IOU, *np.linspace(FRAMED_IOU, 0.95, 10)])
COCO_SIZES = "small", "medium", "large"  # parted at 32 and 96 pixels
NO_BOXES = np.zeros((0, 4), np.float32)


def overlaps(first: Boxes, second: Boxes) -> NDArray[np.float32]:
    """The intersection over union of every pair."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    high = np.minimum(first[:, None, 2:], second[:, 2:])
    shared = (high - low).clip(0).prod(-1)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(-1) for boxes in (first, second)]
    return np.asarray(shared / (areas[0][:, None] + areas[1] - shared + 1e-9), np.float32)


class Answer(NamedTuple):
    """One label in one picture, in the pixels that are analysed."""

    truth: Boxes
    boxes: Boxes
    scores: NDArray[np.float32]
    doubtful: Boxes = NO_BOXES  # neither to be found nor wrong to find
    path: Path = Path()
    camera: str = ""

    def mistakes(self, threshold: float) -> tuple[list[int], list[int]]:
        """The places of the objects missed and of the false boxes, the surest first."""
        missed, false = list(range(len(self.truth))), []
        fits, excused = overlaps(self.boxes, self.truth), overlaps(self.boxes, self.doubtful)
        for index in np.argsort(-self.scores)[: (self.scores >= threshold).sum()].tolist():
            if missed and fits[index, missed].max() >= FRAMED_IOU:
                del missed[fits[index, missed].argmax()]
            elif not (excused[index] >= FRAMED_IOU).any():
                false.append(index)
        return missed, false


class Curves(NamedTuple):
    """By overlap, then by 101 steps of recall."""

    precision: NDArray[np.float64]
    score: NDArray[np.float64]
    ap50_by_size: Mapping[str, float] = {}  # of the sizes that there are

    @property
    def ap50(self) -> float:
        return float(self.precision[1].mean())

    def best_threshold(self) -> float:
        """The middle of the scores where F1 is near its best. The peak itself wanders."""
        if not self.precision.any():
            return UNSCORED_THRESHOLD
        precision, recall = self.precision[0], np.linspace(0, 1, 101)
        f1 = 2 * precision * recall / (precision + recall + 1e-9)
        scores = self.score[0, f1 >= NEAR_BEST_F1 * f1.max()]
        return round(float(np.clip((scores.min() + scores.max()) / 2, 0.05, 0.9)), 2)


@dataclass(frozen=True)
class Score:
    set_name: str
    label: str
    boxes: int
    ap50: float
    ap: float  # over overlaps from 0.5 to 0.95
    precision: float  # these two at the live threshold, and an overlap of 0.5
    recall: float


def coco_curves(answers: Sequence[Answer]) -> Curves:
    def entry(image: int, box: Any) -> dict[str, Any]:
        x, y, width, height = np.concatenate([box[:2], box[2:] - box[:2]]).tolist()
        bbox = [x, y, width, height]
        return {"image_id": image, "category_id": 1, "bbox": bbox, "area": width * height}

    truths = [
        entry(image, box) | {"iscrowd": crowd}
        for image, answer in enumerate(answers)
        for crowd, boxes in enumerate((answer.truth, answer.doubtful))
        for box in boxes
    ]
    found = [
        entry(image, box) | {"score": float(score)}
        for image, answer in enumerate(answers)
        for box, score in zip(answer.boxes, answer.scores, strict=True)
    ]
    if not count_boxes(answers) or not found:
        return Curves(np.zeros((len(IOUS), 101)), np.zeros((len(IOUS), 101)))
    truth = COCO(
        {
            "images": [{"id": image} for image in range(len(answers))],
            "categories": [{"id": 1, "name": "object"}],
            "annotations": [one | {"id": n} for n, one in enumerate(truths, start=1)],
        }
    )
    evaluation = COCOeval_faster(truth, truth.loadRes(found), "bbox")
    evaluation.params.iouThrs = IOUS
    evaluation.evaluate()
    evaluation.accumulate()
    # Up to 100 boxes a picture. The last axis left is of sizes: all, then each of COCO's.
    precision, score = (evaluation.eval[key][:, :, 0, :, -1] for key in ("precision", "scores"))
    sized = zip(COCO_SIZES, precision[1, :, 1:].mean(0).tolist(), strict=True)
    return Curves(precision[..., 0], score[..., 0], {size: ap for size, ap in sized if ap >= 0})


def count_boxes(answers: Iterable[Answer]) -> int:
    return sum(len(answer.truth) for answer in answers)


def standing(answers: Sequence[Answer], threshold: float) -> Standing:
    mistakes = [answer.mistakes(threshold) for answer in answers]
    boxes = count_boxes(answers)
    return Standing(
        ap50=coco_curves(answers).ap50,
        recall=(boxes - sum(len(missed) for missed, _ in mistakes)) / max(boxes, 1),
        false_boxes=sum(len(false) for _, false in mistakes),
    )


def corloc(answers: Sequence[Answer]) -> float:
    """Of the pictures that show a label, the share whose best box frames it (Deselaers, 2012)."""
    showing = [answer for answer in answers if len(answer.truth)]
    framed = sum(
        len(one.boxes) > 0
        and overlaps(one.boxes, one.truth)[one.scores.argmax()].max() >= FRAMED_IOU
        for one in showing
    )
    return float(framed / max(len(showing), 1))


@dataclass(frozen=True)
class Results:
    answers: dict[tuple[str, str], list[Answer]]  # by set and label
    thresholds: dict[str, float]

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for _, label in self.answers))

    def of(self, label: str) -> list[Answer]:
        """From every set that scores the label, those without any of it included."""
        return [a for key, part in self.answers.items() if key[1] == label for a in part]

    def pooled(self, label: str) -> Curves:
        return coco_curves(self.of(label))

    def scores(self) -> list[Score]:
        scores = []
        for (name, label), answers in self.answers.items():
            if boxes := count_boxes(answers):
                live = standing(answers, self.thresholds[label])
                found = live.recall * boxes
                ap = float(coco_curves(answers).precision[1:].mean())
                precision = found / max(found + live.false_boxes, 1)
                scores.append(Score(name, label, boxes, live.ap50, ap, precision, live.recall))
        return scores


class ScoredSet(NamedTuple):
    name: str
    labels: Sequence[str]
    examples: Sequence[Example]
    sizes: Sequence[Size]


def answer_for(example: Example, size: Size, index: int, boxes: Boxes, scores: Any) -> Answer:
    """From boxes in fractions of the picture."""
    scale = np.array(analysis_size(size) * 2, np.float32)
    truth, doubtful = (
        example.boxes[(example.labels == index) & (example.sure == sure)] * scale
        for sure in (True, False)
    )
    return Answer(truth, boxes * scale, scores, doubtful, example.path, example.camera)


def score_sets(sets: Sequence[ScoredSet], repository: Repository) -> Results:
    """Labels that the repository lacks are left out."""
    detector = Detector(repository, OpenVinoRunner(repository), LOWEST_SCORE)
    return score_with(detector.detect_files, sets, repository.thresholds)


def score_with(
    detect: Callable[[Sequence[Path]], Iterable[Detections | BadInput]],
    sets: Sequence[ScoredSet],
    thresholds: dict[str, float],
) -> Results:
    answers: dict[tuple[str, str], list[Answer]] = {}
    for name, labels, examples, sizes in sets:
        if not thresholds.keys() & labels:
            continue
        results = detect([example.path for example in examples])
        for example, size, found in zip(examples, sizes, results, strict=True):
            if not isinstance(found, Detections):
                raise found
            found = found.scaled(1 / size.width, 1 / size.height)  # noqa: PLW2901
            for index, label in enumerate(labels):
                if label in thresholds:
                    own = found.where(found.labels == label)
                    answer = answer_for(example, size, index, own.boxes, own.scores)
                    answers.setdefault((name, label), []).append(answer)
    return Results(answers, thresholds)


class Validation:
    """The sets that a recipe scores."""

    def __init__(self, recipe: Recipe, data: Path) -> None:
        self.sets = []
        for name, part in recipe.scores.items():
            labels = list(dict.fromkeys(part.labels.values()))
            sources = (LabelSource(labels=part.labels),)
            source = SetRecipe(folder=part.folder, prefix=part.prefix, sources=sources)
            examples = read_set(data, source, "val", labels)
            sizes = [read_photo(example.path, 160).source_size for example in examples]
            self.sets.append(ScoredSet(name, labels, examples, sizes))

    def run(self, repository: Repository) -> Results:
        wanted = {label for part in self.sets for label in part.labels}
        if missing := wanted - repository.thresholds.keys():
            raise BadInput(f"{repository.folder}: has no label '{min(missing)}'")
        return score_sets(self.sets, repository)
