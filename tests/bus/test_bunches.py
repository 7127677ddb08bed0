from types import SimpleNamespace

import pytest

from pitwatch.bus.bunches import AllAtOnce, Bunch
from pitwatch.bus.messages import Frame
from pitwatch.v1.control_pb2 import CameraProblem
from support.scripts import detected


def frame(camera, stream_s):
    one = detected(stream_s, camera=camera)
    return Frame(one.info, one.picture)


def test_only_frames_wait_and_a_bunch_has_one_of_each_camera():
    sent, problem = [], CameraProblem(camera_id="c")
    bunch, frames = Bunch(sent.append, lambda: 0), [frame("a", 1), frame("b", 1), frame("a", 2)]
    bunch.publish(frame("first", 1))
    sent.clear()
    for message in (*frames[:2], problem):
        bunch.publish(message)
    assert sent == [problem]
    bunch.publish(frames[2])
    assert sent == [problem, *frames[:2]]
    for _ in range(2):
        bunch.send()
    assert sent == [problem, *frames]


def test_a_lone_camera_s_frames_do_not_wait():
    sent = []
    bunch = Bunch(sent.append, iter([0, 0.2, 0.4]).__next__)
    for count in (1, 2, 3):
        bunch.publish(frame("a", count))
        assert len(sent) == count


def test_the_results_before_a_frame_that_fails_are_still_given():
    def handle(messages):
        yield messages[0]
        raise ValueError("bad frame")

    first = frame("a", 1)
    results = AllAtOnce(SimpleNamespace(reads=(), handle=handle)).handle([first, frame("b", 1)])
    assert next(results) is first
    with pytest.raises(ValueError, match="bad frame"):
        next(results)
