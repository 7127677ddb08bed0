"""The five services on real servers, under live load. The tests share a cluster, in this order."""

import hashlib
import json
import os
import re
import subprocess
import sys
from contextlib import closing
from itertools import pairwise

import onnx.parser
import pytest

from pitwatch.bus.kafka.brokers import Brokers
from pitwatch.bus.wire import Topic, decode
from pitwatch.cli.sources import lone_camera
from pitwatch.decoder.recording import Recording
from pitwatch.loadtest.mine import Scenario, Waypoint, Worker, write_clip
from pitwatch.models.repository import open_repository
from pitwatch.site.source import file_source
from pitwatch.wiring.analysis import Analysis
from pitwatch_training import releases
from support.drills import FAULTS, PATIENCE_S, RECOVERY_S, Drill
from support.running import PITWATCH, pitwatch, wait_for
from support.scripts import is_open
from support.servers import ROOT, Server, postgres_server
from support.stack import Stack

# A site's own detector, which finds a fire in any picture that is not black.
STANDALONE = """
<ir_version: 8, opset_import: ["": 17]>
own (uint8[1, H, W, 3] pictures) => (float[1, 100, 6] own)
<float[1, 1, 6] row = {100, 100, 200, 200, 0.9, 0}, int64[6] pads = {0, 0, 0, 0, 99, 0},
 float one = {1}, float zero = {0}>
{
    levels = Cast <to = 1> (pictures)
    brightest = ReduceMax <keepdims = 0> (levels)
    lit = Clip (brightest, zero, one)
    found = Mul (row, lit)
    own = Pad (found, pads)
}
"""


@pytest.fixture(scope="module")
def drill(tmp_path_factory, broker, triton, s3):
    folder = tmp_path_factory.mktemp("cluster")
    releases.init(folder / "models")
    with (
        postgres_server(folder) as database,
        Stack(folder, broker, triton, database, s3, linked=True, models=folder / "models") as stack,
        Drill(stack, folder) as drill,
    ):
        # The services first: they have to wait for every server, and make the schema themselves.
        for link in stack.links:
            link.cut()
        stack.launch()
        stack.services["gateway"].wait()
        inference = stack.services["inference"]
        wait_for(lambda: inference.log.read_text().count("Not ready"), PATIENCE_S)
        drill.unready = inference.ask("/readyz")
        database.start()
        for link in stack.links:
            link.mend()
        stack.wait()
        drill.begin()
        yield drill


def test_a_service_that_starts_before_its_servers_says_why_it_is_not_ready(drill):
    assert drill.unready.status_code == 503
    assert re.search("Triton does not answer.*Kafka cannot be used", drill.unready.text)


def test_the_same_clips_give_the_same_alarms_as_in_one_process(drill, detector, fire_clip):
    walk = Waypoint(1, 3.2, 0.4), Waypoint(6, 3.2, 0.4, facing_deg=190)
    bare_head = drill.stack.folder / "bare head.mp4"
    write_clip(Scenario(seed=1, duration_s=6, workers=(Worker(walk, helmet=False),)), bare_head)
    clips, expected = {"clip 1": fire_clip, "clip 2": bare_head}, {}
    for name, clip in clips.items():
        camera = lone_camera(file_source(clip), rules=["fire", "no_helmet"])
        analysis = Analysis(camera, detector)
        list(analysis.run(Recording(camera)))
        expected |= {(name, alarm.rule): alarm.start_s for alarm in analysis.alarms.values()}
    assert expected.keys() == {("clip 1", "fire"), ("clip 2", "no_helmet")}

    added = [{"id": n, "source": str(c), "rules": ["fire", "no_helmet"]} for n, c in clips.items()]
    drill.stack.watch(*drill.cameras, *added)

    def finished():
        cameras = drill.stack.http.get("/api/v1/cameras").json()["cameras"]
        return sum(camera["state"].endswith("FINISHED") for camera in cameras) == len(clips)

    def raised():
        return [alarm for alarm in drill.alarms() if alarm.camera_id in clips]

    try:
        wait_for(lambda: len(raised()) >= len(expected) and finished(), 60, 0.5)
    finally:
        drill.stack.watch(*drill.cameras)
    found = raised()
    starts = {(alarm.camera_id, alarm.rule): alarm.start_s for alarm in found}
    print("embedded", expected, "cluster", starts)
    assert len(found) == len(expected)
    assert starts == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("fault", FAULTS)
def test_no_alarm_is_lost_or_doubled_through(drill, fault):
    recovery_s = drill.run(FAULTS[fault])
    print(f"{fault}: the fire was reported {recovery_s:.1f} s after its end")
    drill.check()
    assert recovery_s < RECOVERY_S
    if "PostgreSQL" in fault:
        print(f"with PostgreSQL down, rules to client: {drill.delay_without_store_s:.2f} s")
        assert drill.delay_without_store_s < 0.5


