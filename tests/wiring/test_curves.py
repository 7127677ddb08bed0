import numpy as np

from pitwatch.bus.messages import Frame
from pitwatch.preprocess.stage import Preprocess
from pitwatch.wiring.cluster.curves import KEPT_S, WithCurves
from support.scripts import detected, site_of


class Camera:
    """One frame a second, each of which is analysed. `asked` has the calls that await an answer."""

    def __init__(self):
        self.now_s, self.asked = 0, []
        site = site_of({"rules": ["fire"]})
        planner = Preprocess(lambda: site, {"fire": "burning"})
        self._stage = WithCurves(planner, lambda: site, self._ask, lambda: self.now_s)

    def _ask(self, picture, answer):
        self.asked.append(answer)

    def curves(self, seconds=1, level=50):
        given = []
        for _ in range(seconds):
            self.now_s += 1
            frame = detected(self.now_s, pixels=np.full((36, 64, 3), level, np.uint8))
            [prepared] = self._stage.handle([Frame(frame.info, frame.picture)])
            assert prepared.plan.detectors
            given.append(prepared.plan.tone_curve)
        return given


def test_triton_is_asked_seldom_but_at_once_when_the_light_switches():
    camera = Camera()
    assert camera.curves() == [b""]
    camera.asked.pop()(b"dim")
    assert camera.curves(4) == [b"dim"] * 4
    assert not camera.asked
    camera.curves()
    camera.asked.pop()(b"dim")
    camera.curves(level=150)
    camera.asked.pop()(b"bright")
    assert camera.curves(level=150) == [b"bright"]


def test_while_triton_is_slow_frames_keep_the_last_curve_and_a_switch_is_not_forgotten():
    camera = Camera()
    camera.curves()
    camera.asked.pop()(b"dim")
    assert camera.curves(6) + camera.curves(2, level=150) == [b"dim"] * 8
    [late] = camera.asked
    late(b"dim")
    camera.curves(level=150)
    assert len(camera.asked) == 2


def test_while_triton_is_down_it_is_asked_again_and_a_stale_curve_is_given_up():
    camera, given = Camera(), []
    camera.curves()
    camera.asked.pop()(b"dim")
    camera.curves(4)
    while camera.now_s <= KEPT_S:
        given += camera.curves()
        camera.asked.pop()(None)
    assert (set(given[:-1]), given[-1]) == ({b"dim"}, b"")
