"""Follow objects from frame to frame, on stream time, at one to five frames a second.

At such rates a head moves further than its own width between frames, so boxes are matched by
distance as well as overlap. As in ByteTrack (Zhang and others, 2022), weak detections are
matched last and start no track.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pitwatch.detections import Detection, Label
from pitwatch.rulebook.boxes import area, centre, iou, moved, share_within
from pitwatch.rulebook.tracks import Track

LOST_AFTER_S = 2.0
WEAK_FOR_S = 30.0  # or a lamp could hold a fire alarm open, and hide the next fire
MAX_TRACKS = 500
SAME_OBJECT_IOU = 0.45
MAX_EXTRAPOLATION_S = 0.5


class Family(NamedTuple):
    """Labels that one object may go by, and how it moves."""

    name: str
    speed: float = 3.0  # at most, in its own sizes a second
    rigid: bool = True


HEADGEAR = Family("headgear", speed=10.0)
FAMILIES: dict[str, Family] = {
    Label.HEAD: HEADGEAR,
    Label.HELMET: HEADGEAR,
    Label.FIRE: Family("fire", speed=2.0, rigid=False),
    Label.SMOKE: Family("smoke", speed=1.0, rigid=False),
    # A belt at 4 m/s carries a small lump many times its own length in a second.
    Label.COAL_LUMP: Family("lump", speed=20.0),
    Label.FOREIGN_OBJECT: Family("foreign object", speed=25.0),
    Label.SELF_RESCUER: Family("self-rescuer", speed=14.0),
}


def family_of(detection: Detection) -> Family:
    return FAMILIES.get(detection.label) or Family(detection.label)


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []

    def update(self, now_s: float, detections: Iterable[Detection], memory_s: float) -> None:
        # A track goes when it was looked for and missed, not when frames were merely sparse.
        tracks: dict[Family, list[Track]] = defaultdict(list)
        for track in self.tracks:
            lost = now_s - track.seen_s > LOST_AFTER_S * (3 if track.in_view else 1)
            if not lost and now_s - track.sure_s <= WEAK_FOR_S:
                tracks[family_of(track.last)].append(track)
        self.tracks = [track for family in tracks.values() for track in family]
        found: dict[Family, list[Detection]] = defaultdict(list)
        for detection in detections:
            found[family_of(detection)].append(detection)

        seen: dict[Track, Detection] = {}
        for family, all_found in found.items():
            candidates = _one_label_each(all_found)
            matches = _match(tracks[family], candidates, family, now_s)
            for index, detection in enumerate(candidates):
                if index in matches:
                    seen[matches[index]] = detection
                elif not detection.weak and len(self.tracks) < MAX_TRACKS:
                    self.tracks.append(Track(detection, now_s, now_s))
                    seen[self.tracks[-1]] = detection
        for track in self.tracks:
            _advance(track, seen.get(track), now_s, memory_s)


def _one_label_each(detections: list[Detection]) -> list[Detection]:
    """A model that is unsure calls one head both bare and helmeted. The higher score stands."""
    if len({detection.label for detection in detections}) == 1:
        return detections
    return [
        one
        for one in detections
        if not any(
            other.score > one.score and iou(one.box, other.box) > SAME_OBJECT_IOU
            for other in detections
        )
    ]


def _advance(track: Track, detection: Detection | None, now_s: float, memory_s: float) -> None:
    if detection is not None:
        if now_s > track.seen_s and family_of(detection).rigid:
            moves = zip(centre(track.last.box), centre(detection.box), track.velocity, strict=True)
            x, y = (((new - old) / (now_s - track.seen_s) + speed) / 2 for old, new, speed in moves)
            track.velocity = (x, y)
        track.last, track.seen_s = detection, now_s
        if not detection.weak:
            track.sure_s, track.sightings = now_s, track.sightings + 1
    track.history.add(now_s, detection, memory_s)


def _match(
    tracks: Sequence[Track], detections: Sequence[Detection], family: Family, now_s: float
) -> dict[int, Track]:
    """Cheapest pair first. The result is by the detection's place in its list."""
    places = [(*centre(one.box), math.sqrt(area(one.box) + 1e-6)) for one in detections]
    pairs = sorted(
        (detections[column].weak, cost, row, column)
        for row, track in enumerate(tracks)
        for column, cost in _candidates(track, detections, places, family, now_s)
    )
    matches: dict[int, Track] = {}
    taken = set()
    for _, _, row, column in pairs:
        if row not in taken and column not in matches:
            taken.add(row)
            matches[column] = tracks[row]
    return matches


def _candidates(
    track: Track,
    detections: Sequence[Detection],
    places: Sequence[tuple[float, float, float]],  # each detection's centre and size
    family: Family,
    now_s: float,
) -> Iterator[tuple[int, float]]:
    """The places of the detections that may be the track's object, each with its cost."""
    unseen_s = now_s - track.seen_s
    elapsed_s = min(unseen_s, MAX_EXTRAPOLATION_S)
    old = moved(track.last.box, *(speed * elapsed_s for speed in track.velocity))
    (old_x, old_y), old_size = centre(old), math.sqrt(area(old) + 1e-6)
    stride = 0.4 + family.speed * elapsed_s
    furthest = old_size * stride
    for column, (new, (x, y, size)) in enumerate(zip(detections, places, strict=True)):
        beside = new.box[0] >= old[2] or new.box[2] <= old[0]
        if beside and abs(x - old_x) >= furthest:  # in a crowd, nearly every pair
            continue
        apart, growth = math.hypot(x - old_x, y - old_y), 2 * abs(math.log(size / old_size))
        by_distance = apart / (min(old_size, size) * stride) + 0.3 * growth
        # A flame's box leaps from one tongue to the whole fire, so one inside the other will do.
        if family.rigid:
            overlap = iou(old, new.box)
        else:
            overlap = max(share_within(old, new.box), share_within(new.box, old))
        # Clutter scores weakly all the time, and may not take the track of someone who has left.
        cost = min(by_distance, (1 - overlap) / 0.8) * (2 if new.weak else 1)
        if cost < 1:
            # Of two tracks on one object, the one seen last goes on and the other dies.
            yield column, 0.7 * cost + 0.29 * min(unseen_s / LOST_AFTER_S, 1)
