"""What cameras really do, each against a scripted camera on loopback."""

import io
import logging
import time
from contextlib import contextmanager
from itertools import pairwise
from urllib.parse import quote

import pytest

from pitwatch.decoder.clips import cut_clip
from pitwatch.decoder.connection import Fault
from pitwatch.decoder.feed import Feed
from pitwatch.decoder.probe import probe_camera
from pitwatch.loadtest.rtsp import access_units
from support.camera import ScriptedCamera
from support.running import wait_for
from support.scripts import site_of
from support.videos import lively, read_video, write_video

PASSWORD = "p@ss#1/%"


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")

    def encoded(name, pictures, **settings):
        return access_units(write_video(folder / name, pictures, fps=25, **settings))

    return {
        "small": encoded("small.h264", lively(100), keyframes=10),
        "large": encoded("large.h264", lively(50, 704, 576), keyframes=10),
        "hevc": encoded("small.hevc", lively(50), codec="libx265", keyframes=10),
        "smart": encoded("smart.h264", lively(400), keyframes=3000),
    }


def camera_of(source, **settings):
    return site_of({"source": source, **settings}).cameras[0]


@contextmanager
def feeding(source, **settings):
    frames = []
    feed = Feed(camera_of(source, **settings), frames.append)
    feed.start()
    try:
        yield feed, frames
    finally:
        feed.stop()


def cause(feed):
    return feed.problem and feed.problem.cause


@pytest.mark.parametrize(
    ("real", "typed"),
    [
        (PASSWORD, PASSWORD),
        (PASSWORD, quote(PASSWORD, safe="")),
        ("a+b c:d?e", "a+b c:d?e"),
        ("50%41", "50%41"),
        ("矿井123", "矿井123"),
    ],
)
def test_a_password_connects_raw_or_encoded(streams, real, typed):
    with (
        ScriptedCamera(streams["small"], login=f"admin:{real}") as camera,
        feeding(f"rtsp://admin:{typed}@{camera.place}") as (_, frames),
    ):
        assert wait_for(lambda: frames)[0].source_size == (320, 180)


def test_a_wrong_password_is_named_kept_secret_and_not_hammered(streams, caplog):
    caplog.set_level(logging.DEBUG)
    with (
        ScriptedCamera(streams["small"], login="admin:right") as camera,
        feeding(f"rtsp://admin:{PASSWORD}@{camera.place}") as (feed, _),
    ):
        assert wait_for(lambda: cause(feed)) == Fault.REFUSED_LOGIN
        refusals = camera.refusals
        time.sleep(1.5)
        assert camera.refusals == refusals
        assert "refused" in caplog.text
        assert "ss#1" not in caplog.text + repr(feed.camera)
        assert "ss%231" not in caplog.text + repr(feed.camera)


@pytest.mark.parametrize("sends_reports", [False, True])
def test_a_handshake_with_no_media_times_out_and_is_retried(streams, sends_reports):
    with ScriptedCamera(streams["small"]) as camera:
        camera.sending, camera.sends_reports = False, sends_reports
        with feeding(camera.url) as (feed, frames):
            wait_for(lambda: camera.plays >= 2)
            assert cause(feed) == Fault.NO_MEDIA
            camera.sending = True
            wait_for(lambda: frames and not feed.problem)


def test_a_stalled_stream_leaves_another_whole_and_comes_back_on_the_same_clock(streams):
    with (
        ScriptedCamera(streams["small"]) as bad,
        ScriptedCamera(streams["small"]) as good,
        feeding(bad.url) as (feed, stalled),
        feeding(good.url) as (_, steady),
    ):
        wait_for(lambda: stalled and steady)
        bad.sending, bad.sends_reports = False, True
        wait_for(lambda: cause(feed) == Fault.STALLED)
        before = len(stalled)
        bad.sending = True
        wait_for(lambda: len(stalled) > before + 2)
    steps = [b.info.stream_s - a.info.stream_s for a, b in pairwise(steady)]
    assert max(steps[1:]) == pytest.approx(0.2, abs=0.05)
    steps = [b.info.stream_s - a.info.stream_s for a, b in pairwise(stalled)]
    assert min(steps) > 0
    assert max(steps) >= 3


@pytest.mark.parametrize(
    "stamp",
    [
        lambda index: 2**32 - 90_000 + index * 3600,
        lambda index: index * 3600 - (18_000 if index >= 25 else 0),
        lambda index: index * 3600 + (7_000_000 if index < 25 else -90_000),
        lambda index: index * 3600 + (324_000_000 if index >= 25 else 0),
    ],
    ids=["wraps", "steps back 200 ms", "restarts at zero", "leaps an hour"],
)
def test_a_jumping_clock_causes_no_reconnect_and_changes_no_duration(streams, stamp):
    with (
        ScriptedCamera(streams["small"], stamp=stamp) as camera,
        feeding(camera.url) as (_, frames),
    ):
        wait_for(lambda: len(frames) > 12)
    assert camera.plays == 1
    assert frames[12].info.stream_s - frames[1].info.stream_s == pytest.approx(2.2, abs=0.1)
    # Twelve samples are still about sixty frames apart, so none was passed over.
    assert frames[12].info.stream_s < 3


