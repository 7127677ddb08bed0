"""The papers' parts, against values worked out by hand or by another library."""

import itertools
import math

import cv2
import numpy as np
import pytest
import torch
from torchvision.ops import complete_box_iou_loss, sigmoid_focal_loss

from pitwatch.errors import BadInput
from pitwatch.models.detector import embedded_detector
from pitwatch.pictures import read_photo
from pitwatch_training.batches import Batch
from pitwatch_training.designs import PaperRecipe
from pitwatch_training.export import export_repository
from pitwatch_training.mosaic import Canvas
from pitwatch_training.overlap import ciou_loss
from pitwatch_training.papers import anchors, attention, enhancement, losses
from pitwatch_training.papers.blocks import PyramidPooling
from pitwatch_training.papers.context import ContextPyramid
from pitwatch_training.papers.network import PaperNetwork
from pitwatch_training.recipe import PACKAGED, load_recipe, recipe_parts
from pitwatch_training.scoring import Validation
from pitwatch_training.trainer import Trainer
from pitwatch_training.weights import adopt, build, save_network

PAPERS = ["belt-fire", "person-helmet", "small-ppe", "coal-lumps"]


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def sigmoid(value):
    return 1 / (1 + math.exp(-value))


def test_ciou_is_torchvisions():
    corners = torch.rand(2, 50, 2) * 50
    first, second = torch.cat([corners, corners + 1 + torch.rand(2, 50, 2) * 40], -1)
    torch.testing.assert_close(ciou_loss(first, second), complete_box_iou_loss(first, second))


def test_alpha_ciou_raises_each_term_to_its_power():
    # IoU 1/2; centres 1 apart under a diagonal of the root of 20; sides 1:1 against 2:1.
    shape = 4 / math.pi**2 * (math.atan(2) - math.atan(1)) ** 2
    expected = 1 - 0.5**3 + (1 / 20) ** 3 + (shape**2 / (0.5 + shape)) ** 3
    loss = ciou_loss(torch.tensor([0.0, 0, 2, 2]), torch.tensor([0.0, 0, 4, 2]), alpha=3)
    assert loss.item() == pytest.approx(expected, rel=1e-6)


def test_focal_loss_is_torchvisions():
    logits, target = torch.randn(100) * 3, (torch.rand(100) > 0.5).float()
    expected = sigmoid_focal_loss(logits, target, alpha=0.25, gamma=2)
    torch.testing.assert_close(losses.focal_loss(logits, target), expected)


def test_yolov3s_box_loss_is_in_cells_and_logarithms():
    found, truth = torch.tensor([0.0, 0, 16, 16]), torch.tensor([0.0, 0, 32, 16])
    assert losses.box_loss("squares", found, truth, 8).item() == pytest.approx(1 + math.log(2) ** 2)


def test_a_raw_zero_is_the_anchor_in_the_middle_of_its_cell():
    box = losses.decode(torch.zeros(4), torch.tensor([2, 1]), torch.tensor([10.0, 20]), 8)
    assert box.tolist() == [15, 2, 25, 22]


def test_an_object_gets_three_cells_and_the_anchors_within_four_times_or_else_its_best():
    boxes = torch.tensor([[10.0, 20, 26, 40], [0, 0, 900, 900]])
    assert losses.nearest_cells(boxes[:1], 8).tolist() == [[[2, 3], [1, 3], [2, 4]]]
    sizes = torch.tensor([[[3.0, 20], [10, 10], [60, 70]]])
    assert losses.matching_anchors(boxes, sizes)[:, 0].int().tolist() == [[0, 1, 1], [0, 0, 1]]


def test_objectness_is_taught_nothing_where_a_label_is_not_known():
    known = np.ones((16, 16, 1), bool)
    known[:, 8:] = False
    canvas = Canvas(np.zeros(1), np.array([[8, 8, 30, 30]], "f"), np.zeros(1, int), known)
    grid = torch.zeros(1, 8, 8, 3, 6, requires_grad=True)
    recipe = PaperRecipe(name="a", family="yolov3", labels=("a",), strides=(8,))
    sizes = torch.tensor([anchors.COCO[8]], dtype=torch.float32)
    losses.anchored_losses([grid], sizes, Batch.of([canvas]), recipe)["objectness"].backward()
    assert (grid.grad[0, :, 4:] == 0).all()
    assert grid.grad[0, 2, 2, 1, 4] < 0 < grid.grad[0, 7, 0, 1, 4]


def ones(module):
    for name, parameter in module.named_parameters():
        torch.nn.init.constant_(parameter, 0 if name.endswith("bias") else 0.1)
    return module


FEATURES = torch.tensor([[[[1.0, 3]], [[0, 2]]]])  # two channels of two cells


def test_squeeze_and_excitation_by_hand():
    # The means add to 3, and pass through four units of 0.1 in and 0.1 out.
    weighted = ones(attention.SqueezeExcitation(2))(FEATURES)
    torch.testing.assert_close(weighted, FEATURES * sigmoid(3 * 0.04))


