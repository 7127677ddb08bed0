"""Draw boxes, zones and alarms on a picture, for people to look at."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from pitwatch.detections import Detection, Label
from pitwatch.pictures import Picture, Size
from pitwatch.v1.alarms_pb2 import Alarm

Colour = tuple[int, int, int]  # BGR

LAST_LETTER = "\u04ff"  # OpenCV's own font ends with Cyrillic
HANZI = Path(__file__).with_name("fonts") / "hanzi.otf"  # GB 2312
ALARM: Colour = (40, 40, 220)
ZONE: Colour = (0, 190, 240)
OTHER: Colour = (200, 200, 200)
COLOURS: dict[str, Colour] = {
    Label.PERSON: (230, 180, 90),
    Label.HELMET: (110, 200, 90),
    Label.HEAD: (0, 140, 255),
    Label.FIRE: ALARM,
    Label.SMOKE: (220, 120, 200),
}


def mark(
    pixels: Picture,
    source_size: Size,
    detections: Iterable[Detection],
    zones: Mapping[str, Sequence[tuple[float, float]]],
    alarms: Iterable[Alarm] = (),
) -> Picture:
    """A marked copy. The picture may be of any size; the boxes are in source pixels."""
    marked = pixels.copy()
    size = np.array(marked.shape[1::-1])
    weight = max(1, round(size.max() / 640))
    for name, corners in zones.items():
        outline = (np.array(corners) * (size - 1)).round().astype(np.int32)
        cv2.polylines(marked, [outline], True, ZONE, weight + 1, cv2.LINE_AA)
        _caption(marked, name, int(outline[0, 0]), int(outline[0, 1]), ZONE, 12 * weight)
    for label, score, box, weak in detections:
        if not weak:
            x0, y0, x1, y1 = (np.tile(size / source_size, 2) * box).round().astype(int).tolist()
            colour = COLOURS.get(label, OTHER)
            cv2.rectangle(marked, (x0, y0), (x1, y1), colour, weight + 1)
            _caption(marked, f"{label} {score:.2f}", x0, y0 - 16 * weight, colour, 11 * weight)
    for row, alarm in enumerate(alarms, start=1):
        text = " ".join(filter(None, (alarm.rule.upper(), alarm.zone)))
        # Along the bottom, clear of the clock that cameras burn into a top corner.
        _caption(marked, text, 0, int(size[1]) - 24 * weight * row, ALARM, 18 * weight)
    return marked


def lettering(text: str) -> tuple[str, cv2.FontFace]:
    """The text as it can be drawn, and its font. OpenCV takes other letters from its own."""
    if max(text, default="") <= LAST_LETTER:
        return text, cv2.FontFace("sans")
    drawn = (one if one <= LAST_LETTER or one.encode("gb2312", "ignore") else "□" for one in text)
    return "".join(drawn), cv2.FontFace(str(HANZI))


def _caption(picture: Picture, text: str, x: int, y: int, colour: Colour, size_px: int) -> None:
    text, font = lettering(text)
    width, height = cv2.getTextSize((0, 0), text, (0, 0), font, size_px)[2] + 4, size_px * 4 // 3
    x = max(0, min(x, picture.shape[1] - width))
    y = max(0, min(y, picture.shape[0] - height))
    cv2.rectangle(picture, (x, y), (x + width, y + height), colour, cv2.FILLED)
    ink = (255, 255, 255) if colour == ALARM else (0, 0, 0)
    cv2.putText(picture, text, (x + 2, y + size_px), ink, font, size_px)
