"""The inference stage."""

from collections.abc import Iterator, Sequence

from pitwatch.bus.messages import Detected, Message, Prepared, SharedPicture
from pitwatch.detections import Detections
from pitwatch.inference.windows import Window, Windows
from pitwatch.models.detector import Detector, LoadedVersion
from pitwatch.pictures import CLOSE_UP_SIZE, Size
from pitwatch.site.model import MAX_CAMERAS
from pitwatch.v1.frames_pb2 import FrameInfo
from pitwatch.v1.plans_pb2 import Plan

NOTHING = Detections.of([])
BUSY_CAMERAS = 4  # with fewer, memory matters more than time


class Inference:
    reads = (Prepared,)

    def __init__(self, detector: Detector, live: bool = False) -> None:
        """Live, no frame waits for the shape of a window or a close-up to be compiled."""
        self._may_wait = not live
        self._detector = detector
        self._windows: dict[str, Windows] = {}  # by camera

    def handle(self, messages: Sequence[Message]) -> Iterator[Message]:
        frames = [message for message in messages if isinstance(message, Prepared)]
        # Read once: a roll-out may come at any moment, and a batch has one version.
        loaded = self._detector.loaded
        results = self._detect([frame for frame in frames if frame.plan.detectors], loaded)
        for frame in frames:
            found = next(results) if frame.plan.detectors else NOTHING
            # No answer must not pass for an empty scene.
            if found is not None:
                yield Detected(frame.info, frame.picture, frame.plan, found, loaded.repository.name)

    def _detect(
        self, frames: Sequence[Prepared], loaded: LoadedVersion
    ) -> Iterator[Detections | None]:
        windows = [self._window(frame, loaded) for frame in frames]
        results = loaded.detect_frames(list(map(_within, frames, windows)))
        for frame, window, found in zip(frames, windows, results, strict=True):
            if found is None:
                yield None
                continue
            placed = _in_source(found, frame, window) if window else found
            self._windows_of(frame).note(frame, placed)
            yield self._with_close_ups(placed, frame, loaded) if frame.close_ups else placed

    def _window(self, frame: Prepared, loaded: LoadedVersion) -> Window | None:
        def is_ready(size: Size) -> bool:
            return loaded.is_ready_for(size, frame.plan, self._may_wait)

        if not loaded.takes_windows(frame.plan):
            return None
        windows = self._windows_of(frame)
        window = windows.choose(frame, is_ready)
        # On a busy core, compiling a window when a fire first needs it would delay the alarm.
        if window is None and len(self._windows) >= BUSY_CAMERAS:
            for one in windows.foreseen(frame):
                is_ready(one)
        return window

    def _with_close_ups(
        self, found: Detections, frame: Prepared, loaded: LoadedVersion
    ) -> Detections:
        """Each is searched for its own label, as a small frame of its own."""
        givers, parts = loaded.repository.detector_by_label, []
        for one in (one for one in frame.close_ups if one.label in givers):
            plan = Plan(detectors=[givers[one.label]], tone_curve=frame.plan.tone_curve)
            if loaded.is_ready_for(CLOSE_UP_SIZE, plan, self._may_wait):
                info = FrameInfo(source_width=one.side, source_height=one.side)
                parts.append((one, Prepared(info, SharedPicture(one.jpeg), plan)))
        results = loaded.detect_frames([part for _, part in parts])
        more = [
            seen
            for (one, _), within in zip(parts, results, strict=True)
            for seen in (within or NOTHING).moved(one.left, one.top)
            if seen.label == one.label
        ]
        return Detections.of([*found, *more])

    def _windows_of(self, frame: Prepared) -> Windows:
        known = self._windows.get(frame.info.camera_id)
        if known is None or known.stream_id != frame.info.stream_id:
            if len(self._windows) > 2 * MAX_CAMERAS:  # most of them have been removed
                self._windows.clear()
            known = self._windows[frame.info.camera_id] = Windows(frame)
        return known


def _within(frame: Prepared, window: Window | None) -> Prepared:
    if window is None:
        return frame
    left, top, width, height = window
    pixels = frame.picture.pixels[top : top + height, left : left + width]
    info = FrameInfo(source_width=width, source_height=height)
    return Prepared(info, SharedPicture(pixels), frame.plan)


def _in_source(found: Detections, frame: Prepared, window: Window) -> Detections:
    (height, width), source = frame.picture.pixels.shape[:2], frame.source_size
    return found.moved(window.left, window.top).scaled(source.width / width, source.height / height)
