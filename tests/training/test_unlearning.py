"""Vetoes, on the shipped fire head and the simulated mine's flame."""

import copy

import numpy as np
import pytest
import torch

from pitwatch.errors import BadInput
from pitwatch.loadtest.mine import DEMO, Mine
from pitwatch.models.detector import pad
from pitwatch.models.repository import open_repository
from pitwatch.pictures import encode_jpeg, read_photo
from pitwatch_training.datasets import Example
from pitwatch_training.heads import unlearning
from pitwatch_training.heads.workshop import Workshop
from support.spoiling import noisy


@pytest.fixture(scope="module")
def workshop():
    return Workshop(open_repository(), lambda *given: list(given[-1]), steps=100)


@pytest.fixture
def pupil(workshop, monkeypatch):
    monkeypatch.setattr(unlearning, "VIEWS", 16)
    monkeypatch.setattr(unlearning, "REHEARSAL_WEIGHT", 0.1)  # it remembers flames like this one
    return workshop.earlier_pupil(workshop.base.model_by_label["fire"])


def marked_false(folder, second):
    path = folder / f"{second}.jpg"
    path.write_bytes(encode_jpeg(Mine(DEMO).render(second)[0]))
    boxes, labels, sure = np.zeros((0, 4), np.float32), np.zeros(0, int), np.zeros(0, bool)
    return Example(path, boxes, labels, sure, complete=np.array([True, False]), luminous=False)


@torch.no_grad()
def test_a_veto_lowers_one_label_and_moves_no_box(workshop, pupil, tmp_path):
    example, before = marked_false(tmp_path, 8), copy.deepcopy(pupil.head)
    with torch.enable_grad():
        workshop.teach(pupil, [[example] * 3])
    assert pupil.head.recipe.width == before.recipe.width + 1  # its copies needed none
    picture = noisy(read_photo(example.path, 640).pixels)
    features = workshop.trunk.real(workshop.trunk(pad([picture])[0]))
    old, new = (
        torch.cat([grid[0].flatten(1) for grid in head(features)], 1)
        for head in (before, pupil.head)
    )
    assert new[0].max().sigmoid() < pupil.thresholds["fire"] < old[0].max().sigmoid()
    assert (new[0] <= old[0] + 1e-4).all()
    torch.testing.assert_close(new[1:], old[1:], atol=1e-4, rtol=0)


def test_a_head_grows_only_so_far(workshop, pupil, tmp_path, monkeypatch):
    monkeypatch.setattr(unlearning, "MOST_WIDTH", pupil.head.recipe.width)
    with pytest.raises(BadInput, match=r"8\.jpg: the head has no room"):
        workshop.teach(pupil, [[marked_false(tmp_path, 8)]])


def test_a_head_with_no_memory_is_not_taught_by_false_boxes_alone(workshop, pupil, tmp_path):
    pupil.memory = None
    with pytest.raises(BadInput, match="Give the sets that it was trained on too"):
        workshop.teach(pupil, [[marked_false(tmp_path, 8)]])
