"""One camera's frames, turned into scenes for its rules."""

from collections.abc import Sequence

from pitwatch.bus.messages import Detected
from pitwatch.detections import Box
from pitwatch.pictures import Size, analysis_size
from pitwatch.rulebook.belt import BeltPlane
from pitwatch.rulebook.boxes import centre, sides
from pitwatch.rulebook.glance import Glance
from pitwatch.rulebook.health import CameraMoved, CameraOffline, HealthRule, PictureRule
from pitwatch.rulebook.line_count import LineCount
from pitwatch.rulebook.rule import Finding, Priority, RuleKey
from pitwatch.rulebook.scene import Scene
from pitwatch.rulebook.tracks import LONGEST_STEP_S, Notes, Series
from pitwatch.rules.desk import Desk
from pitwatch.rules.drafting import Moment
from pitwatch.rules.outbox import stable_id
from pitwatch.rules.tracker import Tracker
from pitwatch.rules.vigil import Vigil
from pitwatch.site.model import Camera
from pitwatch.times import unix_seconds
from pitwatch.v1.alarms_pb2 import Alarm
from pitwatch.v1.control_pb2 import LineCrossing, WantedRate
from pitwatch.v1.frames_pb2 import CloseUp
from pitwatch.v1.plans_pb2 import Quality

ATTENTION_S = 3.0
MIN_MEMORY_S = 4.0
CLOSE_UP_MARGIN = 1.3  # its subject moves on before the next frame


