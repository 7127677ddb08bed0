import itertools

import numpy as np
import pytest

from pitwatch.bus.messages import Prepared, SharedPicture
from pitwatch.errors import BadInput
from pitwatch.inference.stage import Inference
from pitwatch.models.detector import Detector, embedded_detector
from pitwatch.models.repository import open_repository
from pitwatch.models.versions import Change, Standing, Trial, read_ledger, write_ledger
from pitwatch.models.watch import ModelWatcher
from pitwatch.pictures import Photo, Size
from pitwatch.site.model import Camera, Site
from pitwatch.v1.frames_pb2 import FrameInfo
from pitwatch.v1.plans_pb2 import Plan
from pitwatch_training import releases

SITE = Site(cameras=(Camera(id="a", source="rtsp://camera.example/1"),))
BLANK = np.zeros((360, 640, 3), np.uint8)


@pytest.fixture
def models(tmp_path):
    releases.init(tmp_path / "models")
    return tmp_path / "models"


def add_fire_head(models, thresholds=None, cut=None, **more):
    burning = open_repository(models).model_by_label["fire"]
    files = releases.detector_files(
        burning.path.read_bytes()[:cut], thresholds or {"fire": 0.8, "smoke": 0.8}
    )
    return releases.add_version(models, {burning.name: files}, "", **more)


def score(candidate, boxes=100, **after):
    before = Standing(ap50=0.7, recall=0.7, false_boxes=10)
    change = Change(boxes=boxes, present=before, candidate=before.model_copy(update=after))
    same = Change(boxes=100, present=before, candidate=before)
    present = open_repository(candidate.folder).digest
    labels = {"fire": change, "smoke": same}
    releases.record_trial(
        candidate, Trial(present=present, candidate=candidate.digest, labels=labels)
    )


def objections(candidate):
    return " ".join(releases.objections(open_repository(candidate.folder), candidate))


def serve_unchecked(models, number):
    ledger = read_ledger(models)
    ledger.history.append(number)
    write_ledger(models, ledger)


def test_a_candidate_does_not_serve_and_shares_every_other_file(models):
    present, candidate = open_repository(models), add_fire_head(models)
    assert open_repository(models) == present
    assert candidate.trunk == present.trunk
    assert releases.changed_labels(present, candidate) == ["fire", "smoke"]


@pytest.mark.parametrize(
    ("after", "cause"),
    [
        ({"ap50": 0.695, "recall": 0.68, "false_boxes": 2}, ""),
        ({"recall": 0.8, "false_boxes": 12}, ""),
        ({"ap50": 0.68}, "fire: AP50 falls from 0.700 to 0.680"),
        ({"recall": 0.67}, "fire: recall falls from 0.700 to 0.670"),
        ({"false_boxes": 30}, "fire: false boxes rise from 10 to 30, and it finds no more"),
    ],
)
def test_a_candidate_is_held_against_the_present_version_on_each_label(models, after, cause):
    candidate = add_fire_head(models)
    score(candidate, **after)
    assert objections(candidate) == cause


def test_with_no_pictures_of_a_label_what_it_remembers_decides(models):
    assert not objections(add_fire_head(models, remembered={"fire": 0.99, "smoke": 1.0}))
    forgetful = add_fire_head(models, remembered={"fire": 0.9, "smoke": 1.0})
    assert objections(forgetful) == "fire: finds only 90% of the objects that it used to"


def test_scores_of_other_files_do_not_count(models):
    candidate = add_fire_head(models)
    score(candidate)
    described = candidate.model_by_label["fire"].path.with_name("detector.json")
    described.write_text('{"thresholds": {"fire": 0.9, "smoke": 0.9}}')
    assert "has not scored it" in objections(open_repository(models, candidate.version))


def test_a_worse_candidate_serves_only_if_forced_and_one_command_undoes_that(models):
    first = open_repository(models)
    score(add_fire_head(models), ap50=0.5)
    with pytest.raises(BadInput, match="AP50 falls"):
        releases.roll_out(models)
    assert open_repository(models) == first
    assert releases.roll_out(models, force=True) == open_repository(models) != first
    assert "versions: 2" in (models / "burning/config.pbtxt").read_text()
    assert releases.roll_back(models) == open_repository(models) == first
    with pytest.raises(BadInput, match="no version served before"):
        releases.roll_back(models)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"cut": 999}, "is not an ONNX model"), ({"thresholds": {"fire": 0.5}}, "gives labels that")],
)
def test_nothing_forces_out_a_broken_version(models, fault, cause):
    add_fire_head(models, **fault)
    with pytest.raises(BadInput, match=cause):
        releases.roll_out(models, force=True)
    assert open_repository(models).version == 1


@pytest.fixture
def live(models):
    """Gives the version that a frame is analysed with, and what the watcher has to say."""
    detector = embedded_detector(models)
    watcher = ModelWatcher(detector, lambda: SITE, clock=itertools.count(step=20).__next__)
    info = FrameInfo(source_width=640, source_height=360)
    frame = Prepared(info, SharedPicture(BLANK), Plan(detectors=["burning"]))

    def turn():
        problems = [condition.problem for condition in watcher.handle([])]
        [detected] = Inference(detector).handle([frame])
        return detected.model_version, problems

    return turn


def test_a_running_detector_follows_and_keeps_serving_through_a_broken_version(models, live):
    first, good, broken = (
        open_repository(models),
        add_fire_head(models),
        add_fire_head(models, cut=9),
    )
    assert live() == (first.name, [""])
    serve_unchecked(models, good.version)
    assert live() == (good.name, [])
    serve_unchecked(models, broken.version)
    version, [problem] = live()
    assert version == good.name
    assert "version 2 serves" in problem
    assert "model.onnx: is not an ONNX model" in problem
    assert live() == (good.name, [])
    serve_unchecked(models, first.version)
    assert live() == (first.name, [""])


def test_a_version_that_would_blind_a_rule_is_refused(models, live):
    serve_unchecked(models, add_fire_head(models, {"glow": 0.5, "smoke": 0.5}).version)
    version, [problem] = live()
    assert version.startswith("1-")
    assert "lacks the label 'fire', which the rule fire of camera 'a' needs" in problem


def test_of_two_models_with_one_label_only_the_newer_gives_it(models):
    burning = open_repository(models).model_by_label["fire"]
    files = releases.detector_files(burning.path.read_bytes(), {"fire": 0.5, "glow": 0.5})
    candidate = releases.add_version(models, {"own": files}, "")

    def runner(pictures, wanted, curves):
        rows = {name: np.zeros((1, 100, 6), np.float32) for name in wanted}
        rows["own"][0, 0] = 0, 0, 9, 9, 0.6, 0
        rows[burning.name][0, :2] = (0, 0, 9, 9, 1, 0), (0, 0, 9, 9, 1, 1)
        return rows

    [found] = Detector(candidate, runner).detect([Photo(BLANK, Size(640, 360))])
    assert [(one.label, round(one.score, 1)) for one in found] == [("smoke", 1), ("fire", 0.6)]


def test_running_some_heads_gives_what_running_all_does():
    pixels = (
        np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    photos, loaded = [Photo(pixels, Size(320, 240))], embedded_detector(min_score=0.01).loaded
    [alone], [together] = loaded.detect(photos, [["burning"]]), loaded.detect(photos)
    assert len(alone)
    assert list(alone) == [one for one in together if one.label in ("fire", "smoke")]


def test_a_damaged_ledger_is_named(models):
    (models / "versions.json").write_text('{"history": [4], "versions": {}}')
    with pytest.raises(BadInput, match=r"versions\.json: its history names version 4"):
        open_repository(models)
