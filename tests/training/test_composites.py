from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from pitwatch.detections import Label
from pitwatch.errors import BadInput
from pitwatch_training.composites import COMPOSITES
from pitwatch_training.composites.belts import rock_outlines
from pitwatch_training.composites.pasting import Collage, Stock
from pitwatch_training.datasets import Example
from pitwatch_training.recipe import SimulatedRecipe
from pitwatch_training.simulated import SimulatedFrames

LABELS = list(Label)


def example(path, label=None, box=(0, 0, 1, 1)):
    count = int(label is not None)
    labels = np.array([LABELS.index(label)] if label else [], np.int64)
    boxes = np.array([box] * count, np.float32).reshape(-1, 4)
    return Example(path, boxes, labels, np.ones(count, bool), np.ones(len(LABELS), bool))


def ore():
    gravel = np.random.default_rng(0).integers(30, 200, (64, 107, 1), np.uint8).repeat(3, 2)
    picture = cv2.resize(gravel, (640, 384), interpolation=cv2.INTER_NEAREST)
    return cv2.circle(picture, (400, 200), 60, (170, 170, 170), -1)


@pytest.fixture
def stock(tmp_path):
    flame = cv2.circle(np.zeros((200, 200, 3), np.uint8), (100, 100), 40, (80, 210, 255), -1)
    cv2.imwrite(tmp_path / "flame.png", flame)
    cv2.imwrite(tmp_path / "ore.png", ore())
    fire = example(tmp_path / "flame.png", Label.FIRE, (0.3, 0.3, 0.7, 0.7))
    belt = example(tmp_path / "ore.png", Label.FOREIGN_OBJECT, (0.02, 0.1, 0.1, 0.3))
    return Stock([fire, belt], LABELS)


def composed(name, stock, label=None, box=(0, 0, 1, 1), tries=12):
    compose = COMPOSITES[name](stock)
    for seed in range(tries):
        collage = Collage(np.full((360, 640, 3), 60, np.uint8), example(Path(), label, box), LABELS)
        compose(collage, np.random.default_rng(seed))
        yield collage


def inside(collage, box):
    x0, y0, x1, y1 = box.astype(int)
    return collage.pixels[y0:y1, x0:x1]


def test_a_flames_box_is_where_the_flame_was_put(stock):
    for collage in composed("flames", stock):
        [box] = collage.boxes(Label.FIRE)
        assert (inside(collage, box)[..., 2] > 240).mean() > 0.5
        assert collage.example.luminous


def test_a_self_rescuer_is_at_the_waist_and_of_its_real_size(stock):
    people = composed("self_rescuers", stock, Label.PERSON, (0.4, 0.05, 0.55, 0.95))
    boxes = np.vstack([collage.boxes(Label.SELF_RESCUER) for collage in people])
    assert 3 < len(boxes) < 12
    assert (np.abs((boxes[:, 1] + boxes[:, 3]) / 2 - 186) < 22).all()
    assert (np.abs(boxes[:, 3] - boxes[:, 1] - 36) < 13).all()


def test_nobody_whose_waist_is_unknown_gets_a_self_rescuer(stock):
    cut_off = composed("self_rescuers", stock, Label.PERSON, (0.4, 0.3, 0.55, 1.0))
    assert not any(len(collage.boxes(Label.SELF_RESCUER)) for collage in cut_off)


def test_a_large_rock_is_found_among_gravel():
    [outline] = rock_outlines(ore())
    assert cv2.boundingRect(outline) == pytest.approx((340, 140, 120, 120), abs=8)


def test_a_belt_hides_the_labels_of_the_picture_under_it(stock):
    collages = list(composed("belt_in_perspective", stock, Label.PERSON))
    assert any(len(collage.boxes(Label.COAL_LUMP)) for collage in collages)
    for collage in collages:
        assert not len(collage.boxes(Label.PERSON))
        assert not collage.example.complete[LABELS.index(Label.PERSON)]


def test_boxes_turn_with_the_picture(stock):
    for seed in range(8):
        pixels = np.zeros((100, 200, 3), np.uint8)
        pixels[10:30, 20:80] = 255
        collage = Collage(pixels, example(Path(), Label.FIRE, (0.1, 0.1, 0.4, 0.3)), LABELS)
        COMPOSITES["any_way_up"](stock)(collage, np.random.default_rng(seed))
        assert inside(collage, collage.boxes(Label.FIRE)[0].round()).sum() == pixels.sum()


def test_composites_say_what_pictures_they_lack(stock):
    with pytest.raises(BadInput, match="labelled 'fire'"):
        COMPOSITES["flames"](replace(stock, examples=stock.examples[1:]))


def test_the_simulator_teaches_only_the_labels_named():
    frames = SimulatedFrames(SimulatedRecipe(labels=("coal_lump", "fire"), scenes=1), LABELS)
    drawn = [frames(np.random.default_rng(seed)).example for seed in range(20)]
    assert {LABELS[index] for one in drawn for index in one.labels} == {"coal_lump"}
    assert {LABELS[index] for index in np.flatnonzero(drawn[0].complete)} == {"coal_lump", "fire"}


def test_a_plumes_box_holds_its_smoke_and_a_bank_of_dust_gets_none(stock):
    plumes = [one for one in composed("plumes", stock) if len(one.boxes(Label.SMOKE))]
    assert len(plumes) >= 10
    for collage in plumes:
        [box] = collage.boxes(Label.SMOKE)
        assert inside(collage, box).mean() > np.median(collage.pixels) + 10
    for collage in composed("dust", stock):
        assert np.ptp(collage.pixels) > 10
        assert not len(collage.example.boxes)


def test_what_a_plume_hides_is_not_taught(stock):
    middle = (0.45, 0.4, 0.55, 0.6)
    collages = list(composed("plumes", stock, Label.HELMET, middle, tries=30))
    hidden = [one for one in collages if not len(one.boxes(Label.HELMET))]
    assert 0 < len(hidden) < len(collages)
    for collage in hidden:
        x0, y0, x1, y1 = collage.example.boxes[-1]
        assert x0 < 0.5 < x1
        assert y0 < 0.5 < y1


@pytest.mark.parametrize("shell", [(20, 20, 230), (20, 210, 240), (220, 90, 10)])
def test_a_helmet_is_darkened_and_the_face_under_it_is_not(stock, shell):
    picture = np.full((100, 100, 3), 200, np.uint8)
    cv2.circle(picture, (50, 58), 22, (150, 170, 205), -1)
    cv2.ellipse(picture, (50, 48), (28, 28), 0, 180, 360, shell, -1)
    worn, darkened = example(Path(), Label.HELMET, (0.2, 0.2, 0.8, 0.8)), 0
    for seed in range(10):
        collage = Collage(picture.copy(), worn, LABELS)
        COMPOSITES["dark_helmets"](stock)(collage, np.random.default_rng(seed))
        darkened += np.median(collage.pixels[25:45, 35:65].max(2)) < 140
        assert (collage.pixels[52:] >= picture[52:]).all()
    assert darkened >= 6
