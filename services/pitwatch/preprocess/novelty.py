"""Whether a picture has changed at all, which tells a quiet camera from a frozen one."""

from collections import deque

import cv2
import numpy as np
from numpy.typing import NDArray

from pitwatch.change import Cells
from pitwatch.pictures import Size, resize
from pitwatch.rulebook.health import ENCODER_LEVELS

BLOCKS = Size(40, 22)
REMEMBERED_PICTURES = 6


class Novelty:
    """Compares with several recent pictures, as a frozen one flickers between its keyframes."""

    def __init__(self) -> None:
        self._recent: deque[NDArray[np.float32]] = deque(maxlen=REMEMBERED_PICTURES)

    def measure(self, cells: Cells) -> float:
        blocks = resize(cells, BLOCKS)
        distances = (cv2.norm(blocks, earlier, cv2.NORM_INF) for earlier in self._recent)
        novelty = min(distances, default=255.0)
        if novelty > ENCODER_LEVELS:
            self._recent.append(blocks)
        return novelty
