import io
import itertools
import random
import time
from types import SimpleNamespace

import av
import numpy as np
import pytest

from pitwatch.decoder import clips, connection
from pitwatch.decoder.backlog import Backlog
from pitwatch.decoder.clips import NoClip, PacketBuffer, cut_clip
from pitwatch.decoder.connection import Connection
from pitwatch.decoder.feed import Feed
from pitwatch.decoder.naps import Naps
from pitwatch.decoder.reader import pause_s
from pitwatch.decoder.sampler import Sampler
from pitwatch.decoder.stage import Decoder
from pitwatch.metrics import FRAMES_DROPPED
from pitwatch.pictures import encode_jpeg
from pitwatch.site.source import Source, file_source
from pitwatch.store.evidence import Disk, EvidenceFolder
from pitwatch.v1.control_pb2 import ClipRequest, ClipResult
from support.running import wait_for
from support.scripts import site_of
from support.videos import lively, read_video, write_video


def arrivals_of(path):
    with Connection(file_source(path)) as opened:
        return [a._replace(unix_s=a.stream_s) for a in opened.arrivals()]


def buffered(arrivals):
    buffer = PacketBuffer()
    for arrival in arrivals:
        buffer.add(arrival)
    return buffer


@pytest.fixture(scope="module")
def minute(tmp_path_factory):
    return arrivals_of(write_video(tmp_path_factory.mktemp("a") / "a.mp4", lively(600, 96, 64)))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("a.mkv", {"bf": 2}),
        ("a.ts", {"codec": "libx265"}),
        ("a.avi", {"codec": "mjpeg"}),
    ],
)
def test_a_clip_is_the_camera_s_own_frames_from_5_s_before_to_10_s_after(tmp_path, name, settings):
    path = write_video(tmp_path / name, lively(260, 96, 64), keyframes=40, **settings)
    arrivals = arrivals_of(path)
    clip = read_video(io.BytesIO(cut_clip(buffered(arrivals[:252]).around(15.0), 15.0)))
    original = [picture for _, picture in read_video(path)]
    first = next(i for i, picture in enumerate(original) if np.array_equal(picture, clip[0][1]))
    assert first == pytest.approx(100, abs=3)
    assert len(clip) == pytest.approx(150, abs=4)
    assert all(np.array_equal(clip[i][1], original[first + i]) for i in range(140))


def test_the_buffer_forgets_what_no_clip_can_need(minute):
    buffer = buffered(minute)
    assert buffer.around(20.0) == []
    assert buffer.around(50.0)[0].stream_s == 44


def test_the_buffer_is_bounded_even_with_no_second_keyframe(minute, monkeypatch):
    monkeypatch.setattr(clips, "MAX_BUFFER_PACKETS", 100)
    no_keyframes = [minute[0], *(a for a in minute if not a.packet.is_keyframe)]
    with pytest.raises(NoClip, match="keyframe"):
        cut_clip(buffered(no_keyframes).around(55.0), 55.0)


def test_a_codec_that_mp4_cannot_hold_costs_only_the_clip(tmp_path):
    arrivals = arrivals_of(write_video(tmp_path / "a.avi", lively(5), codec="wmv2"))
    with pytest.raises(NoClip, match="wmv2"):
        cut_clip(arrivals, 0.0)


def test_a_decoder_that_is_behind_jumps_to_a_keyframe_and_counts_what_it_dropped(minute):
    backlog = Backlog("slow")
    for arrival in minute[:45]:
        backlog.put(arrival)
    assert backlog.take(0).stream_s == 4
    assert FRAMES_DROPPED.labels("decoder", "slow")._value.get() == 40


def samples_through_a_backlog(arrivals):
    """Its decoder wakes once for each sample, and for each keyframe."""
    backlog, sampler, pictures, taken = Backlog("a"), Sampler("a", "b", 640), [], 0
    for index, arrival in enumerate(arrivals):
        backlog.put(arrival)
        while (index % 5 == 0 or arrival.packet.is_keyframe) and (one := backlog.take(0)):
            pictures += [d.sample.picture.pixels for d in sampler.decode(one) if d.sample]
            taken += 1
    return pictures, taken


@pytest.mark.parametrize(
    ("settings", "spared"),
    [
        ({"keyframes": 25}, 12),
        ({"keyframes": 23}, 2 + 0 + 3),
        ({"keyframes": 25, "codec": "libx265"}, 12),
        ({"keyframes": 25, "intra-refresh": 1}, 0),
        ({"keyframes": 25, "bf": 2}, 0),
    ],
)
def test_frames_that_no_sample_is_built_from_are_not_decoded(tmp_path, settings, spared):
    if settings.get("codec"):
        settings = settings | {"tune": "zerolatency"}
    path = write_video(tmp_path / "a.ts", lively(81, 96, 64), fps=25, **settings)
    pictures, taken = samples_through_a_backlog(arrivals_of(path))
    sampler = Sampler("a", "b", 640)
    whole = [d.sample for one in arrivals_of(path) for d in sampler.decode(one) if d.sample]
    assert len(pictures) > 14
    assert np.array_equal(pictures, [frame.picture.pixels for frame in whole])
    assert taken == 81 - spared


