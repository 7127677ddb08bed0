"""One live camera: its streams, its decoding thread and its recent packets."""

import logging
import math
import threading
import time
import uuid
from collections.abc import Iterator

from pitwatch.bus.messages import Frame
from pitwatch.bus.stage import Publish
from pitwatch.decoder.backlog import Backlog
from pitwatch.decoder.clips import PacketBuffer
from pitwatch.decoder.connection import Arrival, Fault, Format
from pitwatch.decoder.reader import Reader
from pitwatch.decoder.rest import RestingSampler
from pitwatch.decoder.sampler import Decoded, Sampler
from pitwatch.pictures import Size, analysis_size
from pitwatch.site.model import Camera
from pitwatch.site.source import Source
from pitwatch.v1.control_pb2 import CameraProblem, WantedRate

NO_PICTURE_S = 3.0
SILENCE_WAKES_S = 1.0  # what a resting camera last sent is then decoded
CATCH_UP_EVERY_S = 0.025
ONE_THREAD_PIXELS = 2560 * 1440  # one core cannot keep up with more
FINE_ENOUGH = 0.8  # of the pixels that the camera asks to have analysed

log = logging.getLogger(__name__)


def wants_main_stream(camera: Camera, sub_stream: Size) -> bool:
    if camera.main_source is None or camera.analysis_width is None:
        return False
    wanted = analysis_size(sub_stream, camera.analysis_width)
    return math.prod(sub_stream) < FINE_ENOUGH * math.prod(wanted)


class _Stream:
    def __init__(self, camera: Camera, source: Source, decoded: bool) -> None:
        self.buffer = PacketBuffer()
        self.backlog = Backlog(camera.id)
        self.decoded = decoded
        self.reader = Reader(camera, source, self._deliver)

    def _deliver(self, arrival: Arrival) -> None:
        self.buffer.add(arrival)
        if self.decoded:
            self.backlog.put(arrival)


class Feed(threading.Thread):
    """Its threads are its own, so nothing that happens to this camera can slow another."""

    def __init__(self, camera: Camera, publish: Publish) -> None:
        super().__init__(name=f"decoder {camera.id}", daemon=True)
        self.camera = camera
        self._publish = publish
        self._stopping = threading.Event()
        self._pictured_at = time.monotonic()
        self._streams = [_Stream(camera, camera.source, decoded=True)]
        if camera.main_source:
            self._streams.append(_Stream(camera, camera.main_source, decoded=False))
        self._analysed = self._streams[0]
        self._sampler = self._new_sampler()
        self._failed = False

    def heed(self, wanted: WantedRate) -> None:
        self._sampler.heed(wanted)

    @property
    def problem(self) -> CameraProblem | None:
        reader = self._analysed.reader
        cause = Fault.ENDED if reader.finished else reader.problem
        # The usual wait for a keyframe must not take the place of an outage's cause.
        waited_s = time.monotonic() - max(self._pictured_at, reader.back_at)
        if cause is None and waited_s > NO_PICTURE_S:
            damaged = self._sampler.sampler.damaged_packets
            cause = Fault.UNDECODABLE if damaged else Fault.NO_KEYFRAME
            cause = cause if reader.delivering else Fault.NO_MEDIA
        if cause is None:
            return None
        return CameraProblem(camera_id=self.camera.id, cause=cause, finished=reader.finished)

    def packets_around(self, unix_s: float) -> list[Arrival]:
        """From the main stream, or from the sub-stream if the main one was down."""
        choices = [stream.buffer.around(unix_s) for stream in reversed(self._streams)]
        covering = (
            kept for kept in choices if kept and kept[0].unix_s <= unix_s <= kept[-1].unix_s
        )
        return next(covering, None) or next(filter(None, choices), [])

    def stop(self) -> None:
        self._stopping.set()
        for stream in self._streams:
            stream.reader.stop()

    def wait(self, deadline: float) -> None:
        for thread in (self, *(stream.reader for stream in self._streams)):
            if thread.is_alive():
                thread.join(max(0.0, deadline - time.monotonic()))

    def run(self) -> None:
        for stream in self._streams:
            stream.reader.start()
        opened: Format | None = None
        heard_at, pictured_s = time.monotonic(), math.inf
        while not self._stopping.is_set():
            arrival = self._analysed.backlog.take(timeout_s=0.25)
            if arrival is None:
                if time.monotonic() - heard_at > SILENCE_WAKES_S:
                    self._pass_on_all(self._sampler.wake())
                continue
            heard_at = time.monotonic()
            if arrival.format is not opened:
                opened, pictured_s = arrival.format, math.inf
                _choose_threads(opened)
            if self._pass_on_all(self._sampler.decode(arrival)):
                pictured_s = arrival.stream_s
            # It decoded, and does no longer: its codec has changed, which only a handshake tells.
            if arrival.stream_s - pictured_s > NO_PICTURE_S and not self.camera.source.path:
                self._analysed.reader.give_up_on(opened)

    def _pass_on_all(self, frames: Iterator[Decoded]) -> bool:
        """Whether there were any."""
        decoded = None
        try:
            for decoded in frames:
                if decoded.sample:
                    self._pass_on(decoded.sample)
        except Exception:
            # With no pictures, camera_offline follows.
            if not self._failed:
                log.exception("%s: decoding failed", self.camera.id)
            self._failed = True
        return decoded is not None

    def _pass_on(self, frame: Frame) -> None:
        # Frames that come in a rush would push each other out of the next stage's queue.
        self._stopping.wait(self._pictured_at + CATCH_UP_EVERY_S - time.monotonic())
        self._pictured_at = time.monotonic()
        self._publish(frame)
        sub, main = self._streams[0], self._streams[-1]
        # A coarse picture is better than none, so it is kept until the main stream has come.
        could_change = self._analysed is sub and main.reader.delivering
        if could_change and wants_main_stream(self.camera, frame.source_size):
            log.info("%s: the sub-stream is too small, so the main one is analysed", self.camera.id)
            sub.reader.stop()
            main.decoded = True
            self._analysed, self._sampler = main, self._new_sampler()

    def _new_sampler(self) -> RestingSampler:
        return RestingSampler(Sampler(self.camera.id, uuid.uuid4().hex, self.camera.width_analysed))


def _choose_threads(form: Format) -> None:
    """FFmpeg would start a thread a core for every camera."""
    if not form.decoder.is_open:
        large = form.decoder.width * form.decoder.height > ONE_THREAD_PIXELS
        form.decoder.thread_count = 4 if large else 1
        form.decoder.thread_type = "AUTO"
