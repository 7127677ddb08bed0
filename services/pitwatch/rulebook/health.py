"""The rules that every camera has: it must be known when a camera cannot see."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, ClassVar

from pydantic import Field, field_validator

from pitwatch.rulebook.fire import Burning
from pitwatch.rulebook.rule import ClearSeconds, ConfirmSeconds, Finding, Rule
from pitwatch.rulebook.scene import Scene
from pitwatch.rulebook.tracks import MAX_CONFIRM_S, Series, held_since
from pitwatch.v1 import plans_pb2
from pitwatch.v1.plans_pb2 import Quality

# How much an encoder changes a picture that stands still: as it refines it, and at a keyframe.
ENCODER_LEVELS = 0.6
KEYFRAME_LEVELS = 2.2
HOLDING_SHARE = 0.7
LIFE_WITHIN_S = 0.6
FRAME_S = 0.2

OBSCURITIES = {
    plans_pb2.OBSCURITY_DARK: "The picture is black: covered, or no light at all",
    plans_pb2.OBSCURITY_BLINDED: "The picture is blinded by light",
    plans_pb2.OBSCURITY_FEATURELESS: "The picture shows next to nothing: covered, or in thick dust",
    plans_pb2.OBSCURITY_BLURRED: "The picture has lost its detail: out of focus, or a dirty lens",
}


class HealthRule(Rule):
    """While its alarm is open, the camera's other alarms are unverified."""

    @field_validator("zone", "masks")
    @classmethod
    def _whole_picture(cls, given: Any) -> Any:
        if given:
            raise ValueError("this rule is about the whole picture and takes no zone or mask")
        return given


class CameraOffline(HealthRule):
    """No results have come. The rules stage times this, as no stream time passes meanwhile."""

    kind = "camera_offline"

    # A still scene may give a result only every 2 s.
    confirm_s: float = Field(
        default=7.0, ge=3, le=MAX_CONFIRM_S, description="Results must be missing this long"
    )
    # A link that keeps dropping is one fault.
    clear_s: ClearSeconds = 3.0

    def findings(self, scene: Scene) -> Iterator[Finding]:
        return iter(())


class PictureRule(HealthRule):
    share: ClassVar[float] = 0.9

    confirm_s: ConfirmSeconds = 10.0
    clear_s: ClearSeconds = 3.0

    def fault(self, quality: Quality) -> str | None:
        raise NotImplementedError

    def can_judge(self, quality: Quality) -> bool:
        """A picture that shows nothing does not show where the camera points, or that it lives."""
        return not quality.obscurity

    def misleads(self, rule: Rule, qualities: Series[Quality]) -> bool:
        """Once it is suspected: what another rule finds in the last picture may not be there."""
        raise NotImplementedError

    def suspected(self, rule: Rule, qualities: Series[Quality]) -> bool:
        """Another rule confirms in a second, long before this one's alarm."""
        return bool(self.fault(qualities[-1].value)) and self.misleads(rule, qualities)

    def findings(self, scene: Scene) -> Iterator[Finding]:
        qualities = scene.qualities
        if scene.alarmed:
            since_s = scene.now_s if self._persists(qualities) else None
        else:
            since_s = self.faulty_since(qualities, self.confirm_s)
        if since_s is not None:
            yield Finding(since_s, self.fault(qualities[-1].value) or "")

    def faulty_since(self, qualities: Series[Quality], span_s: float) -> float | None:
        return held_since(qualities, lambda quality: bool(self.fault(quality)), span_s, self.share)

    def _persists(self, qualities: Series[Quality]) -> bool:
        return bool(self.fault(qualities[-1].value))


class CameraObscured(PictureRule):
    kind = "camera_obscured"

    def fault(self, quality: Quality) -> str | None:
        return OBSCURITIES.get(quality.obscurity)

    def can_judge(self, quality: Quality) -> bool:
        return True

    def misleads(self, rule: Rule, qualities: Series[Quality]) -> bool:
        return bool(qualities[-1].value.obscurity)


class CameraMoved(PictureRule):
    kind = "camera_moved"

    def fault(self, quality: Quality) -> str | None:
        return "The camera points elsewhere: its zones no longer fit" if quality.displaced else None

    def misleads(self, rule: Rule, qualities: Series[Quality]) -> bool:
        # A fire is one wherever it is, and may itself have changed the view.
        placed = (rule.zone is not None or rule.needs_belt) and not isinstance(rule, Burning)
        quality = qualities[-1].value
        return placed and (quality.displaced or not self.can_judge(quality))


class CameraFrozen(PictureRule):
    """A quiet roadway still shows sensor noise: in most frames, or strongly in its keyframes."""

    kind = "camera_frozen"
    share = 0.88

    def fault(self, quality: Quality) -> str | None:
        # A black or burnt-out picture does not change either.
        frozen = quality.novelty <= ENCODER_LEVELS and not quality.obscurity
        return "The picture does not change, not even by sensor noise" if frozen else None

    def misleads(self, rule: Rule, qualities: Series[Quality]) -> bool:
        """A frozen picture may jump once, so it takes two changes to show life."""
        recent = qualities.last(LIFE_WITHIN_S, at_least=3)
        return sum(quality.novelty > KEYFRAME_LEVELS for _, quality in recent) < 2

    def suspected(self, rule: Rule, qualities: Series[Quality]) -> bool:
        """Nothing has changed since the frame in which the other rule first saw its cause."""
        return super().faulty_since(qualities, rule.confirm_s - FRAME_S) is not None

    def faulty_since(self, qualities: Series[Quality], span_s: float) -> float | None:
        since_s = super().faulty_since(qualities, span_s)
        if since_s is None or _changes(qualities, qualities[-1].time_s - since_s):
            return None
        return since_s

    def _persists(self, qualities: Series[Quality]) -> bool:
        """One unchanged frame is common in a live picture too, so the last few seconds decide."""
        recent = [bool(self.fault(quality)) for _, quality in qualities.last(self.confirm_s)]
        # A stream's first picture is always new, and so is one that sticks again after a jump.
        stuck = sum(recent) >= HOLDING_SHARE * len(recent)
        return recent[-1] and stuck and _changes(qualities, self.confirm_s) <= 1


def _changes(qualities: Series[Quality], span_s: float) -> int:
    """How often the picture began to change by more than an encoder could make it."""
    lively = (quality.novelty > KEYFRAME_LEVELS for _, quality in qualities.last(span_s))
    return sum(changing for changing, _ in groupby(lively))
