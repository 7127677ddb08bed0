"""Any number of simulated RTSP cameras, whose fires start at known times."""

import itertools
import math
import re
import secrets
import socketserver
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from pitwatch.errors import BadInput
from pitwatch.loadtest.footage import FIRE_S, FPS, GROUP_FRAMES, Footage, load_footage
from pitwatch.loadtest.rtsp import TICKS_A_SECOND, Session
from pitwatch.loadtest.workloads import Workload

GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread any number of cameras evenly


@dataclass
class Camera:
    id: str
    url: str
    footage: Footage
    phase_s: float  # so that the cameras' frames and keyframes do not all come together
    first_group: int  # and neither do the seams of their loops
    fire_due_at: float = math.inf
    fire_unix_s: float | None = None  # when the first frame with a flame was sent


class CameraBank(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, workload: Workload, cache: Path, host: str = "127.0.0.1") -> None:
        self.workload = workload
        self.cameras: dict[str, Camera] = {}
        self.worst_lag_s = 0.0  # behind its own schedule: a generator that lags measures nothing
        kinds = {workload.is_busy(0), workload.is_busy(1)}
        self._footage = {busy: load_footage(workload.encoding, busy, cache) for busy in kinds}
        self._host = host
        try:
            super().__init__((host, 0), _Playing)
        except OSError as error:
            raise BadInput(f"Cameras cannot be served on {host}: {error.strerror}") from None
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.cameras = {}
        self.shutdown()
        self.server_close()

    def switch_on(self, count: int) -> list[Camera]:
        """In place of the cameras before, and under new names, so that no alarm carries over."""
        batch, group_s = secrets.token_hex(2), GROUP_FRAMES / FPS
        cameras = {}
        for index in range(count):
            name = f"load-{batch}-{index}"
            url = f"rtsp://{self._host}:{self.server_address[1]}/{name}"
            footage = self._footage[self.workload.is_busy(index)]
            cameras[name] = Camera(name, url, footage, index * GOLDEN % 1 * group_s, index // 2)
        self.cameras = cameras
        return list(cameras.values())

    def light_fires(self, within_s: float) -> list[Camera]:
        """Each begins at its camera's first keyframe after its turn."""
        chosen = [c for n, c in enumerate(self.cameras.values()) if self.workload.has_event(n)]
        for place, camera in enumerate(chosen):
            camera.fire_due_at = time.monotonic() + within_s * place / len(chosen)
        self.worst_lag_s = 0.0
        return chosen


class _Playing(Session):
    server: CameraBank

    def codec(self, request: str) -> str | None:
        return self.server.workload.encoding.codec if self._camera(request) else None

    def play(self, request: str) -> None:
        bank, camera = self.server, self._camera(request)
        if camera is None:
            return
        now = time.monotonic()
        first_at = now + (camera.phase_s - now) % (GROUP_FRAMES / FPS)
        spell_from = None
        for index in itertools.count():
            early_s = first_at + index / FPS - time.monotonic()
            bank.worst_lag_s = max(bank.worst_lag_s, -early_s)
            time.sleep(max(early_s, 0))
            if bank.cameras.get(camera.id) is not camera:
                return
            if index % GROUP_FRAMES == 0 and time.monotonic() >= camera.fire_due_at:
                spell_from, camera.fire_due_at = index, math.inf
            loop = camera.footage.loop
            units = loop[(camera.first_group * GROUP_FRAMES + index) % len(loop)]
            if spell_from is not None and index - spell_from < len(camera.footage.spell):
                units = camera.footage.spell[index - spell_from]
                if index - spell_from == math.ceil(FIRE_S[0] * FPS):
                    camera.fire_unix_s = time.time()
            self.send_frame(units, bank.workload.encoding.codec, index * TICKS_A_SECOND // FPS)

    def _camera(self, request: str) -> Camera | None:
        named = re.search(r"load-\w+-\d+", request)
        return self.server.cameras.get(named[0]) if named else None
