"""A person smoking."""

from collections.abc import Iterator

from pitwatch.detections import Box, Label
from pitwatch.rulebook.boxes import share_within, sides
from pitwatch.rulebook.rule import ClearSeconds, ConfirmSeconds, Finding, Rule, Smallest
from pitwatch.rulebook.scene import Anchor, Scene
from pitwatch.rulebook.tracks import Series, Track, held_since
from pitwatch.rulebook.wearing import HEAD_AT, wearer

REACH = 0.75  # of a head's size: how far from it the hand may hold a cigarette
HEAD_SHARE = 0.3  # of a person whose head was not found
MOST_CLOSE_UPS = 3  # each costs a quarter of a frame
TURN_S = 3.0  # in a larger group, faces take turns
COARSER = 0.7  # analysed at more of its resolution than this, a camera has little more to give
CLOSE_UP_PX = 60, 200  # a face's surroundings: at least this in the source, at most this analysed


class Smoking(Rule):
    """A cigarette stays near a person's head."""

    kind = "smoking"
    looks_for = (Label.CIGARETTE, Label.PERSON, Label.HEAD, Label.HELMET)
    smallest = Smallest("a head", 0.25, 48)

    confirm_s: ConfirmSeconds = 1.4
    clear_s: ClearSeconds = 15.0

    def findings(self, scene: Scene) -> Iterator[Finding]:
        lit = [c.last for c in scene.tracks(Label.CIGARETTE) if c.in_view and not c.last.weak]
        # Judged over the smoker's track: a cigarette is too small and quick to keep its own.
        for subject, body, face in _faces(scene):
            near = any(share_within(one.box, face) > 0.5 for one in lit)
            votes = subject.notes.recall(Series[bool], self.key)
            smokes = near and subject.in_view and self.watches(body, Anchor.FEET, scene)
            votes.add(scene.now_s, smokes, self.memory_s)
            since_s = held_since(votes, bool, self.span_s(scene), share=0.6)
            if since_s is not None:
                yield Finding(since_s, "A cigarette at a person's head", subject)

    def close_ups(self, scene: Scene) -> list[tuple[str, Box]]:
        if scene.analysis_scale > COARSER:
            return []
        least_px, most_px = CLOSE_UP_PX[0], CLOSE_UP_PX[1] / scene.analysis_scale
        faces = [
            (any(smokes for _, smokes in subject.notes.recall(Series[bool], self.key)), face)
            for subject, body, face in _faces(scene)
            if subject.in_view and self.watches(body, Anchor.FEET, scene)
            if least_px <= max(sides(face)) <= most_px
        ]
        first = int(scene.now_s / TURN_S) * MOST_CLOSE_UPS % max(1, len(faces))
        # Whoever was just seen with one keeps their turn.
        ranked = sorted(faces[first:] + faces[:first], key=lambda pair: not pair[0])
        return [(Label.CIGARETTE, face) for _, face in ranked[:MOST_CLOSE_UPS]]


def _faces(scene: Scene) -> Iterator[tuple[Track, Box, Box]]:
    """Each person, or head with no body in view: its track, its box, and where smoking would be."""
    people = scene.tracks(Label.PERSON)
    faces: dict[Track, Box] = {}
    for person in people:
        x0, y0, x1, y1 = person.last.box
        faces[person] = x0, y0, x1, y0 + max(HEAD_SHARE * (y1 - y0), min(x1 - x0, y1 - y0) / 2)
    for head in scene.tracks(Label.HEAD, Label.HELMET):
        if head.in_view:
            x0, y0, x1, y1 = head.last.box
            reach = REACH * max(sides(head.last.box))
            owner = wearer(head.last.box, HEAD_AT, people) or head
            faces[owner] = x0 - reach, y0, x1 + reach, y1 + reach
    return ((track, track.last.box, face) for track, face in faces.items())
