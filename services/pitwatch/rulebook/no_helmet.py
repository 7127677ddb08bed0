"""A person without a helmet."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from pitwatch.detections import Label
from pitwatch.rulebook.rule import Finding, GivenPriority, Priority, Rule, Smallest, present
from pitwatch.rulebook.scene import Anchor, Scene
from pitwatch.rulebook.tracks import Track
from pitwatch.rulebook.wearing import HEAD_AT, wearer

MEMORY_S = 3.0
SURE_SCORE = 0.8
WORN_FOR_S = 2.0  # a bare head that is misread for less earns no trust
TRUSTED_FOR_S = 30.0
SMALLEST_HEAD = Smallest("a head", 0.25, 12)


@dataclass
class _Helmeted:
    at_s: float = -math.inf


class NoHelmet(Rule):
    """A bare head is seen on a person. A person whose head cannot be seen is not judged."""

    kind = "no_helmet"
    looks_for = (Label.PERSON, Label.HEAD, Label.HELMET)
    smallest = SMALLEST_HEAD

    priority: GivenPriority = Priority.MEDIUM

    def findings(self, scene: Scene) -> Iterator[Finding]:
        for helmet in scene.tracks(Label.HELMET):
            worn_s = helmet.confirmed_since(lambda seen: seen.label == Label.HELMET, WORN_FOR_S)
            if worn_s is not None:
                helmet.notes.recall(_Helmeted).at_s = scene.now_s
        for head in scene.tracks(Label.HEAD):
            since_s = head.confirmed_since(
                lambda seen: (
                    seen.label == Label.HEAD
                    and scene.analysed_height_px(seen.box) >= SMALLEST_HEAD.height_px
                ),
                self.span_s(scene),
            )
            if since_s is None or not self._believed(head, scene):
                continue
            person = _wearer(head, scene)
            if person and self.watches(person.last.box, Anchor.FEET, scene):
                yield Finding(since_s, "A bare head", person)

    def still_holds(self, subject: Track, scene: Scene) -> bool:
        """The alarm follows the person, so it outlasts a head that is turned or hidden."""
        helmeted = any(
            helmet.in_view and _mostly(Label.HELMET, helmet) and _wearer(helmet, scene) is subject
            for helmet in scene.tracks(Label.HELMET)
        )
        inside = self.watches(subject.last.box, Anchor.FEET, scene)
        return present(subject, scene) and inside and not helmeted

    def _believed(self, head: Track, scene: Scene) -> bool:
        """A helmet looks like hair when its wearer stoops or turns, and in dust or poor light."""
        if scene.now_s - head.notes.recall(_Helmeted).at_s < TRUSTED_FOR_S:
            recent = head.recent(self.span_s(scene))
            if median(seen.score * (seen.label == Label.HEAD) for seen in recent) < SURE_SCORE:
                return False
        return _mostly(Label.HEAD, head)


def _mostly(label: str, headgear: Track) -> bool:
    votes = (s.score if s.label == label else -s.score for s in headgear.recent(MEMORY_S))
    return sum(votes) > 0


def _wearer(headgear: Track, scene: Scene) -> Track | None:
    return wearer(headgear.last.box, HEAD_AT, scene.tracks(Label.PERSON))
