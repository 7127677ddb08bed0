"""The preprocess stage."""

import math
from collections.abc import Iterator, Mapping, Sequence

from pitwatch.bus.messages import Frame, Message, Prepared
from pitwatch.change import Cells, box_around, cells_of, changed_cells, grey_of, is_change
from pitwatch.pictures import Picture
from pitwatch.preprocess.light import Enhance, Light
from pitwatch.preprocess.novelty import Novelty
from pitwatch.preprocess.structure import Structure
from pitwatch.preprocess.view import CLEAR, ViewJudge, ViewShelf
from pitwatch.site.model import Camera, CurrentSite, Site
from pitwatch.v1.control_pb2 import AcceptView, WantedRate
from pitwatch.v1.plans_pb2 import Plan, Quality

# Both are a little under a whole number of frames, so that jitter cannot add one.
STILL_EVERY_S = 0.9
VIEW_EVERY_S = 0.5


class Preprocess:
    reads = (Frame, WantedRate, AcceptView)

    def __init__(
        self,
        site: CurrentSite,
        detector_by_label: Mapping[str, str],
        shelf: ViewShelf | None = None,
        enhance: Enhance = lambda _: b"",
    ) -> None:
        self._enhance = enhance
        self._current_site = site
        self._detector_by_label = detector_by_label
        self._shelf = shelf
        self._site: Site | None = None
        self._labels: dict[str, str] = {}
        self._planners: dict[str, _Planner] = {}

    def handle(self, messages: Sequence[Message]) -> Iterator[Message]:
        self._follow_site()
        for message in messages:
            match message:
                case Frame(info, picture) if planner := self._planners.get(info.camera_id):
                    plan = planner.plan(message)
                    yield Prepared(info, picture, plan, message.close_ups if plan.detectors else ())
                case WantedRate() if planner := self._planners.get(message.camera_id):
                    planner.wanted = message
                case AcceptView() if planner := self._planners.get(message.camera_id):
                    planner.accept_view()

    def _follow_site(self) -> None:
        # A roll-out of models can change which detector gives a label.
        site, detectors = self._current_site(), dict(self._detector_by_label)
        if site is self._site and detectors == self._labels:
            return
        self._site, self._labels = site, detectors
        known, self._planners = self._planners, {}
        for camera in site.cameras:
            planner = known.get(camera.id)
            if planner is None or planner.view_key != _view_key(camera):
                planner = _Planner(camera, self._shelf, self._enhance)
            planner.detectors = camera.detectors(detectors)
            self._planners[camera.id] = planner


def _view_key(camera: Camera) -> str:
    return f"{camera.id} {camera.source} {camera.moving}"


class _Planner:
    def __init__(self, camera: Camera, shelf: ViewShelf | None, enhance: Enhance) -> None:
        self._light = Light(enhance)
        self.view_key = _view_key(camera)
        self.detectors: list[str] = []
        self.wanted = WantedRate()
        self._moving = camera.moving
        self._shelf = shelf
        self._judge = ViewJudge(shelf.load(self.view_key) if shelf else None, camera.moving)
        self._verdict = CLEAR, False
        self._analysed: Cells | None = None
        self._novelty = Novelty()
        self._stream_id = ""
        self._analysed_s = self._judged_s = -math.inf

    def plan(self, frame: Frame) -> Plan:
        now_s = frame.info.stream_s
        if frame.info.stream_id != self._stream_id:
            self._stream_id = frame.info.stream_id
            self._analysed_s = self._judged_s = -math.inf
        grey = grey_of(frame.picture.pixels)
        if now_s - self._judged_s >= VIEW_EVERY_S:
            self._judged_s = now_s
            self._judge_view(grey)
        obscurity, displaced = self._verdict
        cells = cells_of(grey)
        novelty = self._novelty.measure(cells)
        quality = Quality(obscurity=obscurity, displaced=displaced, novelty=novelty)

        tracking = (
            self.wanted.stream_id == self._stream_id and now_s < self.wanted.full_rate_until_s
        )
        due = now_s - self._analysed_s >= STILL_EVERY_S
        # Against the last frame analysed, not the last one seen, so that slow growth adds up.
        changed = changed_cells(cells, self._analysed)
        if not (tracking or due or is_change(changed)):
            return Plan(quality=quality)
        self._analysed_s, self._analysed = now_s, cells
        curve = self._light.curve(frame.picture.pixels, cells, now_s) if self.detectors else b""
        around = box_around(changed)
        return Plan(detectors=self.detectors, quality=quality, tone_curve=curve, changed=around)

    def accept_view(self) -> None:
        self._judge = ViewJudge(None, self._moving)
        self._judge.changed = True

    def _judge_view(self, grey: Picture) -> None:
        self._verdict = self._judge.judge(Structure.of(grey))
        if self._judge.changed and self._shelf:
            self._shelf.save(self.view_key, self._judge.view)
        self._judge.changed = False
