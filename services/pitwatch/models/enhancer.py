"""The small model that picks a picture's tone curve, which the trunk's input then goes through."""

import cv2
import numpy as np

from pitwatch.errors import BadInput
from pitwatch.models.repository import Repository, read_file
from pitwatch.models.running import PictureModel, read_model_bytes
from pitwatch.pictures import Picture, Size

CURVE_LEVELS = 256
THUMBNAIL = Size(64, 36)


def thumbnail_of(picture: Picture) -> Picture:
    # Not averaged, which would hide how much of the picture is very dark or very bright.
    return np.asarray(cv2.resize(picture, THUMBNAIL, interpolation=cv2.INTER_NEAREST), np.uint8)


class Enhancer:
    def __init__(self, model: bytes) -> None:
        self._run = PictureModel(read_model_bytes(model), exact=True)

    def __call__(self, picture: Picture) -> bytes:
        """What each level becomes."""
        [curve] = self._run(thumbnail_of(picture))
        return curve.tobytes()


def enhancer_of(repository: Repository) -> Enhancer | None:
    if repository.enhancer is None:
        return None
    try:
        enhancer = Enhancer(read_file(repository.enhancer))
        if len(enhancer(np.ones((1, 1, 3), np.uint8))) == CURVE_LEVELS:
            return enhancer
    except (RuntimeError, ValueError):
        pass
    raise BadInput(f"{repository.enhancer}: is not an ONNX model that gives a tone curve")


def toned(picture: Picture, curve: bytes) -> Picture:
    """With no curve, as it is: the trunk is trained for both."""
    if len(curve) != CURVE_LEVELS:
        return picture
    return np.asarray(cv2.LUT(picture, np.frombuffer(curve, np.uint8)), np.uint8)
