"""One contract for each pair: queues and Kafka, OpenVINO and Triton, a folder and S3."""

import hashlib
import queue
import time
from dataclasses import replace

import numpy as np
import pytest

from pitwatch.bus.messages import Detected, Prepared, SharedPicture
from pitwatch.bus.queues import QueueBus
from pitwatch.cli.sources import lone_camera
from pitwatch.decoder.recording import Recording
from pitwatch.inference.stage import Inference
from pitwatch.models.detector import Detector
from pitwatch.models.repository import open_repository
from pitwatch.models.triton import Triton, TritonEnhancer
from pitwatch.pictures import Photo, Size, encode_jpeg, resize
from pitwatch.site.source import file_source
from pitwatch.store.evidence import EvidenceFolder, clip_key, picture_key, snapshot_key
from pitwatch.store.s3 import EvidenceBucket
from pitwatch.v1.alarms_pb2 import Alarm, AlarmUpdate
from pitwatch.v1.control_pb2 import AcceptView, ClipRequest, PlantSignal
from pitwatch.v1.plans_pb2 import Plan
from support.buses import Collector
from support.running import wait_for
from support.scripts import detected, fire
from support.servers import free_port


@pytest.fixture(params=["queues", "kafka"])
def bus_for(request, replicas):
    def start(*stages):
        if request.param == "kafka":
            return replicas.bus(request.getfixturevalue("brokers"), *stages)
        bus = QueueBus()
        for stage in stages:
            replicas.run(stage, bus)
        return bus

    return start


def test_each_subscriber_gets_its_kinds_in_order_and_alarms_at_the_same_positions(bus_for):
    first, second = Collector(AlarmUpdate), Collector(AlarmUpdate)
    others = Collector(AcceptView, PlantSignal, Detected)
    bus, before_us = bus_for(first, second, others), time.time() * 1e6 - 60e6
    for number in range(300):
        bus.publish(AlarmUpdate(alarm=Alarm(id=str(number), camera_id=f"皮带 {number % 7}")))
    sent = [AcceptView(camera_id="皮带"), PlantSignal(name="belt", value=1)]
    for message in (ClipRequest(camera_id="皮带"), *sent, detected(1, fire(score=0.5))):
        bus.publish(message)
    wait_for(lambda: len(first.seen) == len(second.seen) == 300 and len(others.seen) == 3)
    assert [update.alarm.id for update in first.seen] == list(map(str, range(300)))
    positions = [update.position for update in first.seen]
    assert positions == sorted(set(positions)) == [update.position for update in second.seen]
    assert before_us < positions[0] < 2**53
    [frame] = [message for message in others.seen if isinstance(message, Detected)]
    assert list(frame.detections) == fire(score=0.5)
    assert all(message in others.seen for message in sent)


def test_a_message_that_a_stage_chokes_on_costs_no_other(bus_for):
    class Fussy(Collector):
        def handle(self, messages):
            return super().handle(messages) if all(m.camera_id for m in messages) else 1 / 0

    stage = Fussy(AcceptView)
    bus = bus_for(stage)
    for camera_id in ("a", "", "b", "", "c"):
        bus.publish(AcceptView(camera_id=camera_id))
    wait_for(lambda: {message.camera_id for message in stage.seen} == {"a", "b", "c"})


@pytest.fixture(scope="module", params=["openvino", "triton"])
def twin(request, detector):
    if request.param == "openvino":
        return detector
    server, repository = Triton(request.getfixturevalue("triton").address), open_repository()
    served = Detector(repository, server.runner_once_loaded(repository))
    served.warm_up()
    return served


@pytest.fixture(scope="module")
def burning(fire_clip):
    return [d.sample for d in Recording(lone_camera(file_source(fire_clip))) if d.sample][-1]


def infer(detector, frame, *pictures):
    names = [model.name for model in detector.repository.detectors]
    frames = [
        Prepared(frame.info, one, Plan(detectors=names, tone_curve=detector.curve_for(one.pixels)))
        for one in map(SharedPicture, map(encode_jpeg, pictures))
    ]
    return [result.detections for result in Inference(detector).handle(frames)]


