"""What the simulated cameras play: a loop, and a spell with a fire in it. Both are encoded once."""

import hashlib
from dataclasses import dataclass, replace
from fractions import Fraction
from importlib.metadata import version
from pathlib import Path

import av
import cv2
import numpy as np

from pitwatch.files import replacing
from pitwatch.loadtest.mine import Clothes, Mine, Scenario, Waypoint, Worker
from pitwatch.loadtest.rtsp import Units, access_units
from pitwatch.loadtest.workloads import Encoding

FPS = 25
GROUP_FRAMES = 2 * FPS
LOOP_S = 4
FIRE_S = 0.7, 5.0  # within its spell; it starts between two keyframes
SPELL_S = 2 * LOOP_S
FINE_GRAIN_LEVELS = 2.0  # sensor noise, which enlarging the simulator's picture would smooth away


def _pacing(near_m: float, far_m: float, across_m: float, clothes: Clothes) -> Worker:
    turns = range(0, SPELL_S + 1, LOOP_S // 2)
    route = (Waypoint(at_s, far_m if at_s % LOOP_S else near_m, across_m) for at_s in turns)
    return Worker(tuple(route), clothes)


# A shorter loop would repeat its keyframes so soon that it is rightly called frozen.
STILL = Scenario(seed=1, duration_s=16, fps=FPS, belt_speed_m_s=0)
BUSY = replace(
    STILL,
    duration_s=LOOP_S,
    belt_speed_m_s=2.0,  # the coal then repeats with the loop
    workers=(_pacing(4.5, 6.5, 0.35, Clothes.ORANGE), _pacing(8.5, 7, -0.4, Clothes.DARK)),
)


@dataclass(frozen=True)
class Footage:
    loop: list[Units]
    spell: list[Units]


def load_footage(encoding: Encoding, busy: bool, cache: Path) -> Footage:
    usual = BUSY if busy else STILL
    burning = replace(usual, duration_s=SPELL_S, fire_s=FIRE_S)
    return Footage(*(_encoded(scenario, encoding, cache) for scenario in (usual, burning)))


def _encoded(scenario: Scenario, encoding: Encoding, cache: Path) -> list[Units]:
    key = hashlib.sha256(repr((scenario, encoding, version("pitwatch"))).encode()).hexdigest()[:16]
    kind = "h264" if encoding.codec == "H264" else "hevc"
    path = cache / f"{key}.{kind}"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            _encode(scenario, encoding, partial, kind)
    return access_units(path)


def _encode(scenario: Scenario, encoding: Encoding, path: Path, kind: str) -> None:
    rate = encoding.kbit_s
    settings = f"keyint={GROUP_FRAMES}:scenecut=0:bframes=0:open-gop=0:repeat-headers=1"
    settings += f":bitrate={rate}:vbv-maxrate={rate}:vbv-bufsize={rate}"
    encoder, options = "libx264", {"preset": "veryfast", "x264-params": settings}
    if kind == "hevc":
        encoder, options = (
            "libx265",
            {"preset": "ultrafast", "x265-params": f"{settings}:log-level=0"},
        )
    mine, size = Mine(scenario), encoding.size
    with av.open(str(path), "w", format=kind) as container:
        stream = container.add_stream(encoder, FPS, options | {"tune": "zerolatency"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        grain = np.random.default_rng(0).normal(0, FINE_GRAIN_LEVELS, (2 * size.height, size.width))
        grain = grain.round().astype(np.int16)
        for index, time_s in enumerate(scenario.frame_times_s()):
            planes = cv2.cvtColor(cv2.resize(mine.render(time_s)[0], size), cv2.COLOR_BGR2YUV_I420)
            if size != scenario.size:
                luma, row = planes[: size.height], index * 401 % size.height
                cv2.add(luma, grain[row : row + size.height], luma, dtype=cv2.CV_8U)
            frame = av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), format="yuv420p")
            frame.pts, frame.time_base = index, Fraction(1, FPS)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