def test_analysis_goes_on_when_the_resolution_changes(streams):
    with (
        ScriptedCamera(streams["small"][:20] + streams["large"]) as camera,
        feeding(camera.url) as (feed, frames),
    ):
        wait_for(lambda: frames and frames[-1].source_size == (704, 576))
        now = time.time()
        shown = read_video(io.BytesIO(cut_clip(feed.packets_around(now), now)))
    assert frames[0].source_size == (320, 180)
    assert camera.plays == 1
    assert {picture.shape[1] for _, picture in shown} == {320, 704}


def test_analysis_goes_on_when_the_codec_changes(streams):
    with ScriptedCamera(streams["small"]) as camera, feeding(camera.url) as (feed, frames):
        wait_for(lambda: frames)
        camera.frames, camera.codec = streams["hevc"], "H265"
        wait_for(lambda: camera.plays == 2)
        before = len(frames)
        wait_for(lambda: len(frames) > before + 3)
        assert feed.packets_around(time.time())[-1].format.codec == "hevc"


def test_a_keyframe_every_two_minutes_causes_no_reconnect_and_the_clip_plays(streams):
    with ScriptedCamera(streams["smart"]) as camera, feeding(camera.url) as (feed, frames):
        wait_for(lambda: frames and frames[-1].info.stream_s > 7)
        now = time.time()
        arrivals = feed.packets_around(now)
    assert camera.plays == 1
    assert [arrival.packet.is_keyframe for arrival in arrivals].count(True) == 1
    shown = read_video(io.BytesIO(cut_clip(arrivals, now)))
    assert shown[-1][0] - shown[0][0] == pytest.approx(5, abs=0.6)


def test_the_wait_for_a_keyframe_does_not_replace_the_cause_of_an_outage(streams):
    with ScriptedCamera(streams["smart"][1:]) as camera:
        camera.sending = False
        with feeding(camera.url) as (feed, _):
            wait_for(lambda: cause(feed) == Fault.NO_MEDIA and camera.plays >= 2)
            camera.sending = True
            wait_for(lambda: cause(feed) is None)
            wait_for(lambda: cause(feed) == Fault.NO_KEYFRAME)


def test_joining_between_far_keyframes_waits_and_says_why(streams):
    with ScriptedCamera(streams["smart"][1:]) as camera, feeding(camera.url) as (feed, frames):
        wait_for(lambda: cause(feed) == Fault.NO_KEYFRAME)
        time.sleep(2)
    assert (camera.plays, frames) == (1, [])


def test_the_main_stream_is_kept_as_evidence_and_not_analysed(streams):
    with (
        ScriptedCamera(streams["small"]) as sub,
        ScriptedCamera(streams["large"]) as main,
        feeding(sub.url, main_source=main.url) as (feed, frames),
    ):
        wait_for(lambda: len(frames) > 8)
        arrivals = feed.packets_around(time.time() - 0.5)
    assert {frame.source_size for frame in frames} == {(320, 180)}
    assert read_video(io.BytesIO(cut_clip(arrivals, time.time())))[0][1].shape == (576, 704, 3)


def test_the_main_stream_is_analysed_when_the_resolution_asks_for_it(streams):
    with (
        ScriptedCamera(streams["small"]) as sub,
        ScriptedCamera(streams["large"]) as main,
        feeding(sub.url, main_source=main.url, analysis_width=800) as (_, frames),
    ):
        wait_for(lambda: len(frames) > 3 and frames[-1].source_size != (320, 180))
    assert frames[-1].source_size == (704, 576)


def test_the_sub_stream_gives_the_clip_when_the_main_one_is_down(streams):
    with (
        ScriptedCamera(streams["small"]) as sub,
        feeding(sub.url, main_source=sub.url.replace("live", "none")) as (feed, frames),
    ):
        wait_for(lambda: len(frames) > 3)
        assert feed.packets_around(time.time())


def test_the_probe_reports_the_stream_and_warns_of_a_coarse_picture(streams):
    with ScriptedCamera(streams["small"]) as camera:
        report = probe_camera(camera_of(camera.url))
    stream = report.streams["source"]
    assert (stream.codec, stream.size, stream.keyframe_interval_s) == ("h264", (320, 180), 0.4)
    assert stream.frame_rate == pytest.approx(25, abs=0.5)
    assert any("too coarse for no_helmet" in warning for warning in report.warnings)


def test_the_probe_tells_the_faults_apart(streams):
    def problem(url):
        return probe_camera(camera_of(url)).streams["source"].problem

    with ScriptedCamera(streams["small"], login="admin:right") as camera:
        assert problem(f"rtsp://admin:wrong@{camera.place}") == Fault.REFUSED_LOGIN
        wrong_path = camera.place.replace("live", "other")
        assert problem(f"rtsp://admin:right@{wrong_path}") == Fault.NO_SUCH_PATH


def test_the_probe_advises_against_a_smart_codec(streams):
    with ScriptedCamera(streams["smart"]) as camera:
        report = probe_camera(camera_of(camera.url), watch_s=1)
    assert report.ok
    assert any("smart codec" in advice for advice in report.advice)
