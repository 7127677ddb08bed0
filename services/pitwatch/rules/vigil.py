"""One rule on one camera: when its alarm is raised, held and ended."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pitwatch.bus.wire import detections_from_wire
from pitwatch.rulebook.boxes import area, share_within
from pitwatch.rulebook.fire import Burning, Fire
from pitwatch.rulebook.health import PictureRule
from pitwatch.rulebook.rule import HIDDEN_FOR_S, Finding, Rule
from pitwatch.rulebook.scene import Scene
from pitwatch.rulebook.tracks import MIN_VOTES, ROUNDING_S, Notes, Track
from pitwatch.rules.alarms import altered
from pitwatch.rules.desk import Desk, settings_of
from pitwatch.rules.drafting import Moment, raise_for, signal_unknown
from pitwatch.rules.permits import HotWork
from pitwatch.site.model import Camera
from pitwatch.v1.alarms_pb2 import VERDICT_FALSE, Alarm, Override

OUTGROWN = 4.0  # in area

Faults = Sequence[tuple[PictureRule, bool]]  # each with whether its alarm is open


@dataclass
class _Cause:
    """What keeps an open alarm open."""

    seen_unix_s: float
    seen_s: float | None  # None for an alarm from an earlier stream, which had another clock
    subjects: set[Track] = field(default_factory=set)
    absent_s: float = 0.0  # for which the camera has looked and not found it
    absent_frames: int = 0


class Vigil:
    def __init__(self, camera: Camera, rule: Rule, desk: Desk) -> None:
        self.camera = camera
        self.rule = rule
        self._desk = desk
        self._notes = Notes()
        self._cause: _Cause | None = None
        self._suspects: set[str] = set()  # the faults that its alarm was raised under

    @property
    def alarm(self) -> Alarm | None:
        return self._desk.book.open.get((self.camera.id, *self.rule.key))

    def armed(self, unix_s: float) -> bool:
        rule, desk = self.rule, self._desk
        # Only a signal that is known can disarm a rule.
        allowed = rule.when is None or rule.when.met(desk.signals) is not False
        return allowed and desk.site().calendar.covers(rule.schedule, unix_s)

    def start_stream(self) -> None:
        self._notes, self._cause = Notes(), None

    def lose_sight(self) -> None:
        if (alarm := self.alarm) and not alarm.unverified:
            self._desk.book.revise(alarm, unverified=True)

    def scene_for(self, scene: Scene) -> Scene:
        return scene._replace(notes=self._notes, alarmed=self.alarm is not None)

    def judge(self, scene: Scene, moment: Moment, blind: bool, faults: Faults = ()) -> None:
        """The camera may have a fault that hides the cause (`blind`), or one that fakes it."""
        scene, findings = self.scene_for(scene), []
        if armed := self.armed(moment.unix_s):
            findings = list(self.rule.findings(scene))
        else:
            self._notes.clear()
        permit = None
        if isinstance(self.rule, Burning) and (permits := self._permits()):
            findings, permit = self._allow_for(HotWork(self.rule, permits, scene), findings, moment)
        if (alarm := self.alarm) and self._would_hide(alarm, findings):
            self._desk.book.end(alarm, moment.unix_s)
        if self.alarm is None and not findings:
            return
        misled = self._is_misled(scene, faults)
        if self.alarm is None:
            self.raise_alarm(findings, moment, permit, unverified=misled)
        if alarm := self.alarm:
            self._follow(alarm, findings, scene, moment, armed, blind and armed, misled and armed)

    def raise_alarm(
        self,
        findings: Sequence[Finding],
        moment: Moment,
        permit: Override | None = None,
        unverified: bool = False,
    ) -> None:
        raise_for(self._desk, self.camera, self.rule, findings, moment, permit, unverified)
        self._cause = _Cause(moment.unix_s, moment.stream_s)

    def _is_misled(self, scene: Scene, faults: Faults) -> bool:
        """A fault that is only suspected casts no doubt on an alarm that was raised before it."""
        rule, qualities, alarm = self.rule, scene.qualities, self.alarm
        if alarm is None:
            self._suspects = {f.kind for f, _ in faults if f.suspected(rule, qualities)}
        elif not alarm.unverified:
            self._suspects = set()
        return any(
            (is_open or fault.kind in self._suspects) and fault.misleads(rule, qualities)
            for fault, is_open in faults
        ) or (alarm is None and bool(self._suspects))

    def _would_hide(self, alarm: Alarm, findings: Sequence[Finding]) -> bool:
        """A lamp holds its false alarm open for ever, and a flame elsewhere is not that lamp.

        Nor is one that has far outgrown it. Nor is a rescuer who collapses the person whom dispatch
        has already heard about.
        """
        heard = self.rule.each_is_news and alarm.HasField("acknowledged_at")
        if not (heard or alarm.verdict == VERDICT_FALSE) or alarm.permit_id or not alarm.subjects:
            return False
        known = [one.box for one in detections_from_wire(alarm.subjects)]
        most_px = OUTGROWN * max(area(box) for box in known)
        known += [subject.last.box for subject in self._cause.subjects] if self._cause else []
        boxes = [finding.subject.last.box for finding in findings if finding.subject]
        if isinstance(self.rule, Fire) and any(area(box) > most_px for box in boxes):
            return True
        return any(not any(share_within(box, other) for other in known) for box in boxes)

    def _permits(self) -> list[Override]:
        permits = self._desk.overrides.permits(self.camera.id)
        return [permit for permit in permits if permit.zone in self.camera.zones]

    def _allow_for(
        self, work: HotWork, findings: list[Finding], moment: Moment
    ) -> tuple[list[Finding], Override | None]:
        """The findings that the alarm is about, and the permit under which a new one is raised."""
        desk, alarm, outside = self._desk, self.alarm, work.unaccounted(findings)
        if alarm is None:
            permit = work.permit_for(findings[0].subject) if findings and not outside else None
            return outside or findings, permit
        if alarm.permit_id:
            if outside:
                # Another fire, or one that has spread: it needs an alarm and a picture of its own.
                desk.book.end(alarm, moment.unix_s)
            return outside or findings, None
        if not outside and (permit := work.explaining(alarm)):
            desk.revise(alarm, **settings_of(desk.site(), self.camera, self.rule, permit))
            return findings, None
        # Permitted work must not hold a real alarm open, where it would hide the next fire.
        if self._cause:
            self._cause.subjects = {s for s in self._cause.subjects if not work.permit_for(s)}
        return outside, None

    def _follow(
        self,
        alarm: Alarm,
        findings: Sequence[Finding],
        scene: Scene,
        moment: Moment,
        armed: bool,
        blind: bool,
        misled: bool,
    ) -> None:
        cause = self._cause = self._cause or _Cause(moment.unix_s, None)
        found = {finding.subject for finding in findings if finding.subject}
        subjects = cause.subjects | found if armed else set()
        holding = {subject for subject in subjects if self.rule.still_holds(subject, scene)}
        cause.subjects = holding | {s for s in subjects if scene.now_s - s.seen_s < HIDDEN_FOR_S}
        if findings or any(subject.seen_s == scene.now_s for subject in holding):
            cause.seen_unix_s = moment.unix_s
            cause.seen_s = None if cause.seen_s is None else scene.now_s
        # A camera that has been turned still sees: what it confirms, it can also see go.
        cannot_tell = misled or (blind and not findings and (alarm.unverified or not scene.step_s))
        if findings or holding:
            cause.absent_s, cause.absent_frames = 0.0, 0
        elif not cannot_tell:
            cause.absent_s += scene.step_s
            cause.absent_frames += 1
        count = max(alarm.count, len(found))
        # Only the cause itself lifts a doubt, since an alarm that loses its doubt may stop plant.
        unverified = cannot_tell or (alarm.unverified and not (findings or holding))
        unknown = (alarm.signal_unknown and not findings) or (
            armed and signal_unknown(self._desk, self.camera, self.rule)
        )
        if (unverified, count, unknown) != (alarm.unverified, alarm.count, alarm.signal_unknown):
            alarm = self._desk.book.revise(
                alarm, unverified=unverified, count=count, signal_unknown=unknown
            )
        # As many frames as it takes to confirm, however far apart they come.
        if cause.absent_s >= self.rule.clear_s - ROUNDING_S and cause.absent_frames >= MIN_VOTES:
            self._desk.book.end(altered(alarm, unverified=False), cause.seen_unix_s, cause.seen_s)
            self._cause = None
