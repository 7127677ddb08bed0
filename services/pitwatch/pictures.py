"""Still pictures: finding, reading and sizing them."""

import math
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from pitwatch.errors import BadInput

Picture = NDArray[np.uint8]  # height, width, BGR
Level = TypeVar("Level", np.uint8, np.float32)

PICTURE_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .hif .jfif .jpe .jpeg .jpg .mpo .png .tif .tiff .webp".split()  # noqa: SIM905
)
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "HEIF")
MAX_PHOTO_PIXELS = 250_000_000
DEFAULT_ANALYSIS_WIDTH = 640
JPEG_QUALITY = 88

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # read_photo has a limit of its own, above what phones make


class Size(NamedTuple):
    width: int
    height: int


CLOSE_UP_SIZE = Size(256, 256)  # one shape, so the models are compiled for it once


class Photo(NamedTuple):
    pixels: Picture
    source_size: Size  # upright


def analysis_size(source: Size, analysis_width: int = DEFAULT_ANALYSIS_WIDTH) -> Size:
    """A 16:9 picture gets this width, and any other shape as many pixels, so each costs alike."""
    scale = math.sqrt(analysis_width**2 * 9 / 16 / (source.width * source.height))
    scale = min(scale, 4 * analysis_width / max(source))
    # Even sides, because colour is stored for each 2x2 block.
    return Size(*(max(2, round(side * scale / 2) * 2) for side in source))


def resize(pixels: NDArray[Level], size: Size) -> NDArray[Level]:
    """Halve while that fits, then interpolate: as clean as averaging areas, and much faster."""
    while pixels.shape[1] >= 2 * size.width and pixels.shape[0] >= 2 * size.height:
        pixels = np.asarray(cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2)))
    return pixels if pixels.shape[1::-1] == size else np.asarray(cv2.resize(pixels, size))


def find_pictures(folder: Path) -> list[Path]:
    """Every picture below a folder, without the hidden files that a Mac leaves beside them."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in PICTURE_SUFFIXES
        and not path.name.startswith(".")
        and not path.is_dir()
    )


def read_photo(path: Path, analysis_width: int | None = None) -> Photo:
    """The picture upright, as a viewer shows it; at its analysis size if a width is given."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            stored = Size(*image.size)
            if stored.width * stored.height > MAX_PHOTO_PIXELS:
                raise BadInput(f"{path}: has more than the limit of {MAX_PHOTO_PIXELS:,} pixels")
            on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            source = Size(stored.height, stored.width) if on_its_side else stored
            if analysis_width:
                image.draft(None, analysis_size(stored, analysis_width))
            pixels = _to_bgr(ImageOps.exif_transpose(image))
    except UnidentifiedImageError:
        cause = "is not a picture" if path.stat().st_size else "is empty"
        raise BadInput(f"{path}: {cause}") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"is damaged: {error}"
        raise BadInput(f"{path}: {cause}") from None
    if analysis_width:
        pixels = resize(pixels, analysis_size(source, analysis_width))
    return Photo(pixels, source)


def _to_bgr(image: Image.Image) -> Picture:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR))


def encode_jpeg(pixels: Picture) -> bytes:
    return cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()


def decode_jpeg(data: bytes) -> Picture:
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))