def test_dispatch_is_told_of_a_quiet_stage_and_of_its_return(drill):
    services = drill.stack.services

    def told(rule, cause):
        return [a for a in drill.alarms(rule) if is_open(a) and cause in a.reason]

    wait_for(lambda: not told("kafka_quiet", "") and not told("camera_offline", ""), PATIENCE_S)
    for name, rule in (("inference", "camera_offline"), ("rules", "rules_quiet")):
        assert services[name].stop() == 0
        wait_for(lambda name=name, rule=rule: told(rule, f"the {name} service"), PATIENCE_S)
        services[name].start()
        wait_for(lambda rule=rule: not told(rule, ""), PATIENCE_S)
    drill.check()


def test_a_roll_out_and_a_roll_back_under_load_drop_no_camera_for_2_s(drill, triton):
    models, brokers, seen = drill.stack.settings["models"], Brokers(drill.stack.broker.address), []
    first = open_repository(models)
    files = releases.detector_files(
        onnx.parser.parse_model(STANDALONE).SerializeToString(), {"fire": 0.5}, standalone=True
    )
    second = releases.add_version(models, {"own": files}, "a test")
    drill.stack.watch(drill.cameras[0])  # the only one whose fire is true
    command = [PITWATCH, "serve", "models", triton.served, f"--models={models}"]
    log = drill.stack.folder / "models.jsonl"
    with Server(command, 0, log, log.read_text), closing(brokers.consumer()) as consumer:
        partitions = [brokers.partition(Topic.DETECTIONS, number) for number in range(4)]
        consumer.assign(partitions)
        consumer.seek_to_end()

        def served_by(version):
            for records in consumer.poll(500).values():
                frames = ((r.timestamp / 1000, decode(Topic.DETECTIONS, r.value)) for r in records)
                seen.extend(
                    (at, f) for at, f in frames if f.analysed and f.info.camera_id == "steady"
                )
            return [frame.model_version for _, frame in seen[-10:]] == [version.name] * 10

        wait_for(lambda: served_by(first), PATIENCE_S, 0)
        assert seen[-1][1].plan.tone_curve
        releases.roll_out(models, second.version, force=True)
        wait_for(lambda: served_by(second), PATIENCE_S, 0)
        assert [found.box for found in seen[-1][1].detections] == [(100, 100, 200, 200)]
        releases.roll_back(models)
        wait_for(lambda: served_by(first), PATIENCE_S, 0)
    longest_s = max(later - earlier for (earlier, _), (later, _) in pairwise(seen))
    print(f"longest gap: {longest_s:.2f} s")
    assert longest_s < 2


def test_evidence_reaches_a_client_with_no_shared_disk(drill):
    with_clip = [alarm for alarm in drill.alarms("fire") if alarm.clip.key]
    alarm = with_clip[0]
    for kind in ("snapshot", "picture", "clip"):
        reply = drill.stack.http.get(f"/api/v1/alarms/{alarm.id}/{kind}")
        assert hashlib.sha256(reply.content).hexdigest() == getattr(alarm, kind).sha256
    for server in drill.stack.started:
        assert list(server.log.parent.iterdir()) == [server.log]


def test_the_console_is_served_and_its_edits_reach_the_other_services(drill):
    http, spare = drill.stack.http, drill.cameras[1] | {"id": "added"}
    assert "<html" in http.get("/").text
    http.post("/api/v1/setup/changes", json={"add": [spare]}).raise_for_status()

    def states():
        return {one["id"]: one["state"] for one in http.get("/api/v1/cameras").json()["cameras"]}

    wait_for(lambda: states()["added"].endswith("LIVE"), PATIENCE_S, 0.5)


def test_the_manuals_consumer_prints_alarms_and_detections(drill):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/kafka.md").read_text(), re.S)
    command = [sys.executable, "-u", "-c", example, drill.stack.broker.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        wanted = {"alarm steady fire", "boxes steady fire"}
        for _, line in zip(range(100_000), process.stdout, strict=False):
            if not (wanted := {start for start in wanted if not line.startswith(start)}):
                break
        process.kill()
    assert not wanted


def test_logs_are_json_with_no_secret_and_metrics_cover_each_stage(drill):
    stack = drill.stack
    for server in stack.started:
        lines = [json.loads(line) for line in server.log.read_text().splitlines()]
        assert not [line for line in lines if "exception" in line]
        assert not any(secret in str(lines) for secret in (stack.token, "Sq8-secret"))
    for name in ("preprocess", "inference", "rules"):
        metrics = stack.services[name].ask("/metrics").text
        assert f'pitwatch_stage_delay_seconds_count{{stage="{name}"}}' in metrics
        assert f'pitwatch_kafka_lag{{stage="{name}"' in metrics
    inference = stack.services["inference"].ask("/metrics").text
    assert 'pitwatch_last_result_timestamp_seconds{camera="steady"}' in inference


def test_migrate_leaves_a_cluster_at_work_as_it_is(drill):
    assert pitwatch("serve", "migrate", env=os.environ | drill.stack.environment).returncode == 0
    drill.check()