def test_cbam_by_hand():
    by_channel = sigmoid((3 + 5) * 0.04)  # the sums of the means, and of the maxima
    by_place = sigmoid(0.1 * by_channel * (0.5 + 2.5 + 1 + 3))  # its kernel covers both cells
    torch.testing.assert_close(ones(attention.Cbam(2))(FEATURES), FEATURES * by_channel * by_place)


def test_simam_weighs_by_the_inverse_of_the_least_energy():
    values = [0.0, 0, 0, 4]  # mean 1, variance 4
    energies = [4 * (4 + 1e-4) / ((one - 1) ** 2 + 2 * 4 + 2e-4) for one in values]
    expected = [one * sigmoid(1 / energy) for one, energy in zip(values, energies, strict=True)]
    weighted = attention.SimAm()(torch.tensor(values).view(1, 1, 2, 2))
    assert weighted.flatten().tolist() == pytest.approx(expected)


def test_routed_attention_is_plain_attention_over_the_nearest_regions():
    queries, keys, values = torch.randn(3, 2, 9, 5, 8)
    found = attention.routed_attention(queries, keys, values, heads=2, routes=3)
    for picture, region, head in itertools.product(range(2), range(9), (slice(4), slice(4, 8))):
        affinity = keys[picture].mean(1) @ queries[picture, region].mean(0)
        near = affinity.argsort()[-3:]
        own = (one[picture, near].flatten(0, 1)[:, head] for one in (keys, values))
        expected = torch.nn.functional.scaled_dot_product_attention(
            queries[picture, region][:, head], *own
        )
        torch.testing.assert_close(found[picture, region][:, head], expected)


def test_routing_puts_each_token_back_in_its_place(monkeypatch):
    monkeypatch.setattr(attention, "routed_attention", lambda _q, _k, values, *_: values)
    block, features = attention.BiLevelRouting(8, stride=16).eval(), torch.randn(2, 8, 8, 12)
    torch.testing.assert_close(block(features), features)
    block.out = block.local = torch.nn.Identity()
    values = block.project(block.norm(features))[:, 16:]
    torch.testing.assert_close(block(features), features + 2 * values)


def test_three_poolings_of_five_are_those_of_five_nine_and_thirteen():
    block, features = PyramidPooling(torch.nn.ReLU, 1, 2), torch.randn(1, 1, 20, 20)
    block.narrow = block.join = torch.nn.Identity()
    pooled = [torch.max_pool2d(features, side, 1, side // 2) for side in (1, 5, 9, 13)]
    torch.testing.assert_close(block(features), torch.cat(pooled, 1))


def test_the_context_pyramid_brings_the_coarsest_level_to_the_finest_alone():
    levels = [torch.randn(1, 16, side, side, requires_grad=True) for side in (16, 8, 4)]
    fine, *rest = ContextPyramid(torch.nn.SiLU, [16] * 3).eval()(levels)
    assert all(given is taken for given, taken in zip(levels[1:], rest, strict=True))
    fine[0, :, 0, 0].sum().backward()
    assert levels[2].grad[0, :, 0, 0].abs().sum() > 0


def test_the_dark_channel_is_opencvs_erosion_of_the_least_colour():
    picture = torch.rand(1, 3, 40, 50)
    expected = cv2.erode(picture[0].amin(0).numpy(), np.ones((15, 15), np.uint8))
    np.testing.assert_array_equal(enhancement.dark_channel(picture)[0, 0], expected)


def test_dehazing_undoes_the_model_of_haze():
    clear, light = torch.rand(1, 3, 64, 64), torch.tensor([0.8, 0.9, 0.85]).view(1, 3, 1, 1)
    clear[:, 0, ::4, ::4] = 0  # the prior: some colour is dark near every pixel
    hazy = 0.4 * clear + 0.6 * light
    torch.testing.assert_close(enhancement.dehazed(hazy, light, torch.ones(1)), clear)
    hazy[..., :12, :12] = light
    torch.testing.assert_close(enhancement.airlight(hazy), light)


def test_sharpening_is_opencvs_unsharp_mask():
    picture = torch.rand(1, 3, 20, 20)
    plane = picture[0, 1].numpy()
    blurred = cv2.GaussianBlur(plane, (5, 5), 1.0, borderType=cv2.BORDER_REPLICATE)
    sharp = enhancement.sharpened(picture, torch.tensor(1.5))[0, 1]
    np.testing.assert_allclose(sharp, plane + 1.5 * (plane - blurred), atol=1e-5)


def test_the_detectors_loss_reaches_the_network_that_sets_the_dehazing():
    dehazing = enhancement.Dehazing()
    dehazing(0.3 + 0.4 * torch.rand(2, 3, 64, 64)).square().sum().backward()
    assert (dehazing.choose.bias.grad != 0).all()


def test_levels_give_every_picture_one_brightness_and_contrast_and_leave_padding_black():
    picture = torch.zeros(1, 3, 4, 4)
    picture[:, :, 0], picture[:, :, 1] = 0.1, 0.3
    rows = enhancement.Levels()(picture)[0, 0, :, 0].tolist()
    assert rows == pytest.approx([0.45 - 0.22, 0.45 + 0.22, 0, 0])


def test_anchors_find_clusters_that_plain_kmeans_often_misses():
    assert anchors.distances(np.array([[2.0, 2]]), np.array([[4.0, 1]])) == pytest.approx(2 / 3)
    rng, centres = np.random.default_rng(0), np.array([[8.0, 8], [20, 60], [90, 40], [200, 200]])
    sizes = centres.repeat([300, 20, 20, 10], 0) * rng.uniform(0.95, 1.05, (350, 2))
    assert anchors.annealed(sizes, 4, rng) == pytest.approx(centres, rel=0.03)
    plain = [anchors.misfit(sizes, anchors.kmeans(sizes, 4, rng)) for _ in range(10)]
    assert np.median(plain) > anchors.misfit(sizes, centres)


@pytest.mark.parametrize(
    ("name", "millions"),
    [("belt-fire", 61.5), ("person-helmet", 7.0), ("small-ppe", 36.5), ("coal-lumps", 64)],
)
def test_a_paper_sized_baseline_is_about_as_large_as_its_yolo(name, millions):
    with torch.device("meta"):
        network = build(load_recipe(f"{name}+baseline").network)
    count = sum(parameter.numel() for parameter in network.parameters()) / 1e6
    assert count == pytest.approx(millions, rel=0.25)


def test_variants_apply_in_order_and_a_wrong_one_is_named(tmp_path):
    recipe = load_recipe("coal-lumps+small+baseline", seed=3)
    assert (recipe.network.width, recipe.network.attention) == (0.125, "none")
    assert (recipe.schedule.patience, recipe.schedule.seed) == (None, 3)
    assert recipe_parts("c++/a.yaml+small") == ("c++/a.yaml", ["small"])
    with pytest.raises(BadInput, match="did you mean 'small'"):
        load_recipe("belt-fire+smal")
    text = (PACKAGED / "small-ppe.yaml").read_text().replace("[4, 8, 16]", "[4, 16]")
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(BadInput, match=r"a\.yaml:6: network\.strides: should be neighbours"):
        load_recipe(str(tmp_path / "a.yaml"))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("small-ppe", "untaught: [person]", "", r"sets\[0\]\.composites: no head has .*'person'"),
        (
            "shipped",
            "    belt: {labels",
            "    enhancer: {labels",
            "enhancer: is a name that is taken",
        ),
    ],
)
def test_a_recipe_that_could_not_be_trained_or_served_is_refused(tmp_path, name, old, new, cause):
    (tmp_path / "a.yaml").write_text((PACKAGED / f"{name}.yaml").read_text().replace(old, new))
    with pytest.raises(BadInput, match=cause):
        load_recipe(str(tmp_path / "a.yaml"))


