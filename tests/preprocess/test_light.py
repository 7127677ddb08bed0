import numpy as np

from pitwatch.preprocess.light import Light


def test_the_curve_is_chosen_seldom_but_at_once_when_the_light_switches_or_the_stream_restarts():
    chosen = []
    light = Light(lambda picture: chosen.append(now_s) or bytes([len(chosen)]))
    for now_s, level in [(0, 50), (1, 52), (4.8, 48), (5, 50), (6, 120), (7, 121), (0.2, 121)]:
        curve = light.curve(None, np.full((9, 16), level, np.float32), now_s)
        assert curve == bytes([len(chosen)])
    assert chosen == [0, 5, 6, 0.2]
