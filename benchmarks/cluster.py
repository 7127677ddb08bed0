"""The cluster's capacity on this machine, its delay at half of that, and its CPU a camera.

Run with `make bench-cluster`. Every server and service shares the machine with the cameras.
"""

import argparse
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
import psutil

from pitwatch.loadtest import report
from pitwatch.loadtest.cameras import CameraBank
from pitwatch.loadtest.meters import read_meters
from pitwatch.loadtest.steps import Timing, capacity, ramp, run_step
from pitwatch.loadtest.targets import Deployment, Embedded
from pitwatch.loadtest.workloads import WORKLOADS
from support.stack import own_stack

MAX_P99_S = 0.5
MAX_CPU_RATIO = 2.5
SETTLE_S = 5


def cpu_s(server):
    """With all that it started: Triton's models and PostgreSQL's sessions are processes."""
    root, total = psutil.Process(server.process.pid), 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


class Cluster:
    def __init__(self, stack):
        self.stack = stack
        metrics = {name: f"http://{one.address}/metrics" for name, one in stack.services.items()}
        self.deployment = Deployment(stack.console, stack.grpc, stack.token, services=metrics)

    @contextmanager
    def watching(self, cameras):
        self.stack.watch(*({"id": one.id, "source": one.url, "simulated": True} for one in cameras))
        if self.stack.services["gateway"].process is None:
            self.stack.launch()
        time.sleep(SETTLE_S)
        self.stack.wait()
        yield self.deployment

    def read(self, deployment):
        stack, reading = self.stack, read_meters(deployment)
        servers = {
            "Kafka": stack.broker,
            "Triton": stack.triton,
            "PostgreSQL": stack.database,
            "S3": stack.s3,
        }
        reading.cpu_s |= {name: cpu_s(server) for name, server in servers.items()}
        return reading


def show(step):
    print(*(f"{cell:>10}" for cell in report.row(step)), step.failure or "passed", flush=True)
    return step


def cost_ms(name, step):
    """CPU milliseconds a second for each camera."""
    parts = {part: 1000 * cores / step.cameras for part, cores in step.cores.items()}
    listed = ", ".join(f"{part} {ms:.1f}" for part, ms in parts.items())
    print(f"{name}, {step.cameras} cameras: {sum(parts.values()):.0f} ms each ({listed})")
    return sum(parts.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=WORKLOADS, default="busy")
    parser.add_argument("--start", type=int, default=4, help="the ramp's first step")
    parser.add_argument("--cameras", type=int, help="take this as the capacity, with no ramp")
    options = parser.parse_args()
    print("".join(f"{name:>11}" for name in report.COLUMNS))
    with CameraBank(WORKLOADS[options.workload], platformdirs.user_cache_path("pitwatch")) as bank:
        with (
            TemporaryDirectory(prefix="pitwatch-") as folder,
            own_stack(Path(folder), kafka_partitions=12) as stack,
        ):
            cluster = Cluster(stack)

            def run(count, seconds=30):
                timing = Timing(measure_s=seconds)
                return show(run_step(bank, cluster, count, 1, timing, cluster.read))

            run(1, 10)  # the JVM compiles, and so does OpenVINO
            most = options.cameras
            steps = [run(most)] if most else list(ramp(run, options.start, 1000))
            most = most or capacity(steps)
            if not most:
                raise SystemExit("No step passed")
            [full] = [step for step in steps if step.cameras == most]
            half = run(max(1, most // 2), 60)
        embedded = show(run_step(bank, Embedded(), most, 1, Timing()))
    print(f"With {half.cameras}: p99 from a frame's arrival to a client is {half.frame_p99_s} s")
    cost_ms("The cluster", half)
    ratio = cost_ms("The cluster", full) / cost_ms("One process", embedded)
    print(f"With {most}, a camera costs {ratio:.2f} times what it does in one process")
    slow = half.frame_p99_s is None or half.frame_p99_s >= MAX_P99_S
    raise SystemExit(bool(slow or ratio > MAX_CPU_RATIO or full.failure or embedded.failure))


if __name__ == "__main__":
    main()
