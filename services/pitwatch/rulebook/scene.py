"""What a rule may look at: one camera, at one moment of stream time."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

import shapely

from pitwatch.detections import Box
from pitwatch.pictures import Size
from pitwatch.rulebook.belt import BeltPlane
from pitwatch.rulebook.glance import Glance
from pitwatch.rulebook.shapes import Point
from pitwatch.rulebook.tracks import Notes, Series, Track
from pitwatch.v1.plans_pb2 import Quality

EDGE_FRACTION = 0.04


class Anchor(Enum):
    """The part of a box that must be in a zone."""

    FEET = "the middle of its lower side"
    CENTRE = "its centre"
    ANY_PART = "any part of it"


class Scene(NamedTuple):
    now_s: float
    step_s: float  # for which the camera has looked since the frame before
    size: Size
    analysis_scale: float  # analysed pixels for each source pixel
    all_tracks: Sequence[Track]
    qualities: Series[Quality]
    glance: Glance | None  # None for a stream's first frame, and after a gap
    zones: Mapping[str, shapely.Polygon]  # in fractions, as are masks and lines
    masks: Mapping[str, shapely.Polygon]
    lines: Mapping[str, Sequence[Point]]
    belt: BeltPlane | None
    belt_switch: bool | None  # None if it has no signal. One that is unknown reads as on
    notes: Notes  # of the rule that is looking
    alarmed: bool = False  # that rule's alarm is open

    def tracks(self, *labels: str) -> list[Track]:
        return [track for track in self.all_tracks if track.last.label in labels]

    def inside(self, zone: str | None, box: Box, anchor: Anchor) -> bool:
        """With no zone, the whole picture is meant."""
        if zone is None:
            return True
        x0, y0, x1, y1 = self._fractions(box)
        if anchor is Anchor.ANY_PART:
            return bool(self.zones[zone].intersects(shapely.box(x0, y0, x1, y1)))
        y = y1 if anchor is Anchor.FEET else (y0 + y1) / 2
        return bool(shapely.intersects_xy(self.zones[zone], (x0 + x1) / 2, y))

    def share_in(self, outlines: Sequence[shapely.Polygon], box: Box) -> float:
        shape = shapely.box(*self._fractions(box))
        if not shape.area:
            return 0.0
        return float(shape.intersection(shapely.union_all(outlines)).area / shape.area)

    def at_edge(self, box: Box, fraction: float = EDGE_FRACTION) -> bool:
        """Something last seen here has probably left; elsewhere it is probably hidden."""
        x0, y0, x1, y1 = self._fractions(box)
        return min(x0, y0, 1 - x1, 1 - y1) < fraction

    def cut_off(self, box: Box) -> bool:
        return self.at_edge(box, EDGE_FRACTION / 8)

    def analysed_height_px(self, box: Box) -> float:
        return (box[3] - box[1]) * self.analysis_scale

    def _fractions(self, box: Box) -> tuple[float, float, float, float]:
        # Rounding must not put feet on the picture's edge outside a zone drawn to that edge.
        x0, y0, x1, y1 = (min(1.0, v / side) for v, side in zip(box, self.size * 2, strict=True))
        return x0, y0, x1, y1
