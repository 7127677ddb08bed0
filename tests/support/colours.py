"""A stand-in for the models, whose answers can be worked out by eye."""

import cv2
import numpy as np

from pitwatch.models.repository import open_repository

SHIPPED = open_repository()
LEAST_PX = 12  # that it can make out


def find_colours(pictures, wanted, curves):
    """A green square is a head, and a red one a cigarette."""
    rows = {name: np.zeros((len(pictures), 100, 6), np.float32) for name in wanted}
    for index, picture in enumerate(pictures):
        for label, channel in (("head", 1), ("cigarette", 2)):
            model = SHIPPED.model_by_label[label]
            x, y, width, height = cv2.boundingRect((picture[..., channel] > 200).astype(np.uint8))
            if model.name in rows and width >= LEAST_PX:
                place = list(model.thresholds).index(label)
                rows[model.name][index, 0] = x, y, x + width, y + height, 0.9, place
    return rows
