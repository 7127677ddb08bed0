"""Make a daylight photograph look as a mine's camera might have taken it."""

import cv2
import numpy as np
from numpy.random import Generator

from pitwatch.pictures import Picture

LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
# BGR: a white LED, a cold LED, a filament, a sodium lamp, a red signal.
LAMP_COLOURS = np.array(
    [(1, 1, 1), (1, 0.9, 0.8), (0.55, 0.85, 1), (0.2, 0.6, 1), (0.15, 0.2, 1)], np.float32
)
SPARK = (110, 200, 255)


def relight(picture: Picture, luminous: bool, rng: Generator) -> Picture:
    """A dimmed flame would teach that every orange glow is one, so it keeps its brightness."""
    if rng.random() < 0.1:
        picture = add_lamps(picture, rng)
    if rng.random() < 0.1:
        picture = add_strips(picture, rng)
    if rng.random() < 0.12:
        picture = soften(picture, rng)
    monochrome = rng.random() < (0.08 if luminous else 0.15)
    picture = recolour(picture, 0.0 if monochrome else rng.uniform(0.6, 1.3), rng)
    weather = rng.random()
    if weather < 0.13:
        white = rng.uniform(0.9, 1.1) if luminous else rng.uniform(0.25, 0.6)
        gamma = rng.uniform(1.3, 2.2) if luminous else rng.uniform(1.0, 1.6)
        return add_noise(retone(picture, 0.0, white, gamma), rng.uniform(1, 5), rng)
    if weather < (0.26 if luminous else 0.24):  # a flame is often seen through its smoke
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.2, 1.3)), np.uint8)
        black = rng.uniform(0.1, 0.4)
        white = rng.uniform(0.8, 1.0) if luminous else black + rng.uniform(0.35, 0.6)
        return retone(picture, black, white, 1.0)
    white = rng.uniform(0.85, 1.5) if luminous else rng.uniform(0.7, 1.25)
    return retone(picture, rng.uniform(-0.05, 0.05), white, rng.uniform(0.75, 1.3))


def recolour(picture: Picture, saturation: float, rng: Generator) -> Picture:
    """Saturation and white balance in one pass. Infrared cameras weigh the channels unevenly."""
    grey = np.tile(rng.dirichlet((4, 14, 10)), (3, 1))
    mix = saturation * np.eye(3) + (1 - saturation) * grey
    balance = rng.uniform(0.9, 1.1, (3, 1)) if saturation else 1.0
    return np.asarray(cv2.transform(picture, mix * balance), np.uint8)


def retone(picture: Picture, black: float, white: float, gamma: float) -> Picture:
    curve = (black + (white - black) * LEVELS**gamma).clip(0, 1) * 255
    return np.asarray(cv2.LUT(picture, curve.round().astype(np.uint8)), np.uint8)


def add_noise(picture: Picture, grey_levels: float, rng: Generator) -> Picture:
    cv2.setRNGSeed(int(rng.integers(2**31)))
    noise = np.empty(picture.shape, np.int16)
    cv2.randn(noise, np.zeros(3), np.full(3, grey_levels))
    return np.asarray(cv2.add(picture, noise, dtype=cv2.CV_8U), np.uint8)


def soften(picture: Picture, rng: Generator) -> Picture:
    """A small, heavily compressed sub-stream, enlarged again."""
    height, width = picture.shape[:2]
    shrink = rng.uniform(0.4, 0.9)
    size = max(1, round(width * shrink)), max(1, round(height * shrink))
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 80))))[1]
    decoded = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return np.asarray(cv2.resize(decoded, (width, height)), np.uint8)


def add_lamps(picture: Picture, rng: Generator) -> Picture:
    """Cap lamps, headlights and welding arcs: a burnt-out core in a halo, which is not a fire."""
    picture = picture.copy()
    height, width = picture.shape[:2]
    for _ in range(rng.integers(1, 4)):
        x, y, core_px = int(rng.integers(width)), int(rng.integers(height)), rng.uniform(1.5, 9)
        reach = int(core_px * 9)
        x0, x1 = max(0, x - reach), min(width, x + reach)
        y0, y1 = max(0, y - reach), min(height, y + reach)
        ys, xs = np.ogrid[y0 - y : y1 - y, x0 - x : x1 - x]
        distance = np.hypot(xs * rng.uniform(1, 1.6), ys * rng.uniform(1, 1.6)) / core_px
        glow = (900 / (1 + distance**2) * (1 - distance / 9).clip(0))[..., None]
        lit = picture[y0:y1, x0:x1] + glow * LAMP_COLOURS[rng.integers(len(LAMP_COLOURS))]
        picture[y0:y1, x0:x1] = lit.clip(0, 255)
        for _ in range(rng.integers(8, 30) * (rng.random() < 0.2)):  # a weld's sparks
            ends = np.add((x, y), np.outer(rng.uniform(1, 8, 2), rng.normal(0, core_px, 2)))
            cv2.polylines(picture, [ends.astype(np.int32)], False, SPARK, 1, cv2.LINE_AA)
    return picture


