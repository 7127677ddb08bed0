"""Many small pictures on one sheet, for a person to look over."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

import cv2
import numpy as np

from pitwatch.detections import Box
from pitwatch.errors import BadInput
from pitwatch.files import write_whole
from pitwatch.marking import lettering
from pitwatch.pictures import Picture, Size, read_photo, resize
from pitwatch_training.sets.model import Item

Colour = tuple[int, int, int]  # BGR

TILE = Size(400, 300)
CAPTION_PX = 18
COLUMNS = 4
SAMPLES = 24
GREEN, YELLOW, RED, WHITE = (90, 220, 90), (0, 210, 255), (60, 60, 255), (255, 255, 255)
PALETTE = GREEN, (255, 190, 80), YELLOW, (255, 130, 230), RED, (220, 230, 0), WHITE


def tile(
    pixels: Picture, source: Size, boxes: Iterable[tuple[str, Box, Colour]], caption: str
) -> Picture:
    """The boxes are in the source's pixels."""
    scale = min(TILE.width / source.width, TILE.height / source.height)
    size = Size(*(max(1, int(side * scale)) for side in source))
    drawn = np.full((TILE.height + CAPTION_PX, TILE.width, 3), 32, np.uint8)
    drawn[: size.height, : size.width] = resize(pixels, size)
    for text, box, colour in boxes:
        x0, y0, x1, y1 = (round(value * scale) for value in box)
        cv2.rectangle(drawn, (x0, y0), (x1, y1), colour, 2)
        _write(drawn, text, x0 + 2, max(y0 - 3, 12), colour)
    _write(drawn, caption[-56:], 3, TILE.height + 13, WHITE)
    return drawn


def _write(picture: Picture, text: str, x: int, y: int, colour: Colour) -> None:
    text, font = lettering(text)
    for shift, ink in ((1, (0, 0, 0)), (0, colour)):
        cv2.putText(picture, text, (x + shift, y + shift), ink, font, 12)


def require_sheet_name(path: Path) -> None:
    if path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise BadInput(f"{path}: a sheet's name should end in .jpg or .png")


def write_sheet(tiles: Sequence[Picture], path: Path) -> None:
    require_sheet_name(path)
    filled = [*tiles, *[np.zeros_like(tiles[0])] * (-len(tiles) % COLUMNS)]
    rows = [np.hstack(filled[start : start + COLUMNS]) for start in range(0, len(filled), COLUMNS)]
    try:
        write_whole(path, cv2.imencode(path.suffix, np.vstack(rows))[1].tobytes())
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from None


def sample_tiles(items: Sequence[Item], classes: Sequence[str]) -> list[Picture]:
    """The classes take turns, so that a rare one is shown too."""
    colours = {name: PALETTE[index % len(PALETTE)] for index, name in enumerate(classes)}
    by_class: dict[str, list[int]] = {}
    for index in np.random.default_rng(0).permutation(len(items)).tolist():
        for name in sorted({mark.name for mark in items[index].marks}) or [""]:
            by_class.setdefault(name, []).append(index)
    turns = (i for turn in zip_longest(*by_class.values()) for i in turn if i is not None)
    return [
        tile(
            read_photo(item.path, TILE.width * 2).pixels,
            item.size,
            [(mark.name, mark.box, colours[mark.name]) for mark in item.marks],
            f"{item.split} {item.path.name}",
        )
        for item in (items[index] for index in list(dict.fromkeys(turns))[:SAMPLES])
    ]
