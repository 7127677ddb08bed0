import itertools
import math

import numpy as np
import onnxruntime
import pytest
import timm
import torch

from pitwatch.errors import BadInput
from pitwatch.loadtest.mine import DEMO, Mine
from pitwatch.models.detector import pad
from pitwatch.models.embedded import OpenVinoRunner
from pitwatch.models.repository import PICTURES, open_repository
from pitwatch_training import export
from pitwatch_training.backbones import absorb_normalisation
from pitwatch_training.batches import Batch
from pitwatch_training.designs import HeadRecipe
from pitwatch_training.heads.rehearsal import REHEARSAL_FILE, Memory
from pitwatch_training.losses import head_loss
from pitwatch_training.mosaic import Canvas
from pitwatch_training.network import decode_cells
from pitwatch_training.scoring import Answer, Validation, coco_curves
from pitwatch_training.suppression import BestBoxes
from pitwatch_training.trainer import Progress, Trainer
from pitwatch_training.trying import score_network
from pitwatch_training.weights import TRAINABLE_FILE, load_network
from support.running import pitwatch


def batch_of(known, boxes=(), labels=None):
    boxes = np.array(boxes, np.float32).reshape(-1, 4)
    labels = np.array(labels or [0] * len(boxes), np.int64)
    return Batch.of([Canvas(np.zeros(1), boxes, labels, np.tile(known, (16, 16, 1)))])


def gradient(known, boxes=(), exclusive=False, labels=None):
    """Of the loss, on a two-label head's logits."""
    grid = torch.zeros(1, 6, 8, 8, requires_grad=True)
    head_loss(decode_cells([grid], [8]), batch_of(known, boxes, labels), exclusive).backward()
    return grid.grad[0, :2]


def test_a_masked_label_is_taught_nothing():
    taught, masked = gradient([True, False], [(20, 20, 36, 36)])
    assert (masked == 0).all()
    assert taught[3, 3] < 0 < taught[0, 0]


def test_an_exclusive_label_is_taught_against_only_where_the_other_is():
    _, other = gradient([True, False], [(20, 20, 36, 36)], exclusive=True)
    assert other[3, 3] > 0
    assert other[0, 0] == 0


def test_two_labels_of_one_object_are_both_taught_at_its_cells():
    person, fallen = gradient([True, True], [(20, 20, 36, 36)] * 2, labels=[0, 1])
    assert person[3, 3] == fallen[3, 3] < 0


def test_objects_added_as_padding_change_no_loss():
    torch.manual_seed(0)
    cells = decode_cells([torch.randn(1, 6, 8, 8)], [8])
    batch = batch_of([True, True], [(20, 20, 36, 36), (4, 8, 30, 60), (1, 1, 9, 9)], [1, 0, 1])
    padded = batch.padded([4, 5])
    assert (padded.labels.tolist(), padded.part(1, 1).boxes[1].tolist()) == (
        [0] * 4 + [1] * 5,
        [1, 1, 9, 9],
    )
    assert head_loss(cells, padded, False) == pytest.approx(head_loss(cells, batch, False))


def test_a_large_plume_leaves_a_place_for_a_small_flame():
    grid = torch.full((1, 6, 32, 32), -9.0)
    grid[:, 2:] = 1.0
    away = (torch.arange(32.0) - 10).abs()
    grid[0, 1] = 6 - 0.6 * torch.maximum(away, away[:, None])
    grid[0, 0, 28, 28] = 0.0
    head = HeadRecipe(labels=("fire", "smoke"), strides=(8,), shapeless=True)
    assert [0.5, 0] in BestBoxes(head)(grid)[0, :, 4:].tolist()


def test_the_score_loss_of_background_is_the_focal_loss():
    loss = head_loss(decode_cells([torch.zeros(1, 5, 8, 8)], [8]), batch_of([True]), False)
    assert loss.item() == pytest.approx(64 * math.log(2) * 0.5 / 8)


def test_an_object_smaller_than_a_cell_is_still_taught():
    assert gradient([False, False], [(14, 14, 18, 18)])[0].abs().sum() > 0


def test_raw_bgr_gives_the_backbone_what_normalised_rgb_did():
    backbone = timm.create_model("mobilenetv4_conv_small").eval()
    bgr = torch.rand(1, 3, 32, 32) * 255
    mean, spread = (torch.tensor(backbone.pretrained_cfg[k]).view(3, 1, 1) for k in ("mean", "std"))
    expected = backbone.bn1(backbone.conv_stem((bgr.flip(1) / 255 - mean) / spread))
    absorb_normalisation(backbone)
    absorbed = backbone.bn1(backbone.conv_stem(bgr))
    assert torch.allclose(absorbed[..., 1:, 1:], expected[..., 1:, 1:], atol=1e-4)


