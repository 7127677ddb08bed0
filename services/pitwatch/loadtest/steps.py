"""One step of a load test, and the search for the most cameras that pass."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pitwatch.loadtest.cameras import Camera, CameraBank
from pitwatch.loadtest.footage import SPELL_S
from pitwatch.loadtest.listeners import Heard, listening
from pitwatch.loadtest.meters import Reading, read_meters
from pitwatch.loadtest.targets import Deployment, Target

MAX_DELAY_S = 2.0
MAX_DROPPED = 0.01  # of frames: alarms can still come from a system that is going blind
MAX_GENERATOR_LAG_S = 0.5
SHORTEST_S = SPELL_S + 2
TIMED_CAMERAS = 4
CLOSE_ENOUGH = 1.1


@dataclass(frozen=True)
class Timing:
    warm_up_s: float = 28.0  # connecting, learning views, coming to rest, and compiling windows
    measure_s: float = 30.0


@dataclass(frozen=True)
class Step:
    cameras: int
    events: int
    missed: int
    other_alarms: list[str]  # rule kinds
    event_p99_s: float | None  # from a fire's first frame to its alarm at a subscriber
    frame_p99_s: float | None  # from a frame's arrival to its boxes at a client
    analysed_a_second: float
    dropped_share: float
    cores: dict[str, float]  # by stage
    memory_mb: dict[str, float]  # by process
    generator_cores: float
    generator_lag_s: float

    @property
    def failure(self) -> str | None:
        slowest_s = max(self.event_p99_s or 0, self.frame_p99_s or 0)
        causes = {
            "missed events": self.missed > 0,
            "too slow": slowest_s >= MAX_DELAY_S,
            "dropped frames": self.dropped_share > MAX_DROPPED,
            "the generator lagged": self.generator_lag_s > MAX_GENERATOR_LAG_S,
        }
        return ", ".join(cause for cause, holds in causes.items() if holds) or None


def run_step(
    bank: CameraBank,
    target: Target,
    count: int,
    subscribers: int,
    timing: Timing,
    read: Callable[[Deployment], Reading] = read_meters,
) -> Step:
    cameras = bank.switch_on(count)
    timed = [c.id for n, c in enumerate(cameras) if bank.workload.is_busy(n)][:TIMED_CAMERAS]
    with target.watching(cameras) as deployment, listening(deployment, subscribers, timed) as heard:
        time.sleep(timing.warm_up_s)
        before = read(deployment)
        heard.frame_delays_s.clear()
        burning = bank.light_fires(within_s=timing.measure_s - SHORTEST_S)
        time.sleep(timing.measure_s)
        return summarise(count, burning, heard, before, read(deployment), bank.worst_lag_s)


def summarise(
    count: int, burning: Sequence[Camera], heard: Heard, start: Reading, end: Reading, lag_s: float
) -> Step:
    delays_s, missed = [], 0
    for camera in burning:
        lit = camera.fire_unix_s or np.inf
        # An alarm from before the fire is no report of it.
        after_s = [first.get((camera.id, "fire"), -np.inf) - lit for first in heard.alarms]
        missed += min(after_s) < 0
        delays_s += [one for one in after_s if one >= 0]
    expected = {(camera.id, rule) for camera in burning for rule in ("fire", "smoke")}
    expected.add(("", "smoke"))  # the one alarm that stands for many cameras' smoke
    elapsed_s, frames = end.at - start.at, end.frames - start.frames
    return Step(
        cameras=count,
        events=len(burning),
        missed=missed,
        other_alarms=sorted(rule for _, rule in set(heard.alarms[0]) - expected),
        event_p99_s=_p99(delays_s),
        frame_p99_s=_p99(heard.frame_delays_s),
        analysed_a_second=frames["analysed"] / elapsed_s,
        dropped_share=frames["dropped"] / max(frames["dropped"] + frames["judged"], 1),
        cores={k: max(v - start.cpu_s.get(k, 0), 0) / elapsed_s for k, v in end.cpu_s.items()},
        memory_mb=end.memory_mb,
        generator_cores=(end.own_cpu_s - start.own_cpu_s) / elapsed_s,
        generator_lag_s=lag_s,
    )


def _p99(values: Sequence[float]) -> float | None:
    return float(np.percentile(values, 99)) if values else None


def ramp(run: Callable[[int], Step], start: int, most: int) -> Iterator[Step]:
    """Doubles until a step fails, then halves the gap until it is within a tenth."""
    passed, failed, count = 0, None, min(start, most)
    while count > passed and (failed is None or failed > passed * CLOSE_ENOUGH):
        step = run(count)
        yield step
        passed, failed = (passed, count) if step.failure else (count, failed)
        count = min(2 * passed, most) if failed is None else (passed + failed) // 2


def capacity(steps: Sequence[Step]) -> int:
    """The most cameras that passed, below the fewest that failed."""
    failed = min((step.cameras for step in steps if step.failure), default=np.inf)
    return max((step.cameras for step in steps if step.cameras < failed), default=0)
