import json
import sys
from contextlib import closing

import pytest

from pitwatch import cli
from pitwatch.loadtest.mine import DEMO, Mine, Scenario, Waypoint, Worker
from pitwatch.models.repository import open_repository
from pitwatch.pictures import encode_jpeg
from pitwatch.store.database import STORE_FILE, open_sqlite
from pitwatch.store.evidence import EvidenceFolder, clip_key, picture_key
from pitwatch.v1.alarms_pb2 import VERDICT_FALSE, VERDICT_TRUE, Alarm, AlarmUpdate
from pitwatch.v1.detections_pb2 import Box, Detection
from pitwatch_training import releases
from pitwatch_training.comparison import pair_alarms
from pitwatch_training.sets.model import Mark
from pitwatch_training.sets.reading import read_labelled
from pitwatch_training.sets.writing import write_set
from support.stores import NOWHERE


@pytest.fixture
def pitwatch(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pitwatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            cli.main()
        return exit_.value.code, *capsys.readouterr()

    return run


def store_alarm(data_dir, number, verdict, label, pixels, clip=None, rule=""):
    evidence, alarm_id = EvidenceFolder(data_dir / "evidence"), f"{number:032x}"
    alarm = Alarm(
        id=alarm_id,
        revision=1,
        camera_id=f"belt/{number}",
        rule=rule,
        verdict=verdict,
        subjects=[Detection(label=label, box=Box(x0=20, y0=20, x1=60, y1=80))],
        source_width=1280,
        source_height=720,
        picture=evidence.put_if_room(picture_key(alarm_id), encode_jpeg(pixels)),
        clip=clip and evidence.put_if_room(clip_key(alarm_id), clip.read_bytes()),
    )
    with closing(open_sqlite(data_dir / STORE_FILE)) as store:
        store.record([AlarmUpdate(alarm=alarm, position=number)], NOWHERE)


def test_marked_alarms_are_collected_with_their_verdicts_applied(pitwatch, tmp_path, fire_clip):
    burning = Mine(DEMO).render(8.0)[0]
    store_alarm(tmp_path, 1, VERDICT_FALSE, "fire", burning, fire_clip)
    store_alarm(tmp_path, 2, VERDICT_FALSE, "fire", burning)
    store_alarm(tmp_path, 3, VERDICT_TRUE, "cigarette", burning[:, ::-1].copy())
    store_alarm(tmp_path, 4, 0, "fire", burning[::-1].copy())
    status, out, _ = pitwatch("dataset", "collect", tmp_path / "set", "--data-dir", tmp_path)
    assert (status, "dropped 0" in out) == (0, False)
    found = read_labelled(tmp_path / "set")
    assert all(item.model_labelled for item in found.items)
    [true] = [item for item in found.items if item.path.stem.endswith("__true")]
    assert (true.camera, Mark("cigarette", (10, 10, 30, 40)) in true.marks) == ("belt-3", True)
    assert "fire" in {mark.name for mark in true.marks}
    false = [item for item in found.items if item is not true]
    assert len(false) > 2
    assert all(item.path.stem.endswith("__false") for item in false)
    assert "fire" not in {mark.name for item in false for mark in item.marks}


def test_a_false_no_helmet_loses_its_bare_head_and_keeps_its_person(pitwatch, tmp_path):
    route = Waypoint(0, 3.2), Waypoint(2, 3.2, facing_deg=180)
    picture = Mine(Scenario(seed=1, workers=(Worker(route, helmet=False),))).render(1.9)[0]
    store_alarm(tmp_path, 1, VERDICT_FALSE, "person", picture, rule="no_helmet")
    pitwatch("dataset", "collect", tmp_path / "set", "--data-dir", tmp_path)
    [item] = read_labelled(tmp_path / "set").items
    assert {mark.name for mark in item.marks} & {"person", "head"} == {"person"}


def test_collecting_names_what_is_wrong(pitwatch, tmp_path, fire_clip):
    for options, cause in (
        (["--data-dir", tmp_path], "is not the data folder"),
        (["--video", fire_clip, "--absent", "fier"], "did you mean 'fire'"),
        (["--video", tmp_path / "none.mp4"], "none.mp4"),
    ):
        status, _, error = pitwatch("dataset", "collect", tmp_path / "set", *options)
        assert (status, cause in error) == (2, True)
    assert not (tmp_path / "set").exists()


def test_a_candidate_that_misses_fires_is_reported_and_refused(
    pitwatch, tmp_path, make_item, fire_clip
):
    pixels, truth = Mine(DEMO).render(8.0)
    marks = tuple(Mark(one.label, one.box) for one in truth if one.label == "fire")
    item = make_item("<b>.jpg", pixels, marks, camera="<i>east")
    write_set([item], ["fire"], tmp_path / "set", "voc")
    models, report = tmp_path / "models", tmp_path / "report.html"
    burning = releases.open_or_init(models).model_by_label["fire"]
    files = releases.detector_files(burning.path.read_bytes(), {"fire": 1.0, "smoke": 1.0})
    releases.add_version(models, {burning.name: files}, "")
    options = "--models", models, "--report", report, "--clip", fire_clip, "--rule", "fire"
    status, out, _ = pitwatch("eval", tmp_path / "set", *options, "--json")
    present, candidate, clip = map(json.loads, out.splitlines())
    assert (status, present["recall"], candidate["recall"]) == (0, 1, 0)
    assert (clip["lost"], clip["gained"]) == (["fire"], [])
    page = report.read_text()
    for part in (
        "recall falls from 1.000 to 0.000",
        "<polyline",
        "data:image/jpeg",
        "&lt;i&gt;east",
    ):
        assert part in page
    assert "<b>" not in page
    status, _, error = pitwatch("models", "rollout", "--models", models)
    assert (status, "fire: recall falls" in error) == (2, True)
    assert open_repository(models).version == 1


def test_alarms_are_paired_by_rule_and_time():
    def fire(start_s, end_s=None):
        return Alarm(rule="fire", start_s=start_s, end_s=end_s)

    kept, gained, lost = pair_alarms(
        [fire(1, 20), fire(40, 45)], [fire(2, 8), fire(12, 20), fire(60)]
    )
    assert [[one.start_s for one in part] for part in (kept, gained, lost)] == [[2], [12, 60], [40]]
