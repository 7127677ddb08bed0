"""Where two pictures of one camera differ by more than noise."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pitwatch.pictures import Picture

CELL_PX = 4  # averaging this many pixels each way quiets sensor noise
CHANGED_LEVELS = (4, 10)  # in a dark picture, and from mid-grey up
CHANGED_CELLS = 3
EDGE_ALLOWANCE = 0.12  # of local contrast: an encoder draws a sharp edge differently each time
NEIGHBOURS = np.ones((3, 3), np.uint8)

Cells = NDArray[np.float32]
Flags = NDArray[np.bool_]


def grey_of(picture: Picture) -> Picture:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8)


def cells_of(grey: Picture) -> Cells:
    rows, columns = (max(1, side // CELL_PX) for side in grey.shape)
    # OpenCV halves far faster than it quarters. The second halving keeps fractions of a level.
    half = cv2.resize(grey[: rows * CELL_PX, : columns * CELL_PX], (2 * columns, 2 * rows))
    return np.asarray(cv2.resize(half.astype(np.float32), (columns, rows)), np.float32)


def changed_cells(cells: Cells, earlier: Cells | None) -> Flags:
    if earlier is None or earlier.shape != cells.shape:
        return np.ones(cells.shape, np.bool_)
    difference = cv2.absdiff(cells, earlier)
    least, most = CHANGED_LEVELS
    by_light = least + (most - least) * (cv2.mean(cells)[0] - 20) / 80
    # A dark picture is often a noisy one too.
    levels = min(max(least, by_light, 6 * cv2.mean(difference)[0]), most)
    contrast = cv2.morphologyEx(earlier, cv2.MORPH_GRADIENT, NEIGHBOURS)
    return np.asarray(cv2.scaleAdd(contrast, -EDGE_ALLOWANCE, difference) > levels)


def is_change(changed: Flags) -> bool:
    return int(np.count_nonzero(changed)) >= CHANGED_CELLS


def box_around(changed: Flags) -> list[int]:
    """x0, y0, x1, y1 in pixels; all nought if nothing has changed."""
    x, y, width, height = cv2.boundingRect(changed.view(np.uint8))
    return [CELL_PX * edge for edge in (x, y, x + width, y + height)]
