"""Teaching one head of the shipped models, on drawn shapes and the simulated mine."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from pitwatch.cli.versions import say_if_it_may_serve
from pitwatch.errors import BadInput
from pitwatch.loadtest.mine import DEMO, Mine
from pitwatch.models.detector import embedded_detector
from pitwatch.pictures import Photo, Size, encode_jpeg
from pitwatch_training import releases, site_sets
from pitwatch_training.adapting import adapt
from pitwatch_training.heads import unlearning
from pitwatch_training.heads.workshop import Workshop
from pitwatch_training.sets.names import relabelled
from pitwatch_training.sets.reading import read_labelled


def run_all(name, done, total, losses):
    assert done + len(list(losses)) == total


@pytest.fixture
def base(tmp_path):
    return releases.open_or_init(tmp_path / "models")


@pytest.fixture
def discs(shapes):
    return relabelled(read_labelled(shapes / "shapes"), {})


def found_by(repository, pixels):
    detector = embedded_detector(repository.folder, 0.01, repository.version)
    return list(detector.detect([Photo(pixels, Size(*pixels.shape[1::-1]))])[0])


def test_a_new_label_is_served_and_every_other_box_stays_as_it_was(base, discs):
    files = {path: path.read_bytes() for path in base.folder.glob("*/1/*")}
    comparison = adapt(base, [discs], ["圆"], run_all, print, steps=80)
    assert comparison.trial.labels["圆"].candidate.ap50 > 0.8
    candidate = releases.roll_out(base.folder)
    assert releases.changed_labels(base, candidate) == ["圆"]
    assert {path: path.read_bytes() for path in files} == files
    mine = Mine(DEMO).render(8.0)[0]
    assert [one for one in found_by(candidate, mine) if one.label != "圆"] == found_by(base, mine)
    assert not list(base.folder.glob(".run-*"))


@pytest.fixture
def flames_marked_false(tmp_path):
    mine, folder = Mine(DEMO), tmp_path / "false"
    folder.mkdir()
    for second in (7, 7.5, 8, 8.25, 8.75, 9, 9.5):
        (folder / f"a__{second}__false.jpg").write_bytes(encode_jpeg(mine.render(second)[0]))
        (folder / f"a__{second}__false.txt").touch()
    (folder / "classes.txt").write_text("fire\n")
    return read_labelled(folder)


def flame_score(repository):
    found = found_by(repository, Mine(DEMO).render(8.5)[0])
    return max([one.score for one in found if one.label == "fire"], default=0)


def remembered_by(candidate):
    return releases.read_ledger(candidate.folder).versions[candidate.version].remembered


def test_a_box_marked_false_scores_less_and_the_head_keeps_what_it_knew(base, flames_marked_false):
    candidate = adapt(base, [flames_marked_false], ["fire"], run_all, print, steps=60).candidate
    assert flame_score(candidate) < flame_score(base) - 0.05
    assert releases.changed_labels(base, candidate) == ["fire", "smoke"]
    assert min(remembered_by(candidate).values()) > 0.8


def test_only_rehearsal_keeps_a_flame_marked_false_above_its_threshold(
    base, flames_marked_false, monkeypatch
):
    monkeypatch.setattr(unlearning, "REHEARSAL_WEIGHT", 0.1)
    candidate = adapt(base, [flames_marked_false], ["fire"], run_all, print, steps=120).candidate
    assert flame_score(candidate) < base.thresholds["fire"] < flame_score(base)
    assert 0 < remembered_by(candidate)["fire"] < 0.98


def test_a_head_that_forgets_fire_is_refused(base, flames_marked_false, capsys):
    @torch.no_grad()
    def forget_fire(*_):
        for tower in pupil.head.towers:
            tower[-1].bias[pupil.labels.index("fire")] -= 8

    workshop = Workshop(base, forget_fire, steps=1)
    pupil = workshop.earlier_pupil(base.model_by_label["fire"])
    items = flames_marked_false.items
    workshop.teach(pupil, [[site_sets.example_of(one, pupil.labels, ["fire"]) for one in items]])
    candidate = workshop.release([pupil], "", [])
    assert flame_score(candidate) < base.thresholds["fire"] < flame_score(base)
    assert remembered_by(candidate)["fire"] < 0.98 < remembered_by(candidate)["smoke"]
    say_if_it_may_serve(base, candidate)
    assert "would be refused:\n  fire: finds only" in capsys.readouterr().out
    with pytest.raises(BadInput, match="fire"):
        releases.roll_out(base.folder)


def test_a_stopped_lesson_goes_on_from_its_step(base, discs):
    examples = [site_sets.example_of(item, ["square"], ["square"]) for item in discs.items]
    seen = []

    def stop_early(name, done, total, losses):
        seen.append((done, pupil.head.last["16"].weight.detach().clone()))
        list(itertools.islice(losses, 2))
        seen.append((done + 2, pupil.head.last["16"].weight.detach().clone()))

    for _ in range(2):
        workshop = Workshop(base, stop_early, steps=10)
        pupil = workshop.new_pupil(["square"], examples)
        workshop.teach(pupil, [examples])
    assert [done for done, _ in seen] == [0, 2, 2, 4]
    assert torch.equal(seen[1][1], seen[2][1])
    assert not torch.equal(seen[0][1], seen[1][1])


def test_a_set_that_does_not_name_a_label_never_teaches_that_it_is_absent(base, discs):
    with pytest.raises(BadInput, match="no set has a class 'squre'; did you mean 'square'"):
        adapt(base, [discs], ["squre"], run_all, print)
    with pytest.raises(BadInput, match="has no class 'square'"):
        adapt(base, [discs, replace(discs, classes=("圆",))], ["square"], run_all, print)
    example = site_sets.example_of(discs.items[0], ["square", "圆"], ["圆"])
    assert (example.complete.tolist(), example.labels.tolist()) == ([False, True], [1])


def test_boxes_that_a_model_drew_are_trained_on_and_never_scored(discs):
    items = [
        replace(item, split="", model_labelled=i % 2 == 0) for i, item in enumerate(discs.items)
    ]
    noise = np.random.default_rng(0).integers(0, 256, (len(items), 32, 32), np.uint8)
    items = [replace(item, thumbnail=own) for item, own in zip(items, noise, strict=True)]
    found = site_sets.with_validation(replace(discs, items=tuple(items)))
    assert {item.split for item in found.items if item.model_labelled} == {"train"}
    assert site_sets.scored_set(found, ["square"]).examples