class CameraWatch:
    def __init__(self, camera: Camera, desk: Desk) -> None:
        self._desk = desk
        self._vigils: dict[RuleKey, Vigil] = {}
        self._stream_id: str | None = None
        self._last: Detected | None = None
        self._analysed: Detected | None = None
        self._start_stream()
        self.configure(camera)

    def configure(self, camera: Camera) -> None:
        """Tracks and open alarms carry over to the new settings."""
        self.camera = camera
        known, self._vigils = self._vigils, {}
        for rule in camera.active_rules:
            vigil = self._vigils[rule.key] = known.get(rule.key) or Vigil(camera, rule, self._desk)
            vigil.camera, vigil.rule = camera, rule
        vigils = self._vigils.values()
        self._offline = next(v for v in vigils if isinstance(v.rule, CameraOffline))
        self._health = [v for v in vigils if isinstance(v.rule, HealthRule)]
        self._objects = [v for v in vigils if not isinstance(v.rule, HealthRule)]
        self._labels = {label for rule in camera.active_rules for label in rule.labels}
        self._track_memory_s = _memory_s(self._objects)
        self._quality_memory_s = _memory_s(self._health)
        self._belt: tuple[Size, BeltPlane] | None = None

    @property
    def offline_after_s(self) -> float:
        return self._offline.rule.confirm_s

    def see(self, frame: Detected) -> None:
        info, quality = frame.info, frame.plan.quality
        if info.stream_id != self._stream_id:
            self._stream_id = info.stream_id
            self._start_stream()
        elif self._last and info.stream_s <= self._last.info.stream_s:
            return  # delivered twice
        self._last, now_s = frame, info.stream_s
        step_s = _step_s(self._qualities[-1].time_s if self._qualities else None, now_s)
        self._qualities.add(now_s, quality, self._quality_memory_s)
        if frame.analysed:
            wanted = (found for found in frame.detections if found.label in self._labels)
            self._tracker.update(now_s, wanted, self._track_memory_s)
        scene = self._scene(frame, step_s)
        unix_s = unix_seconds(info.received_at)
        moment = Moment(now_s, unix_s, f"{info.stream_id} {now_s}", frame)
        self._judge_health(scene, moment, frame)
        if frame.analysed:
            self._judge_objects(scene, moment, frame)
            self._analysed = frame
            self._ask_for_attention(scene, unix_s)

    def go_offline(self, cause: str, silent_s: float) -> None:
        vigil, unix_s = self._offline, self._desk.unix_clock()
        alarm, last = vigil.alarm, self._last
        if not vigil.armed(unix_s):
            if alarm:
                self._desk.book.end(alarm)
        elif alarm:
            vigil.start_stream()  # a link that keeps dropping never adds up to a recovery
            self._desk.book.revise(alarm, reason=cause)
        else:
            since_s = last.info.stream_s if last else 0.0
            occasion = f"{self._stream_id} {since_s}" if last else str(unix_s)
            if self._silences:
                occasion += f" {unix_s}"
            self._silences += 1
            moment = Moment(since_s + silent_s, unix_s, occasion, last)
            vigil.raise_alarm([Finding(since_s, cause)], moment)
        self.lose_sight()

    def lose_sight(self) -> None:
        for vigil in self._vigils.values():
            if vigil is not self._offline:
                vigil.lose_sight()

    def nears(self, kind: str, silent_s: float) -> bool:
        """It is halfway to a health alarm that could be one of a flood."""
        vigil = self._vigils.get((kind, "", ""))
        if vigil is None or vigil not in self._health or vigil.alarm:
            return False
        rule = vigil.rule
        hidden = self._desk.overrides.governing(Alarm(camera_id=self.camera.id, rule=kind))
        alone = rule.priority in (Priority.NOTICE, Priority.CRITICAL)
        if hidden or alone or rule.shadow or not vigil.armed(self._desk.unix_clock()):
            return False
        if isinstance(rule, PictureRule):
            live = silent_s < LONGEST_STEP_S
            return live and rule.faulty_since(self._qualities, rule.confirm_s / 2) is not None
        return silent_s >= rule.confirm_s / 2

    def _start_stream(self) -> None:
        self._tracker = Tracker()
        self._qualities: Series[Quality] = Series()
        self._analysed = None
        self._attention_until_s = 0.0
        self._close_ups_asked = False
        self._silences = 0
        for vigil in self._vigils.values():
            vigil.start_stream()

    def _scene(self, frame: Detected, step_s: float) -> Scene:
        camera, size, before = self.camera, frame.source_size, self._analysed
        now_s, belt = frame.info.stream_s, camera.belt
        if belt and (self._belt is None or self._belt[0] != size):
            self._belt = size, BeltPlane(belt, size)
        recent = before and now_s - before.info.stream_s <= LONGEST_STEP_S
        return Scene(
            now_s=now_s,
            step_s=step_s,
            size=size,
            # Enlarging a picture adds no detail.
            analysis_scale=min(1.0, analysis_size(size, camera.width_analysed)[1] / size.height),
            all_tracks=self._tracker.tracks,
            qualities=self._qualities,
            glance=Glance(before.picture, frame.picture) if before and recent else None,
            zones=camera.outlines,
            masks=camera.mask_outlines,
            lines=camera.lines,
            belt=self._belt[1] if self._belt else None,
            belt_switch=self._desk.signals.get(belt.signal) != 0 if belt and belt.signal else None,
            notes=Notes(),
        )

    def _judge_health(self, scene: Scene, moment: Moment, frame: Detected) -> None:
        for vigil in self._health:
            rule, was_open = vigil.rule, vigil.alarm is not None
            if isinstance(rule, PictureRule) and not rule.can_judge(frame.plan.quality):
                continue
            vigil.judge(scene, moment, blind=False)
            if not was_open and vigil.alarm and not rule.shadow:
                for other in self._objects:
                    other.lose_sight()

    def _judge_objects(self, scene: Scene, moment: Moment, frame: Detected) -> None:
        before_s = self._analysed.info.stream_s if self._analysed else None
        armed = [v for v in self._health if not v.rule.shadow and v.armed(moment.unix_s)]
        pictures = [(v.rule, v.alarm is not None) for v in armed if isinstance(v.rule, PictureRule)]
        quality = frame.plan.quality
        turning = quality.displaced and any(
            isinstance(rule, CameraMoved) and not is_open for rule, is_open in pictures
        )
        # Not finding something in a picture that shows nothing, or that may show another place,
        # is no evidence that it has gone.
        step_s = 0.0 if quality.obscurity or turning else _step_s(before_s, scene.now_s)
        scene = scene._replace(step_s=step_s)
        blind = any(vigil.alarm and not vigil.rule.shadow for vigil in self._health)
        for vigil in self._objects:
            if not isinstance(vigil.rule, LineCount):
                vigil.judge(scene, moment, blind, pictures)
                continue
            # It follows people while it is not armed too, or it would count them when it next is.
            crossings = list(vigil.rule.crossings(scene))
            for index, (line, inward) in enumerate(crossings if vigil.armed(moment.unix_s) else ()):
                crossing = LineCrossing(
                    id=stable_id(self.camera.id, vigil.rule.key, moment.occasion, index),
                    camera_id=self.camera.id,
                    line=line,
                    inward=inward,
                    at=frame.info.received_at,
                )
                self._desk.outbox.send(crossing)

    def _ask_for_attention(self, scene: Scene, unix_s: float) -> None:
        close_ups = [
            _square_around(label, box)
            for vigil in self._objects
            if (wanted := vigil.rule.close_ups(scene)) and vigil.armed(unix_s)
            for label, box in wanted
        ]
        lapsing = self._tracker.tracks and self._attention_until_s - scene.now_s < ATTENTION_S / 2
        if lapsing or close_ups or self._close_ups_asked:
            self._attention_until_s = scene.now_s + ATTENTION_S
            self._close_ups_asked = bool(close_ups)
            self._desk.outbox.send(
                WantedRate(
                    camera_id=self.camera.id,
                    stream_id=self._stream_id,
                    full_rate_until_s=self._attention_until_s,
                    close_ups=close_ups,
                )
            )


def _square_around(label: str, box: Box) -> CloseUp:
    side = CLOSE_UP_MARGIN * max(sides(box))
    left, top = (max(0, round(middle - side / 2)) for middle in centre(box))
    return CloseUp(label=label, left=left, top=top, side=round(side))


def _step_s(before_s: float | None, now_s: float) -> float:
    return 0.0 if before_s is None else min(now_s - before_s, LONGEST_STEP_S)


def _memory_s(vigils: Sequence[Vigil]) -> float:
    return max([MIN_MEMORY_S, *(vigil.rule.memory_s for vigil in vigils)])