def test_overlapping_boxes_of_one_label_become_one():
    grid = torch.full((1, 6, 16, 16), -9.0)
    grid[:, 2:] = math.log(3)
    grid[0, 0, 5, 5] = grid[0, 0, 5, 6] = grid[0, 1, 5, 5] = grid[0, 0, 12, 12] = 2.0
    grid[0, 0, 5, 5] += 0.001
    rows = BestBoxes(HeadRecipe(labels=("a", "b"), strides=(8,)))(grid)[0]
    kept = sorted(rows[rows[:, 4] > 0.1][:, [0, 1, 2, 3, 5]].round().tolist())
    assert kept == [[20, 20, 68, 68, 1], [24, 20, 72, 68, 0], [76, 76, 124, 124, 0]]


def test_ap50_is_what_is_worked_out_by_hand():
    truth = np.array([[0, 0, 10, 10], [20, 20, 30, 30]], np.float32)
    found = np.array([truth[0], [50, 50, 60, 60], truth[1]], np.float32)
    curves = coco_curves([Answer(truth, found, np.array([0.9, 0.8, 0.7]))])
    assert curves.ap50 == pytest.approx((51 * 1 + 50 * 2 / 3) / 101)


@pytest.mark.parametrize(
    ("many", "few", "is_good"),
    [(0.89, 0.6, True), (0.88, 0.6, False), (0.91, 0.47, True), (0.9, 0.46, False)],
)
def test_int8_may_lose_one_and_a_half_points_in_the_mean_and_on_a_label_of_many_boxes(
    many, few, is_good
):
    exact, boxes = {"many": 0.9, "few": 0.5, "none": 0.0}, {"many": 300, "few": 40, "none": 0}
    quantised = {"many": many, "few": few, "none": 0.0}
    assert export.int8_is_good_enough(exact, quantised, boxes) == is_good


def ticking():
    return itertools.count().__next__


def test_a_stopped_run_goes_on_from_where_it_was_to_the_end_of_its_budget(recipe, shapes):
    first = Trainer(recipe, shapes / "run")
    steps = first.train(shapes, ticking())
    assert [step.number for step in itertools.islice(steps, 2)] == [1, 2]
    steps.close()
    second = Trainer(recipe, shapes / "run")
    torch.testing.assert_close(second.network.state_dict(), first.network.state_dict())
    moments = (trainer.optimiser.state_dict()["state"] for trainer in (first, second))
    torch.testing.assert_close(*moments)
    assert [step.number for step in second.train(shapes, ticking())] == [3, 4, 5, 6]
    assert list(Trainer(recipe, shapes / "run").train(shapes, ticking())) == []


def test_training_only_one_head_leaves_all_else_bit_for_bit(recipe, shapes):
    def only(head):
        schedule = recipe.schedule.model_copy(update={"only": (head,)})
        return recipe.model_copy(update={"schedule": schedule})

    with pytest.raises(BadInput, match="--start-from: is needed"):
        Trainer(only("discs"), shapes / "second")
    first = Trainer(recipe, shapes / "first")
    list(first.train(shapes, ticking()))
    second = Trainer(only("discs"), shapes / "second", first.weights)
    list(second.train(shapes, ticking()))
    before, after = (load_network(one.weights).state_dict() for one in (first, second))
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert {tuple(name.split(".")[:2]) for name in changed} == {("heads", "discs")}
    with pytest.raises(BadInput, match="another network, schedule or teacher"):
        Trainer(only("squares"), shapes / "second")


def test_a_label_that_is_kept_moves_less_than_one_that_is_not(recipe, shapes):
    first = Trainer(recipe, shapes / "first")
    list(first.train(shapes, ticking()))
    pictures = torch.randint(256, (2, 128, 128, 3), generator=torch.manual_seed(0)).byte()

    def logits(weights):
        return load_network(weights).insides(pictures).cells["discs"].logits

    def drift(*kept):
        more = {"only": ("discs",), "kept": kept, "minutes": 1, "learning_rate": 0.02}
        changed = recipe.model_copy(update={"schedule": recipe.schedule.model_copy(update=more)})
        trainer = Trainer(changed, shapes / f"kept {kept}", first.weights)
        list(trainer.train(shapes, ticking()))
        return (logits(trainer.weights).sigmoid() - logits(first.weights).sigmoid()).abs().mean()

    assert drift("disc") < drift() / 2


