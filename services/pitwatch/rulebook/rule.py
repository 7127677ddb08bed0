"""What every rule has in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BeforeValidator, Field

from pitwatch.detections import Box
from pitwatch.rulebook.conditions import Condition, PeriodText
from pitwatch.rulebook.scene import Anchor, Scene
from pitwatch.rulebook.tracks import MAX_CONFIRM_S, Track
from pitwatch.yamlfile import Settings, nearest_hint

MASKED_SHARE = 0.5
HIDDEN_FOR_S = 6.0  # how long an object lost in mid-picture is taken to be still there


class Priority(StrEnum):
    NOTICE = "notice"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


def _known_priority(given: Any) -> Any:
    if isinstance(given, str) and given.lower() not in tuple(Priority):
        raise ValueError(f"unknown priority '{given}'; {nearest_hint(given, Priority)}")
    return given.lower() if isinstance(given, str) else given


OneOrMany = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
GivenPriority = Annotated[
    Priority,
    BeforeValidator(_known_priority),
    Field(description="A notice is shown, and needs no acknowledgement"),
]
ConfirmSeconds = Annotated[
    float, Field(ge=0, le=MAX_CONFIRM_S, description="The cause must be seen this long")
]
ClearSeconds = Annotated[
    float, Field(ge=1, le=3600, description="The cause must be seen to be gone this long")
]
Shadow = Annotated[bool, Field(description="Record its alarms and show them to no dispatcher")]
Instructions = Annotated[str, Field(max_length=2000)]

RuleKey = tuple[str, str, str]  # kind, zone, and a behaviour's label or a count's line


@dataclass(frozen=True)
class Finding:
    since_s: float
    reason: str
    subject: Track | None = None


class Smallest(NamedTuple):
    """The smallest object that a rule can be trusted to judge."""

    name: str
    height_m: float
    height_px: int  # as analysed


class Rule(Settings):
    """A rule has one alarm at a time, which lasts while it finds anything."""

    kind: ClassVar[str]
    looks_for: ClassVar[tuple[str, ...]] = ()
    smallest: ClassVar[Smallest | None] = None
    needs_belt: ClassVar[bool] = False
    needs_motion: ClassVar[bool] = False  # of the belt, so it reads the belt's signal
    each_is_news: ClassVar[bool] = False  # another subject is not covered by an acknowledgement
    unproven: ClassVar[str] = ""  # why it starts in shadow

    priority: GivenPriority = Priority.HIGH
    zone: str | None = Field(
        default=None, description="One of the camera's zones. Without it, the whole picture"
    )
    masks: Annotated[tuple[str, ...], OneOrMany] = Field(
        default=(), max_length=64, description="The camera's masks in which it ignores what it sees"
    )
    schedule: Annotated[tuple[PeriodText, ...], OneOrMany] = Field(
        default=(),
        max_length=32,
        description="Armed only in these hours or shifts: 22:00-06:00, night, mon-fri 08:00-17:00",
    )
    when: Condition | None = Field(
        default=None, description="Armed only while a plant signal says so, or is unknown"
    )
    shadow: Shadow = False
    confirm_s: ConfirmSeconds = 1.0
    clear_s: ClearSeconds = 2.0
    instructions: Instructions | None = Field(
        default=None, description="What dispatch should do, in place of the site's text"
    )

    @property
    def labels(self) -> tuple[str, ...]:
        return self.looks_for

    @property
    def key(self) -> RuleKey:
        return self.kind, self.zone or "", ""

    @property
    def memory_s(self) -> float:
        """How much of the past it needs."""
        return 1.5 * self.confirm_s + 2

    def findings(self, scene: Scene) -> Iterator[Finding]:
        """Called once for each analysed frame, while the rule is armed."""
        raise NotImplementedError

    def close_ups(self, scene: Scene) -> list[tuple[str, Box]]:
        """Where the next frames should be searched at full resolution, and for which label."""
        return []

    def still_holds(self, subject: Track, scene: Scene) -> bool:
        """Of a subject once found. It takes less to keep an alarm open than to raise it."""
        return False

    def span_s(self, scene: Scene) -> float:
        """How long to confirm for. An open alarm must find its cause again before it clears."""
        return min(self.confirm_s, self.clear_s / 2) if scene.alarmed else self.confirm_s

    def watches(self, box: Box, anchor: Anchor, scene: Scene) -> bool:
        """It is in the zone, and not masked."""
        if not scene.inside(self.zone, box, anchor):
            return False
        # By area, so that the mask over a lamp cannot hide a fire that spreads around it.
        masks = [scene.masks[name] for name in self.masks]
        return not masks or scene.share_in(masks, box) <= MASKED_SHARE

    def confirmed(
        self, track: Track, anchor: Anchor, scene: Scene, share: float = 0.6
    ) -> float | None:
        """Since when it has been seen where this rule watches, if that is long enough."""
        return track.confirmed_since(
            lambda seen: self.watches(seen.box, anchor, scene), self.span_s(scene), share
        )


def present(track: Track, scene: Scene) -> bool:
    if track.seen_s == scene.now_s:
        return True
    return scene.now_s - track.seen_s < HIDDEN_FOR_S and not scene.at_edge(track.last.box)
