import os
import subprocess
import sys

JUDGING_A_FLAME = """
import time
import numpy as np
from pitwatch.cores import share_cores_among_cameras
from pitwatch.rulebook.flicker import compare

share_cores_among_cameras()
time.sleep(0.5)  # OpenBLAS's threads also spin when they start
greys = np.random.default_rng(0).integers(0, 256, (2, 360, 640), np.uint8)
before_s = time.process_time() - time.thread_time()
for _ in range(10):
    compare(greys, (100, 100, 200, 200), 640)
    time.sleep(0.05)
print(time.process_time() - time.thread_time() - before_s)
"""


def test_no_other_thread_spins_while_a_flame_is_judged():
    plain = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    others_s = subprocess.check_output([sys.executable, "-c", JUDGING_A_FLAME], env=plain)
    assert float(others_s) < 0.05