def test_a_run_stops_early_only_when_its_loss_has_long_been_no_lower():
    progress, verdicts = Progress(), []
    for tenth, loss in enumerate([5, 3, 3.1, 2.9, 3, 3, 3]):
        progress.judge(loss, tenth / 10, patience=0.25)
        verdicts.append(progress.converged)
    assert verdicts == [False] * 6 + [True]
    with pytest.raises(BadInput, match="no longer a number"):
        progress.judge(math.nan, 0.7, None)


def test_the_command_trains_a_recipe_file_and_names_a_broken_picture(recipe, shapes):
    def train(out):
        (shapes / "a.yaml").write_text(recipe.model_dump_json(exclude_none=True), encoding="utf-8")
        options = "--data", shapes, "--out", shapes / out, "--steps=3", "--threads=2"
        return pitwatch("train", shapes / "a.yaml", *options)

    assert "Trained for 3 steps" in train("whole").stdout
    for picture in (shapes / "shapes/images/train").iterdir():
        picture.write_bytes(b"no")
    refused = train("broken")
    assert refused.returncode == 2
    assert refused.stderr.endswith(".png: is not a picture\n")
    assert "Traceback" not in refused.stderr


def test_a_file_that_is_not_weights_is_refused_without_being_run(tmp_path):
    torch.save({"a": 1}, tmp_path / "a.pt")
    with pytest.raises(BadInput, match="cannot be read as weights"):
        load_network(tmp_path / "a.pt")


def test_a_network_learns_shapes_and_serves_them_after_export(recipe, small_shapes, monkeypatch):
    shapes = small_shapes
    monkeypatch.setattr(export, "CALIBRATION_CANVASES", 8)
    monkeypatch.setattr(export, "REHEARSED_CANVASES", 8)
    schedule = recipe.schedule.model_copy(update={"minutes": 5, "canvas_px": 256})
    recipe = recipe.model_copy(update={"schedule": schedule})
    trainer = Trainer(recipe, shapes / "run")
    assert len(list(trainer.train(shapes, ticking()))) == 300
    report = export.export_repository(trainer.weights, recipe, shapes, shapes / "models", print)
    assert min(report.float_ap50.values()) > 0.5
    assert open_repository(shapes / "models").detector_by_label == {
        "disc": "discs",
        "square": "squares",
    }
    assert Memory.read(shapes / "models/discs/1" / REHEARSAL_FILE).patches
    assert open_repository(shapes / "models").enhancer

    # A pupil that is told of the discs alone learns the squares from this one.
    [source] = recipe.sets[0].sources
    discs = {"sources": (source.model_copy(update={"labels": {"圆": "disc"}}),)}
    partly = recipe.model_copy(update={"sets": (recipe.sets[0].model_copy(update=discs),)})
    pupil = Trainer(partly, shapes / "pupil", teacher=trainer.weights)
    assert "imitation" in list(pupil.train(shapes, ticking()))[-1].losses
    assert score_network(pupil.average, Validation(recipe, shapes)).pooled("square").ap50 > 0.3
    with pytest.raises(BadInput, match="another network, schedule or teacher"):
        Trainer(partly, shapes / "pupil")


def test_torch_openvino_and_onnx_runtime_agree_on_the_shipped_files():
    repository = open_repository()
    pictures = pad([Mine(DEMO).render(8.0)[0]])
    served = OpenVinoRunner(repository)(pictures, repository.detector_by_label.values(), [b""])
    network = load_network(repository.trunk.with_name(TRAINABLE_FILE))
    with torch.no_grad():
        grids = network(torch.from_numpy(pictures))
    trunk = onnxruntime.InferenceSession(repository.trunk)
    features = dict(
        zip(
            (o.name for o in trunk.get_outputs()),
            trunk.run(None, {PICTURES: pictures}),
            strict=True,
        )
    )
    compared = 0
    for model in repository.detectors:
        head = onnxruntime.InferenceSession(model.path)
        [by_onnx] = head.run(
            None, {given.name: features[given.name] for given in head.get_inputs()}
        )
        by_torch = BestBoxes(network.recipe.heads[model.name])(*grids[model.name]).numpy()
        best = max(served[model.name][0], key=lambda row: row[4])
        if best[4] < min(model.thresholds.values()):
            continue
        compared += 1
        for rows in (by_onnx[0], by_torch[0]):
            alike = rows[(rows[:, 5] == best[5]) & (rows[:, 4] > best[4] / 2)]
            twin = alike[np.abs(alike[:, :4] - best[:4]).max(1).argmin()]
            assert twin[:4] == pytest.approx(
                best[:4], abs=1.5 + 0.05 * float((best[2:4] - best[:2]).max())
            )
            assert twin[4:] == pytest.approx(best[4:], abs=0.08)
    assert compared >= 2
