"""The CPU time of each command and call on a usual input, and on one ten times its size.

PYTHONPATH=tests interfaces.py [commands] [start] [calls] [sets]
"""

import resource
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import psutil
import yaml

from alarm_pages import FIRST_S, SPAN_S, day, fill
from pitwatch.models.detector import embedded_detector
from pitwatch.pictures import encode_jpeg
from pitwatch.store.database import open_sqlite
from pitwatch.v1 import gateway_alarms_pb2 as alarms_api
from pitwatch.v1 import gateway_reports_pb2 as reports_api
from support.control_room import SHIFTS, cameras_of, control_room, scene
from support.gateway import alarm_of

RUNS, LONG_S = 5, 0.5  # a long call is made once
CAMERAS, PICTURES, OPEN_ALARMS, ALARMS_A_YEAR = 100, 1000, 100, 10_000
SETTLE_S = 10
PITWATCH = (sys.executable, "-m", "pitwatch")
FORMATS = ("voc", "coco", "labelme")

Timings = Iterator[tuple[str, float]]


def command_s(*words: object) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    subprocess.run([*PITWATCH, *map(str, words)], check=True, capture_output=True)
    return spent() - before


def call_s(call: Callable[[], object]) -> float:
    """Of the client and the server together, as they are in this process."""
    times = []
    for _ in range(RUNS):
        before = time.process_time()
        call()
        times.append(time.process_time() - before)
        if times[-1] > LONG_S:
            break
    return statistics.median(times)


def site_cameras(scale: int) -> list[dict[str, Any]]:
    rules = ["fire", "no_helmet", {"kind": "intrusion", "zone": "walkway", "when": "shearer"}]
    # Copies, or YAML would write what they share once.
    return [deepcopy(camera | {"rules": rules}) for camera in cameras_of(CAMERAS * scale)]


def commands(folder: Path, scale: int) -> Timings:
    site, sheet, cameras = folder / "site.yaml", folder / "cameras.csv", site_cameras(scale)
    site.write_text(yaml.safe_dump({"cameras": cameras, "signals": {"shearer": {}}}))
    sheet.write_text("id,source\n" + "".join(f"new-{c['id']},{c['source']}\n" for c in cameras))
    yield "--version", command_s("--version")
    yield "check", command_s("check", site)
    yield "import-cameras", command_s("import-cameras", sheet, site)
    yield (
        "token add",
        command_s("token", "add", "a", "--role", "viewer", "--data-dir", data(folder)),
    )


def start(folder: Path, scale: int) -> Timings:
    """With a tenth of the cameras, as one process's share. Each refuses, as after a power cut."""
    site, cameras = folder / "site.yaml", site_cameras(scale)[::10]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for camera in cameras:
            camera["source"] = f"rtsp://127.0.0.1:{closed.getsockname()[1]}/{camera['id']}"
        site.write_text(yaml.safe_dump({"cameras": cameras, "signals": {"shearer": {}}}))
        words = [*PITWATCH, "run", site, "--data-dir", folder, "--http-port=0", "--grpc-port=0"]
        with psutil.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            try:
                next(line for line in run.stdout if line.startswith(b"gRPC"))
                yield "run, until it serves", sum(run.cpu_times()[:2])
                next(line for line in run.stdout if b"ALARM" in line)
                time.sleep(SETTLE_S)
                before = sum(run.cpu_times()[:2])
                time.sleep(SETTLE_S)
                yield (
                    "run, a second with no camera up",
                    (sum(run.cpu_times()[:2]) - before) / SETTLE_S,
                )
            finally:
                run.terminate()
                run.communicate()


def data(folder: Path) -> Path:
    store = open_sqlite(folder / "alarms.sqlite")
    store.migrate()
    store.close()
    return folder