def test_a_start_from_other_data_keeps_all_but_what_gives_the_labels(tmp_path):
    prior, own = (build(load_recipe(f"coal-lumps+small{v}").network) for v in ("+prior", ""))
    save_network(prior, tmp_path / "prior")
    assert "anchors" not in adopt(own, tmp_path / "prior")
    assert "anchors" in adopt(prior, tmp_path / "prior")
    torch.testing.assert_close(own.neck.state_dict(), prior.neck.state_dict())
    assert not torch.equal(own.heads[0][1].weight, prior.heads[0][1].weight)
    with pytest.raises(BadInput, match="its backbone is not the recipe's"):
        adopt(build(load_recipe("belt-fire+small").network), tmp_path / "prior")


@pytest.mark.parametrize("name", PAPERS)
def test_a_recipe_trains_exports_and_is_served_beside_the_shipped_models(
    name, recipe, small_shapes
):
    design = load_recipe(f"{name}+small").network
    design = design.model_copy(update={"labels": ("disc", "square"), "width": 0.125})
    budget = {"minutes": None, "steps": 300, "canvas_px": 192, "learning_rate": 0.01}
    schedule = recipe.schedule.model_copy(update=budget | {"backbone_rate_factor": 1})
    recipe = recipe.model_copy(update={"network": design, "schedule": schedule})
    trainer, models = Trainer(recipe, small_shapes / "run"), small_shapes / "models"
    assert len(list(trainer.train(small_shapes))) == 300
    assert isinstance(trainer.network, PaperNetwork)
    report = export_repository(trainer.weights, recipe, small_shapes, models, print)
    assert min(report.float_ap50.values()) > 0.5

    detector = embedded_detector(models, version=report.version)
    detector.warm_up()
    assert {"disc", "helmet"} <= detector.detector_by_label.keys()
    served = Validation(recipe, small_shapes).run(detector.repository)
    for label, ap50 in report.float_ap50.items():
        assert served.pooled(label).ap50 == pytest.approx(ap50, abs=0.15)
    cv2.imwrite(small_shapes / "sliver.png", np.zeros((2, 900, 3), np.uint8))
    [found] = detector.detect([read_photo(small_shapes / "sliver.png", 640)])
    assert np.isfinite(found.boxes).all()