def test_a_frame_with_nothing_in_it_gives_an_empty_result_alone_and_in_a_batch(twin, burning):
    pixels = burning.picture.pixels
    empty = np.zeros_like(pixels)
    [alone], (beside, found) = infer(twin, burning, empty), infer(twin, burning, empty, pixels)
    assert alone.weak.all()
    assert beside.weak.all()
    assert "fire" in found.where(~found.weak).labels


@pytest.mark.parametrize("size", [Size(640, 360), Size(300, 170)])
def test_any_shape_is_decoded_and_padded_as_in_one_process(twin, detector, burning, size):
    pixels = resize(burning.picture.pixels, size)
    decoded = Photo(SharedPicture(encode_jpeg(pixels)).pixels, burning.source_size)
    [expected] = detector.detect([decoded])
    assert len(expected.labels)
    # Pixels first, since only that call waits for a new shape to be compiled.
    for [found] in (twin.detect([decoded]), infer(twin, burning, pixels)):
        assert list(found.labels) == list(expected.labels)
        assert found.scores == pytest.approx(expected.scores, abs=0.01)
        assert found.boxes == pytest.approx(expected.boxes, abs=1)


def test_the_plans_tone_curve_is_applied_and_none_is_needed(twin, burning):
    def sure_labels(curve):
        plan = Plan(detectors=[twin.detector_by_label["fire"]], tone_curve=curve)
        [result] = Inference(twin).handle([Prepared(burning.info, burning.picture, plan)])
        return set(result.detections.where(~result.detections.weak).labels)

    assert "fire" in sure_labels(b"") & sure_labels(b"cut short")
    assert not sure_labels(bytes(256))


def test_triton_picks_the_curve_that_one_process_does_or_says_that_it_cannot(
    triton, detector, burning
):
    def curve_from(address, pixels):
        answers, server = queue.Queue(), Triton(address)
        TritonEnhancer(server, open_repository).ask(pixels, answers.put)
        return answers.get(timeout=30)

    pictures = burning.picture.pixels, burning.picture.pixels // 8
    curves = [curve_from(triton.address, pixels) for pixels in pictures]
    assert curves == list(map(detector.curve_for, pictures))
    assert len(set(curves)) == 2
    assert curve_from(f"127.0.0.1:{free_port()}", pictures[0]) is None


def test_only_the_planned_detectors_answer(twin, burning):
    plan = Plan(detectors=[twin.detector_by_label["helmet"]])
    [result] = Inference(twin).handle([Prepared(burning.info, burning.picture, plan)])
    assert "fire" not in result.detections.labels
    assert result.model_version == twin.repository.name


@pytest.fixture(params=["folder", "s3"])
def evidence(request, tmp_path):
    if request.param == "folder":
        return EvidenceFolder(tmp_path)
    return EvidenceBucket(f"s3://twins/{tmp_path.name}", request.getfixturevalue("s3").login)


def test_evidence_is_kept_listed_and_removed(evidence):
    assert list(evidence.files()) == []
    keys = [make("ab12") for make in (snapshot_key, picture_key)]
    for key in (*keys, "minutes.jpg"):
        evidence.put(key, b"old")
        evidence.put(key, key.encode())
    clip = np.random.default_rng(0).bytes(5_000_000)
    described = evidence.put_if_room(clip_key("ab12"), clip)
    assert described.sha256 == hashlib.sha256(evidence.get(described.key)).hexdigest()
    files = {file.key: file for file in evidence.files()}
    assert files.keys() == {*keys, described.key}
    assert {file.alarm_id for file in files.values()} == {"ab12"}
    assert files[described.key].size == len(clip)
    assert files[described.key].written_unix_s == pytest.approx(time.time(), abs=60)
    for _ in range(2):
        evidence.remove(keys[0])
    assert evidence.get(keys[1]) == keys[1].encode()
    for missing in (keys[0], "../minutes.jpg", "/minutes.jpg", "ab/../minutes.jpg", ""):
        with pytest.raises(FileNotFoundError):
            evidence.get(missing)


def test_a_wrong_key_for_s3_is_an_error_and_not_a_missing_file(s3):
    bucket = EvidenceBucket("s3://twins", replace(s3.login, secret_key="wrong"))
    with pytest.raises(OSError, match="S3 answered") as refusal:
        bucket.get("ab/ab.jpg")
    assert not isinstance(refusal.value, FileNotFoundError)
