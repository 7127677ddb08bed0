"""Scenes in which nothing happens, under the default rules. Every alarm is false.

PITWATCH_QUIET_HOURS is how many camera-hours to play. Frames go straight to preprocess, with sensor
noise and no codec. A scene lasts a minute, so a picture that fools a model costs an alarm a minute.
"""

import math
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np
import pytest

from pitwatch.bus.messages import Frame, SharedPicture
from pitwatch.cores import usable_cores
from pitwatch.loadtest.mine import Clothes, Mine, Posture, Scenario, View, Waypoint, Worker
from pitwatch.pictures import Size, find_pictures, read_photo, resize
from pitwatch.site.model import Camera
from pitwatch.v1.frames_pb2 import FrameInfo
from pitwatch.wiring.analysis import Analysis

HOURS = float(os.environ.get("PITWATCH_QUIET_HOURS", "10"))
REAL_SHARE = 0.8
SCENE_S, FPS = 60, 5
FIRST_SEED = 10_000
ZOOM = 1.15  # of the picture over the view, which leaves room to pan


def helmeted(folder):
    """Validation pictures whose labels show a helmet and no bare head."""
    classes = (folder / "classes.txt").read_text().split()
    for path in find_pictures(folder / "images" / "val"):
        rows = (folder / "labels" / "val" / f"{path.stem}.txt").read_text().splitlines()
        labels = {classes[int(row.split()[0])] for row in rows if row.strip()}
        if "helmet" in labels and "head" not in labels:
            yield path


def quiet_pictures(data):
    """Groups of pictures, each with the rules that its labels cannot vouch for."""
    return [
        (list(helmeted(data / "construction-ppe")), ("no_helmet",)),  # it boxes few bare heads
        (find_pictures(data / "fire-negatives" / "images" / "val"), ("no_helmet", "man_down")),
        (list(helmeted(data / "hardhat-workers")), ()),
        (find_pictures(data / "underground") + find_pictures(data / "coal-belt")[::7], ()),
    ]


def filmed_picture(path, seed):
    """The camera pans and rests by turns, while the light changes and dust comes and goes."""
    rng = np.random.default_rng(seed)
    view = Size(*read_photo(path, 640).pixels.shape[1::-1])
    whole = resize(read_photo(path).pixels, Size(*(round(side * ZOOM) for side in view)))
    if rng.random() < 0.2:
        whole = cv2.cvtColor(cv2.cvtColor(whole, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    room = np.subtract(whole.shape[1::-1], view)
    grain = rng.integers(0, 9, (view.height + 64, view.width + 64, 1), np.uint8).repeat(3, 2)
    turns_s = np.arange(0, SCENE_S + 1, 5)
    stops = rng.uniform(0, 1, (len(turns_s), 2)).repeat(3, 0)[: len(turns_s)] * room
    gains = rng.choice([1, 1, 0.75, 0.5, 1.2], SCENE_S // 12 + 1)
    dust = np.repeat(rng.choice([0, 0, 0.2, 0.4], len(turns_s)), 2)[: len(turns_s)]
    for time_s in np.arange(SCENE_S * FPS) / FPS:
        x, y = (round(np.interp(time_s, turns_s, stops[:, axis])) for axis in (0, 1))
        haze, gain = np.interp(time_s, turns_s, dust), gains[int(time_s // 12)]
        top, left = rng.integers(64, size=2)
        yield cv2.addWeighted(
            whole[y : y + view.height, x : x + view.width],
            gain * (1 - haze),
            grain[top : top + view.height, left : left + view.width],
            1,
            gain * haze * 130 - 4,
        )


def simulated_shift(seed):
    """Helmeted workers walk up with their lamps lit, and some crouch for a while."""
    rng = np.random.default_rng(seed)

    def worker():
        start_s, stop = rng.uniform(0, 35), (rng.uniform(3, 7), rng.uniform(-0.4, 0.4))
        stay = rng.uniform(0, 360), rng.choice([Posture.UPRIGHT, Posture.CROUCHING])
        route = (0, 12), (7, *stop), (16, *stop, *stay), (17, *stop), (22, 0)
        waypoints = tuple(Waypoint(start_s + at_s, *rest) for at_s, *rest in route)
        return Worker(waypoints, rng.choice(list(Clothes)))

    view = View.BELT if seed % 5 == 0 else View.ROADWAY
    scenario = Scenario(
        seed,
        SCENE_S,
        fps=FPS,
        view=view,
        monochrome=rng.random() < 0.3,
        dust=rng.uniform(0, 0.8),
        workers=tuple(worker() for _ in range(0 if view == View.BELT else rng.integers(3))),
    )
    mine = Mine(scenario)
    for time_s in scenario.frame_times_s():
        yield mine.render(time_s)[0]


def false_alarms(scene, detector, moving):
    name, pictures, unjudged = scene
    analysis = Analysis(Camera(id="quiet", source="quiet.mp4", moving=moving), detector)
    for index, pixels in enumerate(pictures):
        height, width = pixels.shape[:2]
        info = FrameInfo(
            camera_id="quiet", stream_s=index / FPS, source_width=width, source_height=height
        )
        analysis.see(Frame(info, SharedPicture(pixels)))
    assert index + 1 == SCENE_S * FPS
    return [(a.rule, name, a.raised_s) for a in analysis.alarms.values() if a.rule not in unjudged]


def report(title, scenes, detector, moving):
    with ThreadPoolExecutor(usable_cores()) as pool:
        play = partial(false_alarms, detector=detector, moving=moving)
        alarms = [alarm for found in pool.map(play, scenes) for alarm in found]
    hours = len(scenes) * SCENE_S / 3600
    print(f"\n{title}: {len(alarms)} false alarms in {hours:.2f} camera-hours")
    counts = Counter(rule for rule, _, _ in alarms)
    for kind in (rule.kind for rule in Camera(id="quiet", source="quiet.mp4").active_rules):
        if judged := sum(kind not in unjudged for *_, unjudged in scenes) * SCENE_S / 3600:
            rate = counts[kind] / judged
            print(f"{kind:16}{counts[kind]:5} in {judged:5.2f} h{rate:8.2f} a camera-hour")
    for rule, name, at_s in sorted(alarms):
        print(f"false {rule}: {name} at {at_s:.1f} s")
    if alarms:
        pytest.xfail(f"The aim is none: {len(alarms) / hours:.2f} false alarms a camera-hour")


def scene_count(share):
    return math.ceil(round(HOURS * share * 3600 / SCENE_S, 6))


def test_pans_over_real_pictures(detector, data):
    groups, scenes = quiet_pictures(data), []
    for number in range(scene_count(REAL_SHARE)):
        turn, group = divmod(number, len(groups))
        paths, unjudged = groups[group]
        path = paths[np.random.default_rng(group).permutation(len(paths))[turn % len(paths)]]
        name = f"{path.relative_to(data)}, seed {number}"
        scenes.append((name, filmed_picture(path, number), unjudged))
    report("Real pictures", scenes, detector, moving=True)


def test_simulated_shifts(detector):
    seeds = range(FIRST_SEED, FIRST_SEED + scene_count(1 - REAL_SHARE))
    scenes = [(f"seed {seed}", simulated_shift(seed), ()) for seed in seeds]
    report("Simulated", scenes, detector, moving=False)
