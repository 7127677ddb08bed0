"""What an engineer would build instead of pitwatch, as a process that watches RTSP cameras.

    pipelines.py floor|peer|common MODEL_FOLDER URL...

It prints a JSON line for each frame that it analyses: the camera's place and the Unix time.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import pitwatch  # noqa: F401 - it switches telemetry off, so it comes before the peer's imports

# isort: split
import cv2
import numpy as np

import peer
from pitwatch.cores import share_cores_among_cameras
from pitwatch.pictures import Picture, Size, resize

SIZE = Size(640, 360)
SAMPLE_EVERY = 5  # of 25 frames a second
STILL_EVERY = 5  # of those sampled
TASKS = 3  # fire and smoke, helmets, people

# Whether it analysed the frame. It is given every frame that is sampled.
Judge = Callable[[Picture], bool]


class MotionGate:
    """Frame differences against a running mean, on a picture 100 px high."""

    LEVELS, PIXELS, LEARNING = 30, 10, 0.01

    def __init__(self) -> None:
        self._mean: np.ndarray | None = None

    def opens(self, picture: Picture) -> bool:
        small = cv2.cvtColor(cv2.resize(picture, (178, 100)), cv2.COLOR_BGR2GRAY)
        grey = cv2.GaussianBlur(small, (3, 3), 0)
        if self._mean is None:
            self._mean = grey.astype(np.float32)
        moved = cv2.absdiff(grey, cv2.convertScaleAbs(self._mean)) > self.LEVELS
        cv2.accumulateWeighted(grey, self._mean, self.LEARNING)
        return np.count_nonzero(moved) >= self.PIXELS


def tuned(model: peer.Yolo11n) -> Judge:
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers.byte_tracker import BYTETracker

    settings = {"track_high_thresh": 0.25, "track_low_thresh": 0.1, "new_track_thresh": 0.25}
    settings |= {"track_buffer": 30, "match_thresh": 0.8, "fuse_score": True}
    tracker, gate, skipped = BYTETracker(SimpleNamespace(**settings)), MotionGate(), STILL_EVERY

    def judge(picture: Picture) -> bool:
        nonlocal skipped
        picture, skipped = resize(picture, SIZE), skipped + 1
        moving = gate.opens(picture)
        if not moving and skipped < STILL_EVERY:
            return False
        skipped = 0
        with ONE_AT_A_TIME:
            model.detect(picture)
        # Untrained weights give nothing to follow, so the tracker gets what the scene holds.
        tracker.update(Boxes(SEEN if moving else SEEN[:0], picture.shape[:2]))
        return True

    return judge


ONE_AT_A_TIME = threading.Lock()
SEEN = np.array([[100 * n, 100, 100 * n + 40, 220, 0.8, n % 2] for n in range(4)], np.float32)


def common() -> Judge:
    import torch
    from ultralytics import YOLO

    torch.set_num_threads(1)
    models = [YOLO("yolo11n.yaml") for _ in range(TASKS)]

    def judge(picture: Picture) -> bool:
        for model in models:
            model.predict(picture, verbose=False)
            torch.set_num_threads(1)  # which its first call undoes
        return True

    return judge


def watch(place: int, url: str, judge: Judge | None) -> None:
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    count = 0
    while capture.grab():
        if count % SAMPLE_EVERY == 0 and judge and judge(capture.retrieve()[1]):
            sys.stdout.write(json.dumps([place, time.time()]) + "\n")
            sys.stdout.flush()
        count += 1


def main(kind: str, folder: str, *urls: str) -> None:
    share_cores_among_cameras()  # the peer gains by it too
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "rtsp_transport;tcp|analyzeduration;1"
    peer.keep_offline()
    model = peer.Yolo11n(Path(folder)) if kind == "peer" else None
    judges = [tuned(model) if model else common() if kind == "common" else None for _ in urls]
    print(json.dumps("ready"), flush=True)
    for place, (url, judge) in enumerate(zip(urls, judges, strict=True)):
        threading.Thread(target=watch, args=(place, url, judge)).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
