"""The live stages run over a recording, one frame after another, with none dropped."""

from collections.abc import Callable, Iterator

from pitwatch.bus.messages import Detected, Frame
from pitwatch.bus.stage import Stage, pass_through
from pitwatch.decoder.recording import Recording
from pitwatch.decoder.sampler import Decoded
from pitwatch.detections import Detections
from pitwatch.inference.stage import Inference
from pitwatch.models.detector import Detector
from pitwatch.preprocess.stage import Preprocess
from pitwatch.rules.stage import Rules
from pitwatch.site.model import Camera, Site
from pitwatch.times import timestamp
from pitwatch.v1.alarms_pb2 import Alarm, AlarmUpdate
from pitwatch.v1.control_pb2 import LineCrossing, WantedRate


class Analysis:
    """`site` gives the camera its shifts and signals. A recording holds no plant signal, so rules
    that depend on one are armed; and so are those with a schedule, unless its start is given.
    """

    def __init__(
        self,
        camera: Camera,
        detector: Detector,
        site: Site | None = None,
        started_unix_s: float | None = None,
    ) -> None:
        if started_unix_s is None:
            rules = tuple(rule.model_copy(update={"schedule": ()}) for rule in camera.rules)
            camera = camera.changed(rules=rules)
        self.camera = camera
        self.detector = detector
        self.alarms: dict[str, Alarm] = {}  # in the order raised
        self.crossings: list[LineCrossing] = []
        self.detections = Detections.of([])  # the latest
        self._unix_s = self._started_unix_s = started_unix_s or 0.0
        given = {name: getattr(site, name) for name in site.model_fields_set} if site else {}
        names = given.keys() & {"timezone", "shifts", "signals", "instructions"}
        self.site = alone = Site(cameras=(camera,), **{name: given[name] for name in names})
        self._stages: list[Stage] = [
            Preprocess(lambda: alone, detector.detector_by_label, enhance=detector.curve_for),
            Inference(detector),
            # This clock stands still: a slow machine is not a camera that has gone quiet.
            Rules(lambda: alone, clock=lambda: 0.0, unix_clock=lambda: self._unix_s),
        ]

    @property
    def open_alarms(self) -> list[Alarm]:
        return [alarm for alarm in self.alarms.values() if not alarm.HasField("ended_at")]

    def run(self, recording: Recording) -> Iterator[Decoded]:
        """Yields every frame, with `alarms` and `detections` as they stand after it."""
        for decoded in recording:
            if decoded.sample:
                self.see(decoded.sample, recording.heed)
            yield decoded

    def see(self, frame: Frame, heed: Callable[[WantedRate], None] = lambda _: None) -> None:
        self._unix_s = self._started_unix_s + frame.info.stream_s
        frame.info.received_at.CopyFrom(timestamp(self._unix_s))
        for message in pass_through(self._stages, frame):
            if isinstance(message, AlarmUpdate):
                self.alarms[message.alarm.id] = message.alarm
            elif isinstance(message, WantedRate):
                heed(message)
            elif isinstance(message, LineCrossing):
                self.crossings.append(message)
            elif isinstance(message, Detected) and message.analysed:
                self.detections = message.detections
