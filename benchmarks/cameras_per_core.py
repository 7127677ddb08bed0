"""Cameras a core: pitwatch beside the peer, the common build and decoding alone, in one run.

Each has a core and RTSP cameras of its own, and is charged its CPU seconds. A shared host's speed
drifts, so pitwatch and its rival run at the same time, and change cores every few seconds.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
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
CORES = sorted(os.sched_getaffinity(0))[:2]
FRAMES_TO_CONFIRM = 5
CHANGE_CORES_S = 3.0


class Match(NamedTuple):
    """The counts leave each of the two a quarter of its core for bursts and for the generator."""

    workload: str
    ours: int
    rival: str
    theirs: int


GROWTH = [Match("busy", count, "peer", 5) for count in (1, 2, 4, 8)]
MATCHES = [
    Match("busy", 12, "peer", 5),
    Match("mix", 24, "peer", 12),
    Match("mix-1080p", 4, "peer", 4),
    Match("mix-1080p-h265", 4, "peer", 4),
    Match("busy-1080p", 3, "floor", 3),
]
ALONE = {"busy": [("floor", 5), ("common", 1)], "busy-1080p": [("peer", 3)]}


class Result(NamedTuple):
    cameras: int
    cores_a_camera: float
    found: str
    memory_mb: float


def on_core(core: int) -> list[str]:
    return ["taskset", "--cpu-list", str(core)]


def result_of(step: Step) -> Result:
    found = f"{step.events - step.missed}/{step.events} {step.failure or ''}"
    cores = sum(step.cores.values()) / step.cameras
    return Result(step.cameras, cores, found, sum(step.memory_mb.values()))


def describe(step: Step) -> str:
    by_stage = ", ".join(f"{k} {v * 1000 / step.cameras:.1f}" for k, v in step.cores.items())
    delays = f"frame {step.frame_p99_s or 0:.3f} s, alarm {step.event_p99_s or 0:.2f} s"
    return f"{'':<16}ms/s: {by_stage}; p99: {delays}; other alarms: {step.other_alarms}"


def show(workload: str, kind: str, result: Result, ours: Result | None = None) -> None:
    count, cores, found, memory_mb = result
    gain = f"{cores / ours.cores_a_camera:6.2f}x" if ours else " " * 7
    figures = f"{count:8}{cores * 1000:7.1f}{1 / cores:8.1f}{gain}{memory_mb:6.0f}"
    print(f"{workload:<16}{kind:<10}{figures}  {found}", flush=True)


def run_theirs(kind: str, bank: CameraBank, count: int, timing: Timing) -> Result:
    """Its weights are untrained, so it is credited with every fire of which it analysed enough."""
    cameras, script = bank.switch_on(count), Path(__file__).with_name("pipelines.py")
    urls = (camera.url for camera in cameras)
    command = [*on_core(CORES[1]), sys.executable, script, kind, CACHE, *urls]
    lines: list[str] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            next(line for line in process.stdout if line.startswith('"ready"'))
            threading.Thread(target=lines.extend, args=(process.stdout,), daemon=True).start()
            time.sleep(timing.warm_up_s)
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
    return Result(count, cores / count, told + behind, memory_mb)


def change_cores() -> None:
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            other = set(CORES) - os.sched_getaffinity(child.pid)
            for thread in child.threads() if other else ():
                os.sched_setaffinity(thread.id, other)


def play(match: Match, timing: Timing) -> None:
    name, workload = match.workload, WORKLOADS[match.workload]
    with (
        CameraBank(workload, CACHE) as bank,
        CameraBank(workload, CACHE) as rival_bank,
        ThreadPoolExecutor() as pool,
    ):
        target = Embedded(launcher=on_core(CORES[0]))
        ours = pool.submit(run_step, bank, target, match.ours, 1, timing)
        theirs = pool.submit(run_theirs, match.rival, rival_bank, match.theirs, timing)
        while wait([ours, theirs], CHANGE_CORES_S).not_done:
            change_cores()
    show(name, "pitwatch", result := result_of(ours.result()))
    print(describe(ours.result()))
    show(name, match.rival, theirs.result(), result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--no-growth", action="store_true", help="skip the smaller busy counts")
    options = parser.parse_args()
    if len(CORES) < 2:
        parser.error("two cores are needed")
    timing = Timing(measure_s=options.seconds)
    peer.prepare(CACHE)
    heads = f"{'cameras':>8}{'ms/s':>7}{'a core':>8}{'ours':>7}{'MB':>6}"
    print(f"{'workload':<16}{'pipeline':<10}{heads}  fires")
    for match in MATCHES if options.no_growth else GROWTH + MATCHES:
        if match.workload in options.workloads:
            play(match, timing)
    print("The others, each alone on the machine:")
    brief = Timing(warm_up_s=6, measure_s=SHORTEST_S + 2)  # they have nothing to learn or compile
    for match in (one for one in MATCHES if one.workload in options.workloads):
        with CameraBank(WORKLOADS[match.workload], CACHE) as bank:
            for kind, count in ALONE.get(match.workload, [("floor", 4)]):
                show(match.workload, kind, run_theirs(kind, bank, count, brief))


if __name__ == "__main__":
    main()
