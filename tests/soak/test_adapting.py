"""The figures of docs/adapting.md and docs/behaviours.md, by the commands that those pages give."""

import json
import random
import shutil
import threading
import time
from pathlib import Path

import pytest

from pitwatch.models.repository import open_repository
from pitwatch.pictures import read_photo
from pitwatch_training import releases
from support.running import json_lines, pitwatch, running, wait_for
from support.spoiling import noisy
from support.videos import write_video

QUARTER_HOUR_S = 15 * 60


@pytest.fixture
def run(tmp_path):
    def run(*arguments):
        result = pitwatch(*arguments, cwd=tmp_path)
        print("$ pitwatch", *arguments, f"\n{result.stderr}{result.stdout[:2000]}")
        assert result.returncode == 0
        return result

    return run


def write_site(folder, clip, rule, cameras=1, **settings):
    kind, _, label = rule.partition(":")
    rules = [{"kind": kind, "shadow": False, **settings} | ({"label": label} if label else {})]
    listed = [
        {"id": f"c{number}", "source": str(clip), "loop": True, "rules": rules}
        for number in range(cameras)
    ]
    (folder / "site.yaml").write_text(json.dumps({"cameras": listed}))
    return folder / "site.yaml", "--models", folder / "models"


def test_a_new_class_from_200_pictures(data, tmp_path, run):
    source = data / "construction-ppe"
    for split, count in (("train", 200), ("val", None)):
        pictures = sorted((source / "images" / split).iterdir())
        random.Random(0).shuffle(pictures)
        for kind, suffix in (("images", ".jpg"), ("labels", ".txt")):
            (tmp_path / "vests" / kind / split).mkdir(parents=True)
            for picture in pictures[:count]:
                file = source / kind / split / f"{picture.stem}{suffix}"
                shutil.copy(file, tmp_path / "vests" / kind / split)
    shutil.copy(source / "classes.txt", tmp_path / "vests")

    started = time.monotonic()
    run("dataset", "check", "vests")
    run("train", "vests", "--label", "vest")
    run("models", "rollout")
    print(f"Served after {(took_s := time.monotonic() - started):.0f} s")
    scores = json_lines(run("eval", "vests", "--models", "models", "--json"))
    shipped, own = (
        [
            [one for one in line["detections"] if one["label"] != "vest"]
            for line in json_lines(run("detect", "vests/images/val", "--json", *models))
        ]
        for models in ((), ("--models", "models"))
    )
    assert own == shipped
    assert next(score["ap50"] for score in scores if score["label"] == "vest") >= 0.70
    assert took_s < QUARTER_HOUR_S


def test_one_round_of_marking_ends_a_false_alarm(data, tmp_path, run):
    def raises(clip):
        camera = "--site", "site.yaml", "--camera", "c0"
        alarms = json_lines(run("analyze", clip, *camera, "--models", "models", "--json"))
        return "fire" in {alarm["rule"] for alarm in alarms}

    run("models", "init")
    # No real clip raises a false fire, so the real picture that looks most like one is filmed.
    lookalikes = json_lines(run("detect", data / "fire-negatives/images/val", "--json"))
    _, path = max(
        (one["score"], line["source"])
        for line in lookalikes
        for one in line["detections"]
        if one["label"] == "fire"
    )
    picture = read_photo(Path(path), 640).pixels
    clip = write_video(tmp_path / "lookalike.mp4", (noisy(picture, 2) for _ in range(150)), crf=18)
    site = write_site(tmp_path, clip, "fire", sure_score=0)  # it does not flicker
    assert raises(clip)
    with running(tmp_path, *site) as live:
        wait_for(lambda: [alarm for alarm in live.alarms("fire") if "clip" in alarm], 120, 1)
        for alarm in live.alarms("fire"):
            marked = live.http.post(f"/api/v1/alarms/{alarm['id']}/mark", json={"verdict": False})
            marked.raise_for_status()
    run("dataset", "collect", "round-1", "--data-dir", "data", "--models", "models")
    run("train", "round-1", "--label", "fire")
    scores = json_lines(run("eval", data / "fire-smoke", "--models", "models", "--json"))
    before, after = (score["recall"] for score in scores if score["label"] == "fire")
    print(f"Recall: {before:.3f} before, {after:.3f} after")
    assert before - after <= 0.02
    run("models", "rollout")
    assert not raises(clip)


def test_a_roll_out_and_a_roll_back_drop_no_camera_for_two_seconds(tmp_path, run, fire_clip):
    first = releases.open_or_init(tmp_path / "models")
    burning = first.model_by_label["fire"]
    lower = {label: score - 0.01 for label, score in burning.thresholds.items()}
    files = releases.detector_files(burning.path.read_bytes(), lower)
    second = releases.add_version(first.folder, {burning.name: files}, "")
    ages, done = [], threading.Event()

    def watch():
        while not done.wait(0.1):
            last = live.by_camera("pitwatch_last_result_timestamp_seconds")
            ages.append(time.time() - min(last.values()))

    with running(tmp_path, *write_site(tmp_path, fire_clip, "fire", cameras=8)) as live:
        wait_for(lambda: len({alarm["camera_id"] for alarm in live.alarms("fire")}) == 8)
        assert {alarm["model_version"] for alarm in live.alarms("fire")} == {first.name}
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            for command, version in ((("rollout", "--force"), second), (("rollback",), first)):
                run("models", *command)
                serves = f"Now serving version {version.name}"
                wait_for(lambda: serves in live.log.read_text())  # noqa: B023
                time.sleep(4)
        finally:
            done.set()
            watcher.join()
    print(f"The longest wait of any camera: {max(ages):.2f} s")
    assert max(ages) < 2
    assert open_repository(first.folder) == first


def sort_into_folders(source, label, out):
    for picture in (source / "images").glob("*/*"):
        split = picture.parent.name
        rows = (source / "labels" / split / f"{picture.stem}.txt").read_text().splitlines()
        folder = out / split / (label if any(row.startswith("0 ") for row in rows) else "normal")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(picture, folder)
    return out


@pytest.mark.parametrize(
    ("name", "label", "least"), [("fall-posture", "fallen", 0.70), ("smoking", "cigarette", 0)]
)
def test_corloc_from_picture_level_labels(data, tmp_path, run, name, label, least):
    folders = sort_into_folders(data / name, label, tmp_path / "snapshots")
    rows = json_lines(run("learn", folders, "--score-on", data / name, "--baselines", "--json"))
    assert len(rows) == 6
    assert next(row["corloc"] for row in rows if row["way"] == "the method") >= least


def test_from_folders_to_a_live_alarm(data, tmp_path, run):
    sort_into_folders(data / "fall-posture", "lying", tmp_path / "snapshots")
    started = time.monotonic()
    run("learn", "snapshots")
    site = write_site(tmp_path, data / "videos/fall_from_standing.mp4", "behaviour:lying")
    with running(tmp_path, *site) as live:
        [alarm, *_] = wait_for(lambda: live.alarms("behaviour"), 60, 0.5)
    print(f"An alarm after {(took_s := time.monotonic() - started):.0f} s: {alarm['reason']}")
    assert alarm["model_version"].startswith("2-")
    assert took_s < QUARTER_HOUR_S
