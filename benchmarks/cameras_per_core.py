"""Cameras a core: pitwatch beside the peer, the common build and decoding alone, in one run.

Each watches the same RTSP cameras in turn, on one core, and is charged its CPU seconds.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

import platformdirs
import psutil

import peer
from pitwatch.loadtest.cameras import CameraBank
from pitwatch.loadtest.steps import MAX_DELAY_S, SHORTEST_S, Step, Timing, run_step
from pitwatch.loadtest.targets import Embedded
from pitwatch.loadtest.workloads import WORKLOADS

CACHE = platformdirs.user_cache_path("pitwatch")
# For pitwatch, and for the others: about as many as each keeps up with on one core.
CAMERAS = {
    "busy": (10, 7),
    "mix": (24, 16),
    "mix-1080p": (8, 4),
    "mix-1080p-h265": (8, 3),
    "busy-1080p": (3, 3),
}
GROWING = 1, 2, 4, 8  # busy cameras, on the way to the count above
WARM_UP_S = 32  # on a core this busy, compiling the windows takes 20 s
FRAMES_TO_CONFIRM = 5


class Result(NamedTuple):
    cores_a_camera: float
    found: str
    memory_mb: float


def result_of(step: Step) -> Result:
    found = f"{step.events - step.missed}/{step.events} {step.failure or ''}"
    return Result(sum(step.cores.values()) / step.cameras, found, sum(step.memory_mb.values()))


def describe(step: Step) -> str:
    by_stage = ", ".join(f"{k} {v * 1000 / step.cameras:.1f}" for k, v in step.cores.items())
    delays = f"frame {step.frame_p99_s or 0:.3f} s, alarm {step.event_p99_s or 0:.2f} s"
    return f"{'':<16}ms/s: {by_stage}; p99: {delays}; other alarms: {step.other_alarms}"


def show(workload: str, kind: str, count: int, result: Result, ours: Result) -> None:
    cores, found, memory_mb = result
    gain = cores / ours.cores_a_camera
    figures = f"{count:8}{cores * 1000:7.1f}{1 / cores:8.1f}{gain:6.2f}x{memory_mb:6.0f}"
    print(f"{workload:<16}{kind:<10}{figures}  {found}", flush=True)


def theirs(kind: str, bank: CameraBank, count: int, pinned: list[str], timing: Timing) -> Result:
    """Its weights are untrained, so it is credited with every fire of which it analysed enough."""
    cameras, script = bank.switch_on(count), Path(__file__).with_name("pipelines.py")
    command = [*pinned, sys.executable, script, kind, CACHE, *(camera.url for camera in cameras)]
    lines: list[str] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            next(line for line in process.stdout if line.startswith('"ready"'))
            threading.Thread(target=lines.extend, args=(process.stdout,), daemon=True).start()
            time.sleep(timing.warm_up_s / 5)  # it has no views to learn
            watched = psutil.Process(process.pid)
            start_s = sum(watched.cpu_times()[:2])
            burning = bank.light_fires(timing.measure_s - SHORTEST_S)
            time.sleep(timing.measure_s)
            cores = (sum(watched.cpu_times()[:2]) - start_s) / timing.measure_s
            memory_mb = watched.memory_info().rss / 1e6
            looks = [json.loads(line) for line in lines[:] if line.startswith("[")]
        finally:
            process.kill()
    found = sum(
        sum(cameras[place] is camera and 0 <= at - lit <= MAX_DELAY_S for place, at in looks)
        >= FRAMES_TO_CONFIRM
        for camera in burning
        if (lit := camera.fire_unix_s)
    )
    behind = " fell behind" if cores > 0.95 else ""
    told = "-" if kind == "floor" else f"{found}/{len(burning)}"
    return Result(cores / count, told + behind, memory_mb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(CAMERAS))
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--no-growth", action="store_true", help="skip the smaller busy counts")
    options = parser.parse_args()
    timing = Timing(WARM_UP_S, options.seconds)
    first, *spare = sorted(os.sched_getaffinity(0))
    pinned = ["taskset", "--cpu-list", str(first)]
    peer.prepare(CACHE)
    os.sched_setaffinity(0, spare or [first])  # the generator keeps off the contender's core
    heads = f"{'cameras':>8}{'ms/s':>7}{'a core':>8}{'ours':>7}{'MB':>6}"
    print(f"{'workload':<16}{'pipeline':<10}{heads}  fires")
    for name in options.workloads:
        most, count = CAMERAS[name]
        with CameraBank(WORKLOADS[name], CACHE) as bank:
            for cameras in (*GROWING, most) if name == "busy" and not options.no_growth else [most]:
                step = run_step(bank, Embedded(launcher=pinned), cameras, 1, timing)
                ours = result_of(step)
                show(name, "pitwatch", cameras, ours, ours)
                print(describe(step))
            others = {"peer": count, "floor": count} | ({"common": 1} if name == "busy" else {})
            for kind, cameras in others.items():
                show(name, kind, cameras, theirs(kind, bank, cameras, pinned, timing), ours)


if __name__ == "__main__":
    main()
