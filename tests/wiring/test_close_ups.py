"""Smoking is judged at the camera's full resolution, where that is finer than the analysis."""

import numpy as np
import pytest

from pitwatch.bus.messages import Frame, Prepared
from pitwatch.bus.wire import decode, encode
from pitwatch.decoder.close_ups import cut_close_ups
from pitwatch.decoder.recording import Recording
from pitwatch.models.detector import Detector
from pitwatch.models.repository import open_repository
from pitwatch.pictures import decode_jpeg
from pitwatch.site.model import Camera
from pitwatch.v1.control_pb2 import WantedRate
from pitwatch.v1.frames_pb2 import CloseUp
from pitwatch.wiring.analysis import Analysis
from support.colours import find_colours
from support.scripts import Script, detected, person
from support.videos import write_video


def smoker(scale):
    picture = np.full((360 * scale, 640 * scale, 3), 60, np.uint8)
    picture[100 * scale : 124 * scale, 500 * scale : 524 * scale] = 0, 255, 0
    picture[118 * scale : 122 * scale, 526 * scale : 532 * scale] = 0, 0, 255
    return picture


@pytest.mark.parametrize(("scale", "alarms"), [(3, 1), (1, 0)])
def test_a_cigarette_too_small_to_analyse_is_found_in_a_close_up(tmp_path, scale, alarms):
    clip = write_video(tmp_path / "a.mp4", [smoker(scale)] * 75)
    camera = Camera.model_validate({"id": "a", "source": str(clip), "rules": ["smoking"]})
    analysis = Analysis(camera, Detector(open_repository(), find_colours))
    for _ in analysis.run(Recording(camera)):
        pass
    assert [alarm.rule for alarm in analysis.alarms.values()] == ["smoking"] * alarms
    boxes = [one.box for one in analysis.detections if one.label == "cigarette"]
    assert boxes == [pytest.approx((1578, 354, 1596, 366), abs=4)] * alarms


def test_faces_take_turns_and_the_asking_stops_when_they_have_gone():
    script = Script({"rules": ["smoking"], "analysis_width": 320})
    crowd = [box for x in range(20, 600, 120) for box in person(x, wearing="head")]
    asked = [one.close_ups for one in script.play(7, crowd).of(WantedRate)]
    assert {len(close_ups) for close_ups in asked} == {3}
    assert len({one.left for close_ups in asked for one in close_ups}) == 5
    assert not script.play(1).of(WantedRate)[-1].close_ups


def test_a_square_past_the_edge_is_moved_in_and_crosses_kafka_whole():
    wanted = [CloseUp(label="a", left=600, top=300, side=90), CloseUp(label="a", side=9000)]
    cut = cut_close_ups(smoker(1), wanted)
    assert [(one.left, one.top, one.side) for one in cut] == [(550, 270, 90), (0, 0, 360)]
    assert {decode_jpeg(one.jpeg).shape for one in cut} == {(256, 256, 3)}
    seen = detected(0)
    for message in (
        Frame(seen.info, seen.picture, cut),
        Prepared(seen.info, seen.picture, seen.plan, cut),
    ):
        topic, _, value = encode(message)
        assert list(decode(topic, value).close_ups) == cut