def waits_with_naps(sent_s, fps=25):
    """How long each sample waits in the socket, and how often the reader wakes."""
    naps, now, waits, wakings = Naps(), 0.0, [], 0
    for index, at in enumerate(sent_s):
        wakings += at > now
        now = max(now, at)
        waits += [now - at] * (index % (fps // 5) == 0)
        nap_s = naps.after(index / fps, now)
        now, wakings = now + nap_s, wakings + (nap_s > 0)
    return np.array(waits), wakings


@pytest.mark.parametrize("drift", [0.999, 1, 1.001])
def test_a_reader_wakes_twice_for_five_packets_and_no_sample_waits(drift):
    waits, wakings = waits_with_naps(np.arange(5000) / 25 * drift)
    assert waits.max() == 0
    assert wakings < 2100


@pytest.mark.parametrize("seed", range(20))
def test_bursts_and_jitter_never_put_a_napping_reader_behind(seed):
    rng = np.random.default_rng(seed)
    sent_s = np.arange(1500) / 25 + rng.exponential(rng.choice([0.002, 0.05]), 1500)
    for start in (0, *rng.integers(1500, size=3)):  # a camera's own buffer, and stalls
        sent_s[start] += rng.uniform(0, 2.5)
    waits, _ = waits_with_naps(np.maximum.accumulate(sent_s))
    assert waits.max() < 0.2
    assert waits.mean() < 0.02


def test_pauses_grow_vary_and_stay_short_unless_the_password_is_wrong():
    rng = random.Random(1)
    assert pause_s(1, 0, rng) < 0.6 < pause_s(10_000, 0, rng) <= 1.5
    assert len({pause_s(5, 0, rng) for _ in range(20)}) == 20
    assert sum(pause_s(n, n, rng) for n in range(1, 6)) > 600


def run_decoder(tmp_path, disk, **camera):
    site = site_of({"source": str(write_video(tmp_path / "a.mp4", lively(10))), **camera})
    sent = []
    decoder = Decoder(lambda: site, sent.append, EvidenceFolder(tmp_path / "kept", lambda _: disk))
    wait_for(lambda: sent.extend(decoder.handle([])) or len(sent) > 7)
    request = ClipRequest(camera_id="belt", alarm_id="ab12", around=sent[1].info.received_at)
    sent.extend(decoder.handle([request]))
    decoder.stop_cameras()
    decoder.finish_clips()
    return sent


def test_a_looped_file_plays_on_one_clock_and_shutting_down_keeps_its_clip(tmp_path):
    *frames, result = run_decoder(tmp_path, Disk(10**12, 10**12), loop=True)
    assert np.diff([frame.info.stream_s for frame in frames]).min() > 0
    assert frames[-1].info.stream_s > 1.2
    with av.open(tmp_path / "kept" / result.clip.key) as clip:
        assert len(list(clip.decode(video=0))) > 10


def test_a_file_played_once_says_that_it_has_finished(tmp_path):
    sent = run_decoder(tmp_path, Disk(10**12, 10**12))
    assert any(getattr(message, "finished", False) for message in sent)


def test_a_full_disk_costs_the_clip_and_says_so(tmp_path):
    result = run_decoder(tmp_path, Disk(10**12, 10**6), loop=True)[-1]
    assert isinstance(result, ClipResult)
    assert "No space left" in result.problem
    assert not list((tmp_path / "kept").iterdir())


def test_mjpeg_over_http_runs_at_the_pace_at_which_it_arrives(tmp_path, monkeypatch):
    part = b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
    jpegs = map(encode_jpeg, lively(8, 96, 64))
    (path := tmp_path / "video").write_bytes(b"".join(part % (len(one), one) for one in jpegs))
    monkeypatch.setattr(connection, "_live_options", lambda _: {})
    clock = itertools.count(0, 0.2).__next__
    monkeypatch.setattr(connection, "time", SimpleNamespace(monotonic=clock, time=float))
    with Connection(Source("a camera", (str(path),))) as opened:
        times_s = [arrival.stream_s for arrival in itertools.islice(opened.arrivals(), 6)]
    assert times_s == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1])


def test_a_coarse_sub_stream_is_analysed_until_the_main_stream_comes(tmp_path):
    sub, main = write_video(tmp_path / "sub.mp4", lively(20, 96, 64)), tmp_path / "main.mp4"
    settings = {"source": str(sub), "main_source": str(main), "analysis_width": 320, "loop": True}
    frames = []
    feed = Feed(site_of(settings).cameras[0], frames.append)
    feed.start()
    try:
        wait_for(lambda: len(frames) >= 5)
        write_video(tmp_path / "whole.mp4", lively(20, 192, 128)).rename(main)
        wait_for(lambda: frames[-1].source_size == (192, 128))
    finally:
        feed.stop()
        feed.wait(time.monotonic() + 5)
