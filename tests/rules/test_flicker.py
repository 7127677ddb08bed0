"""A detector calls each of these fire, and is not sure. Only some of them burn."""

import cv2
import numpy as np
import pytest

from pitwatch.detections import Detection
from pitwatch.pictures import decode_jpeg
from support.scripts import Script, is_open
from support.spoiling import noisy
from support.videos import texture

WALL = texture(900, 360, 3) // 3
AMBER = np.array([0.35, 0.75, 1.0])
X, Y = np.meshgrid(np.linspace(-1.5, 1.5, 150), np.linspace(-1.5, 1.5, 150))


def lamp(_):
    return 1.6 * np.exp(-3 * (X**2 + Y**2))


def sign(_):
    letters = np.zeros(X.shape, np.uint8)
    return cv2.putText(letters, "EXIT", (25, 90), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 255, 5) / 255


def flame(index):
    """Its tongues are somewhere else a fifth of a second later."""
    tongues = cv2.resize(
        np.random.default_rng(index).normal(size=(5, 9)), X.shape, interpolation=cv2.INTER_CUBIC
    )
    return (3 * (1 - 2 * X**2 - Y**2 + 0.15 * (1 - Y) * tongues)).clip(0, 1)


def glow(index):
    return 1.6 * np.exp(-6 * (X**2 + Y**2) / (1 + 0.03 * index))


def filmed(light, size=48, pan=0.0, grey=False, gain=lambda _: 1):
    """The boxes and the pictures. The box wanders, as a detector's does."""

    def box(index):
        x, y = 400 - pan * index, 200
        wander = np.random.default_rng(index).normal(0, 0.04 * size, 4)
        return tuple(np.array([x - size / 2, y - size / 2, x + size / 2, y + size / 2]) + wander)

    def picture(index):
        side, scene = size * 3 // 2, WALL.astype(np.float32)
        patch = cv2.resize(light(index) * gain(index), (side, side), interpolation=cv2.INTER_AREA)
        left, top = 400 - side // 2, 200 - side // 2
        scene[top : top + side, left : left + side] += 255 * patch[..., None] * AMBER
        shift = np.array([[1, 0, -pan * index], [0, 1, 0]], np.float32)
        pixels = cv2.convertScaleAbs(cv2.warpAffine(scene.clip(0, 255), shift, (640, 360)))
        if grey:
            pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        coarse = cv2.imencode(".jpg", noisy(pixels, 4), (cv2.IMWRITE_JPEG_QUALITY, 50))[1]
        return decode_jpeg(coarse.tobytes())

    return box, picture


def alarms_of(footage, seconds=3, score=0.35, **rule):
    box, picture = footage
    script = Script({"rules": [{"kind": "fire", **rule}]})
    return script.play(
        seconds, lambda i: [Detection("fire", score, box(i))], picture=picture
    ).alarms()


@pytest.mark.parametrize(
    "view",
    [
        {},
        {"size": 14},
        {"size": 200},
        {"grey": True},
        {"pan": 13.3},
        {"size": 14, "pan": 2.5, "grey": True},
    ],
    ids=["near", "distant", "large", "monochrome", "panning", "all at once"],
)
def test_a_flame_alarms_within_two_seconds_and_a_lamp_or_a_sign_does_not(view):
    [alarm] = alarms_of(filmed(flame, **view), seconds=2)
    assert alarm.raised_s <= 1.5
    assert not alarms_of(filmed(lamp, **view))
    assert not alarms_of(filmed(sign, **view))


@pytest.mark.parametrize("light", [lamp, sign])
@pytest.mark.parametrize(
    "gain",
    [
        lambda i: 1 - 0.12 * (i % 2),
        lambda i: 1 if i // 4 % 2 else 0.3,
        lambda i: 0.5 + 0.5 * (i > 6),
    ],
    ids=["mains flicker", "flashing", "turned up"],
)
def test_a_light_that_only_changes_in_brightness_is_no_flame(light, gain):
    assert not alarms_of(filmed(light, gain=gain), seconds=4)


def beacon(index):
    """Three figures by turns."""
    return 1.0 * (np.cos(4 * np.arctan2(Y, X) + 2 * (index % 3)) > 0) * (X**2 + Y**2 < 1)


@pytest.mark.parametrize("view", [{}, {"grey": True}, {"size": 120}])
def test_a_light_that_cycles_through_shapes_is_no_flame_unless_the_detector_is_certain(view):
    assert not alarms_of(filmed(beacon, **view), seconds=5, score=0.6)
    assert alarms_of(filmed(beacon, **view), score=0.75)


def test_a_beacon_that_catches_fire_alarms():
    footage = filmed(lambda index: beacon(index) if index < 20 else flame(index))
    [alarm] = alarms_of(footage, seconds=7)
    assert 4 < alarm.raised_s <= 6


def test_a_glow_that_spreads_without_flickering_is_fire():
    assert alarms_of(filmed(glow), seconds=6)


def test_what_the_detector_is_sure_of_alarms_even_in_a_still_picture():
    box, picture = filmed(flame)
    [alarm] = alarms_of((box, picture(0)), score=0.7)
    assert alarm.raised_s <= 1.5
    assert not alarms_of((box, picture(0)))
    assert alarms_of((box, picture(0)), sure_score=0)


def test_a_fire_that_settles_to_a_steady_glow_keeps_its_alarm():
    [alarm] = alarms_of(filmed(lambda i: flame(min(i, 10))), seconds=6, clear_s=1)
    assert is_open(alarm)
