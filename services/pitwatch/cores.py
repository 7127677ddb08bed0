"""How a process uses the cores that it is given."""

import os
import sys
from contextlib import suppress

import cv2
from threadpoolctl import threadpool_limits


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def share_cores_among_cameras() -> None:
    """Call it before any thread is started."""
    cv2.setNumThreads(1)  # the cameras are the parallel work
    threadpool_limits(1)  # or OpenBLAS spins on every core for as long as a flame is being judged
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        # A thread that wakes then waits for the one at work, which keeps its caches.
        with suppress(OSError):  # a sandbox may forbid it
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
