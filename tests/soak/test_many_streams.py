import threading
import time
from itertools import islice

from pitwatch.decoder.connection import Connection
from pitwatch.loadtest.cameras import CameraBank
from pitwatch.loadtest.footage import FPS
from pitwatch.loadtest.workloads import WORKLOADS
from pitwatch.site.model import Camera

SECONDS = 10


def test_twenty_streams_with_read_timeouts_cost_each_what_one_does(tmp_path):
    def read(url, costs_s):
        with Connection(Camera(id="a", source=url).source) as connection:
            arrivals = connection.arrivals()
            next(arrivals)
            began_s = time.thread_time()
            assert sum(1 for _ in islice(arrivals, SECONDS * FPS)) == SECONDS * FPS
            costs_s.append(time.thread_time() - began_s)

    def cost_ms_a_second(bank, count):
        costs_s = []
        readers = [
            threading.Thread(target=read, args=(camera.url, costs_s))
            for camera in bank.switch_on(count)
        ]
        for reader in readers:
            reader.start()
        for reader in readers:
            reader.join()
        assert len(costs_s) == count
        return 1000 * sum(costs_s) / count / SECONDS

    with CameraBank(WORKLOADS["busy"], tmp_path) as bank:
        one, twenty = (cost_ms_a_second(bank, count) for count in (1, 20))
    print(f"Reading a stream: {one:.1f} ms a second alone, {twenty:.1f} among twenty")
    assert twenty < 1.5 * one
