"""Fire and smoke."""

import statistics
from collections.abc import Iterator

from pydantic import Field

from pitwatch.detections import Box, Label
from pitwatch.rulebook.flicker import Manner, manner_of
from pitwatch.rulebook.rule import (
    ClearSeconds,
    ConfirmSeconds,
    Finding,
    GivenPriority,
    Priority,
    Rule,
    Smallest,
)
from pitwatch.rulebook.scene import Anchor, Scene
from pitwatch.rulebook.tracks import Track

PERMITTED_SHARE = 0.8  # of a flame's box, in the zone of a hot-work permit
PERMIT_VOTE_S = 0.6
CERTAIN_SCORE = 0.7  # from this, even a light that cycles is fire


class Burning(Rule):
    """The rules that a hot-work permit lowers."""

    # Flames die down and smoke hides them: that is still one fire.
    clear_s: ClearSeconds = 15.0

    def findings(self, scene: Scene) -> Iterator[Finding]:
        for track in scene.tracks(*self.labels):
            believed = self._believed(track, scene)
            since_s = self.confirmed(track, Anchor.ANY_PART, scene)
            if believed and since_s is not None:
                yield Finding(since_s, f"{self.kind.capitalize()} in view", track)

    def still_holds(self, subject: Track, scene: Scene) -> bool:
        return subject.seen_s == scene.now_s

    def keeps_to(self, zone: str, track: Track, scene: Scene) -> bool:
        """One leap of its box over the zone's edge does not take it out."""
        boxes = [seen.box for seen in track.recent(PERMIT_VOTE_S) or [track.last]]
        return sum(self.lies_in(zone, box, scene) for box in boxes) >= len(boxes) / 2

    def lies_in(self, zone: str, box: Box, scene: Scene) -> bool:
        return scene.share_in([scene.zones[zone]], box) >= PERMITTED_SHARE

    def _believed(self, track: Track, scene: Scene) -> bool:
        return True


class Fire(Burning):
    """A flame stays in one place, and flickers or grows."""

    kind = "fire"
    looks_for = (Label.FIRE,)
    smallest = Smallest("a flame", 0.4, 16)

    priority: GivenPriority = Priority.CRITICAL
    sure_score: float = Field(
        default=0.65,
        ge=0,
        le=1,
        description="From this score, a light that neither flickers nor grows is fire too",
    )

    def _believed(self, track: Track, scene: Scene) -> bool:
        scores = [seen.score for seen in track.recent(self.confirm_s) or [track.last]]
        score = statistics.median(scores)
        certain = score >= max(CERTAIN_SCORE, self.sure_score)
        if certain and scene.alarmed:
            return True
        manner = manner_of(track, scene)
        steady_and_sure = manner is Manner.STEADY and score >= self.sure_score
        return certain or steady_and_sure or manner is Manner.ALIVE


class Smoke(Burning):
    """A plume of smoke stays in one place."""

    kind = "smoke"
    looks_for = (Label.SMOKE,)
    smallest = Smallest("a plume", 1.0, 48)

    confirm_s: ConfirmSeconds = 1.4

    def lies_in(self, zone: str, box: Box, scene: Scene) -> bool:
        # Fumes rise out of any zone. What matters is where they come from.
        return scene.inside(zone, box, Anchor.FEET) or super().lies_in(zone, box, scene)