def calls(folder: Path, scale: int) -> Timings:
    store = open_sqlite(data(folder) / "alarms.sqlite")
    fill(store, ALARMS_A_YEAR * scale * SPAN_S // (365 * 86_400))
    store.close()
    settings = {"every_s": 1e6, "signals": {"shearer": {}}, **SHIFTS}
    with control_room(folder, site_cameras(scale), embedded_detector(), **settings) as room:
        gateway, opened = room.gateway, OPEN_ALARMS * scale
        gateway.post(*(alarm_of(n, camera_id=f"cam-{n}") for n in range(opened)))
        gateway.stored()
        http, client = gateway.http, gateway.client

        def rest(verb: str, path: str, **more: Any) -> float:
            return call_s(lambda: http.request(verb, path, timeout=300, **more).raise_for_status())

        year = {"since": day(0.1), "until": day(0.3)}
        for path in (
            *("cameras", "alarms", "alarms?open_only=true", "alarms/1", "overrides", "signals"),
            *("stops", "audit", "setup", "../../console/status", "../../console/system"),
        ):
            yield f"GET /{path.lstrip('./')}", rest("GET", path)
        for path in ("report", "export/cameras", "export/alarms"):
            yield f"GET /{path}, a year", rest("GET", path, params=year)
        outage = {"kind": "out_of_service", "camera_id": "cam-1", "reason": "repair"}
        yield "POST /overrides", rest("POST", "overrides", json=outage)
        yield "PUT /signals/NAME", rest("PUT", "signals/shearer", json={"value": 1})
        client.detect(picture := encode_jpeg(scene(0)[0]))  # which compiles the models
        yield "POST /detect", rest("POST", "detect", content=picture)

        def rename() -> None:
            change = {"change": [{"id": "cam-1", "name": str(time.time())}]}
            http.post("setup/changes", json=change).raise_for_status()

        def catch_up() -> None:
            list(zip(range(opened), client.watch_alarms(), strict=False))

        yield "POST /setup/changes", call_s(rename)
        yield "WatchAlarms, to the last open one", call_s(catch_up)
        yield "ListCameras", call_s(client.cameras)
        listing = alarms_api.ListAlarmsRequest(open_only=True)
        yield "ListAlarms, every open one", call_s(lambda: list(client.alarms(listing)))
        asked = reports_api.GetReportRequest(
            since={"seconds": FIRST_S}, until={"seconds": FIRST_S + SPAN_S // 5}
        )
        yield (
            "GetReport, a year",
            call_s(partial(client.call, asked, reports_api.GetReportResponse)),
        )


def sets(folder: Path, scale: int) -> Timings:
    """Small pictures, so that decoding hides no other cost."""
    chance, own = np.random.default_rng(0), folder / "yolo"
    own.mkdir()
    (own / "classes.txt").write_text("person\nhelmet\n")
    for n in range(PICTURES * scale):
        pixels = cv2.resize(chance.integers(0, 256, (9, 16, 3), np.uint8), (160, 90))
        cv2.imwrite(str(own / f"cam{n % 10}__{n}.jpg"), pixels)
        boxes = (f"{k % 2} {0.1 + k / 8} 0.5 0.1 0.4\n" for k in range(5))
        (own / f"cam{n % 10}__{n}.txt").write_text("".join(boxes))
    yield "dataset check, yolo", command_s("dataset", "check", own)
    for name in FORMATS:
        out = folder / name
        yield (
            f"dataset convert --to {name}",
            command_s("dataset", "convert", own, out, "--to", name),
        )
        yield f"dataset check, {name}", command_s("dataset", "check", out)
        shutil.rmtree(out)
    yield "dataset split", command_s("dataset", "split", own, folder / "split")


def main() -> None:
    parts = {part.__name__: part for part in (commands, start, calls, sets)}
    print(f"{'CPU ms':<40}{'Usual':>9}{'Ten times':>11}")
    for name in sys.argv[1:] or parts:
        columns = []
        for scale in (1, 10):
            with TemporaryDirectory(prefix="pitwatch-") as folder:
                columns.append(dict(parts[name](Path(folder), scale)))
        for what, usual_s in columns[0].items():
            print(f"{what:<40}{1000 * usual_s:>9.1f}{1000 * columns[1][what]:>11.1f}")


if __name__ == "__main__":
    main()
