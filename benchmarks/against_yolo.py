"""Accuracy for the same training time: the shipped recipe, and YOLO11n with its own trainer.

against_yolo.py {ours,peer} DATA FOLDER [CPU_MINUTES]

Each trains on one thread, against the processor time of its process. Ours starts from ImageNet
weights, with no teacher. The peer starts from nothing, as no pretrained YOLO may be shipped.
"""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import pitwatch  # noqa: F401 - it switches telemetry off, so it comes before the peer's imports

# isort: split
import cv2
import numpy as np
import torch

import peer
from pitwatch.detections import Detections
from pitwatch.models.detector import embedded_detector
from pitwatch.pictures import read_photo
from pitwatch_training.datasets import read_set
from pitwatch_training.recipe import Recipe, load_recipe
from pitwatch_training.scoring import LOWEST_SCORE, Results, Validation, score_with
from pitwatch_training.trainer import Trainer, has_fast_bf16
from pitwatch_training.trying import score_network

PEER_TRAINED_PX = 320  # 640 would leave it a single pass over the pictures
PEER_SCORED_PX = (320, 480, 640)  # its best counts


def ours(recipe: Recipe, data: Path, folder: Path) -> list[Results]:
    trainer = Trainer(recipe, folder)
    steps = sum(1 for _ in trainer.train(data, time.process_time))
    print(f"{steps} steps of {recipe.schedule.batch} canvases")
    return [score_network(trainer.average, Validation(recipe, data))]


def write_filled_set(recipe: Recipe, data: Path, folder: Path) -> Path:
    """It cannot mask a label, so the shipped model gives the boxes that a set leaves out."""
    if (folder / "set.yaml").exists():
        return folder / "set.yaml"
    labels, detector = recipe.labels, embedded_detector()
    parts = (read_set(data, part, "train", labels) for part in recipe.sets if part.sources)
    examples = list({example.path: example for part in parts for example in part}.values())
    for kind in ("images", "labels"):
        (folder / kind).mkdir(parents=True)
    for number, example in enumerate(examples):
        rows = list(zip(example.labels[example.sure], example.boxes[example.sure], strict=True))
        doubted = {*np.flatnonzero(~example.complete), *example.labels[~example.sure]}
        if missing := doubted - {label for label, _ in rows}:
            _, source = photo = read_photo(example.path, 640)
            [found] = detector.detect([photo])
            found = found.where(~found.weak).scaled(1 / source.width, 1 / source.height)
            given = ((labels.index(one.label), np.array(one.box)) for one in found)
            rows += [(label, box) for label, box in given if label in missing]
        (folder / "images" / f"{number}.jpg").symlink_to(example.path.resolve())
        lines = (
            f"{label} {(x0 + x1) / 2} {(y0 + y1) / 2} {x1 - x0} {y1 - y0}\n"
            for label, (x0, y0, x1, y1) in rows
        )
        (folder / "labels" / f"{number}.txt").write_text("".join(lines))
    # Its trainer insists on validating at the end. One picture keeps that short.
    (folder / "one.txt").write_text(f"{folder.resolve()}/images/0.jpg\n")
    described = {
        "path": str(folder.resolve()),
        "train": "images",
        "val": "one.txt",
        "names": labels,
    }
    (folder / "set.yaml").write_text(json.dumps(described))
    return folder / "set.yaml"


def the_peer(recipe: Recipe, data: Path, folder: Path) -> list[Results]:
    peer.keep_offline()
    from ultralytics import YOLO
    from ultralytics.engine import trainer

    def as_fast_as_ours(run: trainer.BaseTrainer) -> None:
        torch.set_num_threads(1)
        run.model.to(memory_format=torch.channels_last)

    def in_bf16(*_: object, **__: object) -> torch.autocast:
        return torch.autocast("cpu", torch.bfloat16, has_fast_bf16(torch.device("cpu")))

    described = write_filled_set(recipe, data, folder / "set")
    trainer.time, trainer.autocast = SimpleNamespace(time=time.process_time), in_bf16
    model = YOLO("yolo11n.yaml")
    model.add_callback("on_train_start", as_fast_as_ours)
    model.train(
        data=described,
        project=folder.resolve(),
        time=recipe.schedule.minutes / 60,
        imgsz=PEER_TRAINED_PX,
        device="cpu",
        workers=0,
        cache="ram",
        # Its defaults would spend so short a run on warming up, and step once in four batches.
        optimizer="AdamW",
        lr0=0.002,
        warmup_epochs=0.3,
        warmup_bias_lr=0.0,
        nbs=16,
        close_mosaic=1,
        val=False,
        plots=False,
    )

    def detect(paths: Sequence[Path], side_px: int) -> Iterator[Detections]:
        for path in paths:
            pixels = read_photo(path).pixels
            [found] = model.predict(pixels, imgsz=side_px, conf=LOWEST_SCORE, verbose=False)
            rows = found.boxes.data.numpy()
            names = np.array(recipe.labels)[rows[:, 5].astype(int)]
            yield Detections(names, rows[:, 4], rows[:, :4], np.zeros(len(rows), bool))

    sets, thresholds = Validation(recipe, data).sets, dict.fromkeys(recipe.labels, 0.25)
    return [score_with(partial(detect, side_px=px), sets, thresholds) for px in PEER_SCORED_PX]


def main(who: str, data: str, folder: str, minutes: str = "20") -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    recipe = load_recipe("shipped+cpu", minutes=float(minutes))
    tried = {"ours": ours, "peer": the_peer}[who](recipe, Path(data), Path(folder))
    scores = max((r.scores() for r in tried), key=lambda own: fmean(one.ap50 for one in own))
    for score in scores:
        print(f"{score.set_name:<20}{score.label:<16}{score.ap50:.3f}")
    print(f"{'mean':<36}{fmean(score.ap50 for score in scores):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
