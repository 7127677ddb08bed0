"""The inference stage."""

from collections.abc import Iterator, Sequence

from pitwatch.bus.messages import Detected, Message, Prepared, SharedPicture
from pitwatch.detections import Detections
from pitwatch.models.detector import Detector, LoadedVersion
from pitwatch.v1.frames_pb2 import FrameInfo
from pitwatch.v1.plans_pb2 import Plan

NOTHING = Detections.of([])


class Inference:
    reads = (Prepared,)

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def handle(self, messages: Sequence[Message]) -> Iterator[Message]:
        frames = [message for message in messages if isinstance(message, Prepared)]
        planned = [frame for frame in frames if frame.plan.detectors]
        # Read once: a roll-out may come at any moment, and a batch has one version.
        loaded = self._detector.loaded
        results = iter(loaded.detect_frames(planned))
        for frame in frames:
            found = next(results) if frame.plan.detectors else NOTHING
            # No answer must not pass for an empty scene.
            if found is not None:
                found = _with_close_ups(found, frame, loaded) if frame.close_ups else found
                yield Detected(frame.info, frame.picture, frame.plan, found, loaded.repository.name)


def _with_close_ups(found: Detections, frame: Prepared, loaded: LoadedVersion) -> Detections:
    """Each is searched for its own label, as a small frame of its own."""
    givers = loaded.repository.detector_by_label
    close_ups = [one for one in frame.close_ups if one.label in givers]
    parts = [
        Prepared(
            FrameInfo(source_width=one.side, source_height=one.side),
            SharedPicture(one.jpeg),
            Plan(detectors=[givers[one.label]], tone_curve=frame.plan.tone_curve),
        )
        for one in close_ups
    ]
    more = [
        seen._replace(box=(x0 + one.left, y0 + one.top, x1 + one.left, y1 + one.top))
        for one, within in zip(close_ups, loaded.detect_frames(parts), strict=True)
        for seen in within or ()
        for x0, y0, x1, y1 in [seen.box]
        if seen.label == one.label
    ]
    return Detections.of([*found, *more])
