"""Preprocess, with its tone curves from Triton. No frame ever waits for one."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from pitwatch.bus.messages import Message, Prepared
from pitwatch.bus.stage import Clock, Stage
from pitwatch.change import CELL_PX
from pitwatch.pictures import Picture
from pitwatch.preprocess.light import Light
from pitwatch.site.model import CurrentSite

# An older curve may be for another light, which is worse than none: the trunk is trained for both.
KEPT_S = 60.0
RETRY_S = 1.0

# It returns at once, and calls back once: with the curve, or with None if there was no answer.
AskCurve = Callable[[Picture, Callable[[bytes | None], None]], None]


class WithCurves:
    def __init__(
        self, stage: Stage, site: CurrentSite, ask: AskCurve, clock: Clock = time.monotonic
    ) -> None:
        self.reads = stage.reads
        self._stage = stage
        self._site = site
        self._ask = ask
        self._clock = clock
        self._cameras: dict[str, _Curve] = {}

    def handle(self, messages: Sequence[Message]) -> Iterator[Message]:
        for result in self._stage.handle(messages):
            if isinstance(result, Prepared) and result.plan.detectors:
                result.plan.tone_curve = self._curve_of(result.info.camera_id).latest(result)
            yield result

    def _curve_of(self, camera_id: str) -> "_Curve":
        if camera_id not in self._cameras:
            present = self._site().by_id
            self._cameras = {key: one for key, one in self._cameras.items() if key in present}
            self._cameras[camera_id] = _Curve(self._ask, self._clock)
        return self._cameras[camera_id]


class _Curve:
    """Of one camera."""

    def __init__(self, ask: AskCurve, clock: Clock) -> None:
        self._ask = ask
        self._clock = clock
        self._light = Light(self._want)
        self._wanted = False
        self._ask_at = -math.inf
        self._answer = b"", -math.inf

    def latest(self, frame: Prepared) -> bytes:
        pixels = frame.picture.pixels
        greens = pixels[::CELL_PX, ::CELL_PX, 1].astype(np.float32)
        self._light.curve(pixels, greens, frame.info.stream_s)
        if self._wanted and self._clock() >= self._ask_at:
            self._wanted, self._ask_at = False, math.inf
            try:
                self._ask(pixels, self._note)
            except Exception:
                self._note(None)  # or it would wait for ever for an answer
                raise
        curve, answered_at = self._answer
        return curve if self._clock() - answered_at < KEPT_S else b""

    def _want(self, picture: Picture) -> bytes:
        self._wanted = True
        return b""

    def _note(self, curve: bytes | None) -> None:
        if curve is None:
            self._wanted, self._ask_at = True, self._clock() + RETRY_S
        else:
            self._answer, self._ask_at = (curve, self._clock()), -math.inf