def add_strips(picture: Picture, rng: Generator) -> Picture:
    """Reflective tape and glints on steel: as thin and bright as a candle, and straight."""
    lit = np.zeros_like(picture)
    for _ in range(rng.integers(2, 9)):
        start, run = rng.random(2) * picture.shape[1::-1], rng.normal(0, (5, 14))
        colour = (LAMP_COLOURS[rng.integers(4)] * rng.uniform(120, 255)).tolist()
        ends = np.array([start, start + run], np.int32)
        cv2.polylines(lit, [ends], False, colour, int(rng.integers(1, 6)), cv2.LINE_AA)
    return np.asarray(cv2.add(picture, cv2.blur(lit, (2, 2))), np.uint8)


def add_neon(picture: Picture, rng: Generator) -> Picture:
    """Figures of glowing tube, and a beacon's rays, in a flame's colours."""
    heat = np.zeros(picture.shape[:2], np.uint8)
    for _ in range(rng.integers(1, 5)):
        middle, size_px = rng.random(2) * heat.shape[::-1], np.exp(rng.uniform(2.3, 4.3))
        count, radial = rng.integers(3, 11), rng.random() < 0.5
        angles = rng.uniform(0, 7) + np.arange(count) * 2 * np.pi / count
        reach = size_px * np.resize(rng.uniform(0.4, 1, 2), count)
        tips = middle + np.c_[np.cos(angles), np.sin(angles)] * reach[:, None]
        strokes = [[middle, tip] for tip in tips] if radial else [rng.permutation(tips)[:5]]
        thickness = 1 + int(size_px * rng.uniform(0.02, 0.14))
        level = [rng.uniform(120, 255)]
        cv2.polylines(heat, list(np.array(strokes, np.int32)), True, level, thickness, cv2.LINE_AA)
    core, halo = (cv2.GaussianBlur(heat, (0, 0), rng.uniform(*px)) for px in ((0.6, 2), (2, 7)))
    glow = (core + halo * np.float32(rng.uniform(0.2, 1)))[..., None]
    colour = np.float32(rng.uniform(0.7, 2)) * rng.uniform((0, 0.05, 1), (0.2, 0.5, 1))
    return np.asarray((picture + glow * colour).clip(0, 255), np.uint8)


def add_pools(picture: Picture, rng: Generator) -> Picture:
    """Where headlights fall on dark rock: warm and bright, with no edge and no shape of its own."""
    down, across = np.ogrid[0:1:32j, 0:1:32j]
    light = np.full((32, 32, 3), rng.uniform(0.03, 0.3), np.float32)
    for _ in range(rng.integers(1, 4)):
        (x, y), width = rng.uniform(0.1, 0.9, 2), rng.uniform(0.05, 0.25)
        reach = ((across - x) / width) ** 2 + ((down - y) / width / rng.uniform(0.35, 1.2)) ** 2
        colour = LAMP_COLOURS[rng.choice((0, 2, 3, 3))]
        light += np.exp(-reach)[..., None] * colour * rng.uniform(0.7, 1.8)
    ground = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 3)) * np.float32(0.5) + 60
    lit = ground * cv2.resize(light, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return np.asarray(lit.clip(0, 255), np.uint8)


def add_signs(picture: Picture, rng: Generator) -> Picture:
    """Lit lettering, rows of signal lamps and reflective strips: bright, warm, and not burning."""
    height, width = picture.shape[:2]
    lit = np.zeros_like(picture)
    for _ in range(rng.integers(2, 8)):
        colour = (LAMP_COLOURS[rng.integers(len(LAMP_COLOURS))] * rng.uniform(190, 255)).tolist()
        x, y = int(rng.integers(width)), int(rng.integers(height))
        size_px, kind = int(rng.integers(8, 48)), rng.random()
        if kind < 0.45:
            text = "".join(map(chr, rng.integers(ord("A"), ord("Z") + 1, rng.integers(1, 7))))
            cv2.putText(lit, text, (x, y), colour, cv2.FontFace("sans"), size_px, 700)
        elif kind < 0.75:
            for place in range(rng.integers(1, 6)):
                centre = x + place * size_px, y
                cv2.circle(lit, centre, size_px * 2 // 5, colour, int(rng.choice((-1, -1, 3))))
        else:
            corners = (x, y) + rng.integers(-size_px, size_px, (rng.integers(2, 7), 2)) * 2
            cv2.polylines(lit, [corners.astype(np.int32)], True, colour, int(rng.integers(2, 8)))
    glow = cv2.GaussianBlur(lit, (0, 0), rng.uniform(1.5, 5))
    lit = np.asarray(cv2.addWeighted(cv2.blur(lit, (2, 2)), 1, glow, rng.uniform(0.3, 1.5), 0))
    return np.asarray(cv2.add(retone(picture, 0, rng.uniform(0.05, 0.9), 1.3), lit), np.uint8)
