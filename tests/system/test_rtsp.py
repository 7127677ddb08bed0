"""Against a real RTSP server."""

import hashlib
import io
import json
import re
import time
from contextlib import ExitStack

import av
import pytest

from pitwatch.decoder.connection import READ_TIMEOUT_S, Connection, SourceError
from pitwatch.site.model import Camera
from support.running import json_lines, pitwatch, running, wait_for
from support.servers import PASSWORD, Publisher, free_port, mediamtx
from support.videos import lively, read_video, write_video


def write_site(folder, cameras):
    (folder / "site.yaml").write_text(json.dumps({"cameras": cameras}))
    return folder / "site.yaml"


def offline(live):
    """Without the alarm that stands for a flood of them."""
    alarms = live.alarms("camera_offline")
    return {a["camera_id"] for a in alarms if "ended_at" not in a and not a["flood_camera_ids"]}


@pytest.mark.parametrize("login", ["basic", "digest"])
def test_each_codec_and_transport_gives_a_fire_alarm_and_a_clip(tmp_path, fire_clip, login):
    pictures = [picture for _, picture in read_video(fire_clip)]
    mjpeg = {"huffman": "default", "force_duplicated_matrix": 1, "b": "3M", "threads": 1}
    files = {
        "h264": write_video(tmp_path / "a.mp4", pictures),
        "hevc": write_video(tmp_path / "b.mp4", pictures, codec="libx265"),
        "mjpeg": write_video(tmp_path / "c.mkv", pictures, codec="mjpeg", **mjpeg),
    }
    port = free_port()
    with mediamtx(tmp_path, port, login), ExitStack() as stack:
        urls = {
            name: stack.enter_context(Publisher(f, port, name)).url for name, f in files.items()
        }
        cameras = [
            {"id": f"{name} {transport}", "source": url, "transport": transport, "rules": ["fire"]}
            for name, url in urls.items()
            for transport in ("tcp", "udp")
        ]
        live = stack.enter_context(running(tmp_path, write_site(tmp_path, cameras)))
        wait_for(lambda: sum("clip" in alarm for alarm in live.alarms("fire")) == 6, 60)
        for alarm in live.alarms():
            clip = live.http.get(f"/api/v1/alarms/{alarm['id']}/clip").content
            assert hashlib.sha256(clip).hexdigest() == alarm["clip"]["sha256"]
            with av.open(io.BytesIO(clip)) as container:
                assert container.streams.video[0].codec.name == alarm["camera_id"].split()[0]
            assert 10 < read_video(io.BytesIO(clip))[-1][0] < 16
        assert set(live.by_camera("pitwatch_connections_total").values()) == {1}
    assert PASSWORD[:4] not in live.log.read_text()


def test_of_eight_streams_any_can_die_stall_and_return_while_the_rest_keep_their_rate(tmp_path):
    calm, port = write_video(tmp_path / "a.mp4", lively(300)), free_port()
    with mediamtx(tmp_path, port), ExitStack() as stack:
        publishers = {str(n): stack.enter_context(Publisher(calm, port, f"c{n}")) for n in range(8)}
        cameras = [
            {"id": name, "source": one.url, "transport": "udp" if name in "2367" else "tcp"}
            for name, one in publishers.items()
        ]
        live = stack.enter_context(running(tmp_path, write_site(tmp_path, cameras)))
        wait_for(live.all_live)
        for victims in ("0123", "4567"):
            others = publishers.keys() - set(victims)
            frames, started = live.by_camera("pitwatch_frames_judged_total"), time.monotonic()
            for name, state in zip(victims, ["killed", "stalled"] * 2, strict=True):
                publishers[name].state = state
            wait_for(
                lambda victims=victims: offline(live) == set(victims), timeout_s=10, every_s=0.2
            )
            time.sleep(3)
            for name in victims:
                publishers[name].state = "playing"
            wait_for(live.all_live, timeout_s=5, every_s=0.2)
            wait_for(lambda: not offline(live), every_s=0.2)
            now, elapsed_s = (
                live.by_camera("pitwatch_frames_judged_total"),
                time.monotonic() - started,
            )
            rates = {name: (now[name] - frames[name]) / elapsed_s for name in others}
            dropped = re.findall(r"\w+_dropped_total.* [1-9].*", live.http.get("/metrics").text)
            assert min(rates.values()) > 4.7, (rates, dropped, live.log.read_text())
        own = [alarm for alarm in live.alarms() if not alarm["flood_camera_ids"]]
        assert sorted((a["rule"], a["camera_id"]) for a in own) == [
            ("camera_offline", name) for name in publishers
        ]


def test_a_stall_is_noticed_after_one_time_out(tmp_path):
    calm, port = write_video(tmp_path / "a.mp4", lively(100)), free_port()
    with mediamtx(tmp_path, port), Publisher(calm, port, "a") as publisher:
        heard_s = []

        def listen():
            with Connection(Camera(id="a", source=publisher.url).source) as connection:
                for arrival in connection.arrivals():
                    heard_s.append(arrival.unix_s)
                    publisher.state = "stalled" if len(heard_s) >= 10 else "playing"

        with pytest.raises(SourceError, match="stalled"):
            listen()
    assert heard_s[-1] - heard_s[9] < READ_TIMEOUT_S / 2


def test_cameras_return_when_the_server_does(tmp_path):
    calm, port = write_video(tmp_path / "a.mp4", lively(100)), free_port()
    with ExitStack() as stack:
        with mediamtx(tmp_path, port) as server:
            publisher = stack.enter_context(Publisher(calm, port, "a"))
            live = stack.enter_context(running(tmp_path, publisher.url))
            wait_for(live.all_live)
            server.kill()
        [alarm] = wait_for(live.alarms, timeout_s=10)
        assert "refused the connection" in alarm["reason"]
        with mediamtx(tmp_path, port):
            wait_for(live.all_live, timeout_s=5)


def test_the_probe_says_what_is_wrong_and_advises_the_sub_stream(tmp_path):
    main = write_video(tmp_path / "a.mp4", lively(40, 1920, 1080), keyframes=10, preset="ultrafast")
    port, closed = free_port(), free_port()
    with mediamtx(tmp_path, port, "digest"), Publisher(main, port, "main") as publisher:
        url = publisher.url
        sources = {
            "main": url,
            "password": url.replace(PASSWORD, "wrong"),
            "path": url.replace("main", "none"),
            "port": url.replace(str(port), str(closed)),
        }
        site = write_site(tmp_path, [{"id": k, "source": v} for k, v in sources.items()])
        result = pitwatch("check", site, "--probe", "--json")
    assert result.returncode == 1
    result.returncode = 0
    good, *bad = json_lines(result)
    stream = good["streams"]["source"]
    assert [stream[key] for key in ("codec", "width", "frame_rate", "keyframe_interval_s")] == [
        "h264",
        1920,
        10,
        1,
    ]
    assert "sub-stream" in good["advice"][0]
    for report, words in zip(
        bad, ["password", "no stream at that path", "wrong port"], strict=True
    ):
        assert words in report["streams"]["source"]["problem"]
