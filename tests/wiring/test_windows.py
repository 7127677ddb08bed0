"""Between whole pictures only a window is analysed, and that must lose nothing."""

import threading
from itertools import count, pairwise

import numpy as np
import pytest

from pitwatch.bus.messages import Frame, Prepared, SharedPicture
from pitwatch.inference.stage import Inference
from pitwatch.models.detector import Detector
from pitwatch.site.model import Camera
from pitwatch.v1.frames_pb2 import FrameInfo
from pitwatch.v1.plans_pb2 import Plan
from pitwatch.wiring.analysis import Analysis
from support.colours import SHIPPED, find_colours
from support.running import wait_for
from support.scripts import detected

GREEN, RED = (0, 255, 0), (0, 0, 255)


def watch(draw, seconds=20):
    """For each frame: what was drawn, what was found, and the shape that was analysed."""
    shapes, seen = [], []

    def runner(pictures, *rest):
        shapes.append(pictures.shape[1:3])
        return find_colours(pictures, *rest)

    rules = ["no_helmet", {"kind": "behaviour", "label": "cigarette"}]
    camera = Camera.model_validate({"id": "a", "source": "a.mp4", "rules": rules})
    analysis = Analysis(camera, Detector(SHIPPED, runner))
    for index in range(5 * seconds):
        picture, squares = np.full((360, 640, 3), 60, np.uint8), draw(index)
        for (x, y), colour in squares:
            picture[y : y + 20, x : x + 20] = colour
        info = FrameInfo(camera_id="a", stream_s=index / 5, source_width=1920, source_height=1080)
        analysis.see(Frame(info, SharedPicture(picture)))
        drawn = sorted([3 * x, 3 * y, 3 * x + 60, 3 * y + 60] for (x, y), _ in squares)
        seen.append((drawn, sorted(analysis.detections.boxes.round().tolist()), shapes[-1]))
    return seen


@pytest.mark.parametrize("seed", range(5))
def test_whatever_moves_stands_or_appears_is_found_in_every_frame(seed):
    rng = np.random.default_rng(seed)
    walk = (rng.integers(0, 300, 2) + rng.integers(-25, 26, (100, 2)).cumsum(0)) % (280, 340)
    corner, lit_at = rng.integers((310, 0), (620, 340)), int(rng.integers(50, 70))
    seen = watch(lambda i: [(walk[i], GREEN), *[(corner, RED)] * (i >= lit_at)])
    assert [found for _, found, _ in seen] == [drawn for drawn, _, _ in seen]
    assert {shape for *_, shape in seen[40:lit_at]} > {(384, 640)}


def test_what_stirs_at_both_sides_is_analysed_in_a_band():
    seen = watch(lambda i: [((5 + i % 2 * 5, 300), GREEN), ((600 + i % 2 * 5, 300), RED)])
    assert [found for _, found, _ in seen] == [drawn for drawn, _, _ in seen]
    assert {shape for *_, shape in seen} == {(384, 640), (256, 640)}


def test_live_no_frame_waits_for_a_window_to_be_compiled():
    compiled, shapes = threading.Event(), []

    def runner(pictures, *rest):
        if threading.current_thread() is threading.main_thread():
            shapes.append(pictures.shape[1:3])
        else:
            compiled.wait()
        return find_colours(pictures, *rest)

    stage, times_s = Inference(Detector(SHIPPED, runner), live=True), count(step=0.2)
    plan = Plan(detectors=["people"], changed=[10, 10, 40, 40])

    def windowed():
        seen = detected(next(times_s), pixels=np.zeros((360, 640, 3), np.uint8))
        assert len(list(stage.handle([Prepared(seen.info, seen.picture, plan)]))) == 1
        return shapes[-1] != (384, 640)

    assert not any(windowed() for _ in range(60))
    compiled.set()
    wait_for(windowed)


@pytest.mark.parametrize(("cameras", "windows"), [(1, 0), (4, 3)])
def test_with_several_cameras_windows_are_compiled_before_anything_needs_them(cameras, windows):
    detector, times_s = Detector(SHIPPED, find_colours), count()
    stage, plan = Inference(detector, live=True), Plan(detectors=["people"], changed=[0, 0, 0, 0])

    def compiled():
        now_s, pixels = next(times_s), np.zeros((360, 640, 3), np.uint8)
        frames = (detected(now_s, camera=str(n), pixels=pixels) for n in range(cameras))
        list(stage.handle([Prepared(one.info, one.picture, plan) for one in frames]))
        return now_s > 15 and len(detector.loaded.uses) == 1 + windows

    wait_for(compiled)


def test_the_whole_picture_is_still_analysed_each_second():
    shapes = [shape for *_, shape in watch(lambda i: [((100 + i % 2 * 5, 100), GREEN)])]
    whole = [index for index, shape in enumerate(shapes) if shape == (384, 640)]
    assert {later - earlier for earlier, later in pairwise(whole[40:])} == {5}
    assert set(shapes) == {(384, 640), (384, 320)}
