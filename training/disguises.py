"""Changes a crop into what the labelled places lack: other roofs, seasons, rivers and cameras."""

from __future__ import annotations

import cv2
import numpy as np

from ..stylize.analysis.cover import Cover
from .places import Crop
from .sketches import ALLOWED, BITS, NO, UNKNOWN, YES

Random = np.random.Generator

WATERS = np.array(
    [
        *[(128, 108, 78), (146, 126, 92), (104, 92, 66), (92, 88, 62), (112, 106, 80)],  # mud
        *[(62, 84, 66), (76, 94, 76), (58, 82, 78), (96, 116, 98), (48, 60, 48), (70, 88, 84)],
        *[(186, 206, 192), (160, 192, 184), (192, 208, 194), (136, 162, 156), (204, 216, 200)],
        *[(24, 30, 34), (44, 52, 58), (14, 18, 16), (40, 66, 92), (30, 160, 176), (88, 104, 116)],
    ],
    np.float32,
)
GRAVELS = np.array(
    [(226, 222, 212), (208, 200, 186), (236, 235, 232), (218, 216, 212), (190, 186, 182)],
    np.float32,
)
MEADOWS = np.array(
    [(78, 126, 68), (92, 146, 96), (108, 140, 70), (66, 110, 60), (100, 152, 104)], np.float32
)
"""Dry ground as smooth as water, and of nearly its colours."""

ROOFS = np.array([(1, 1, 1), (0.92, 1, 1.12), (1.12, 0.98, 0.9), (0.92, 1.05, 1), (1, 1, 1.03)])
WINTER, SPRING = (1.25, 0.97, 0.8), (0.85, 1.18, 0.62)


def recolour_classes(pixels: np.ndarray, labels: np.ndarray, odds: np.ndarray, rng: Random) -> None:
    """Give roofs, plants or water other colours, in place, and keep their texture."""
    allowed = labels[..., ALLOWED]
    chance = rng.random(6)
    light = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)[..., None]

    def where(*covers: Cover) -> np.ndarray:
        labelled = allowed & ~np.uint8(sum(1 << cover for cover in covers)) == 0
        taught = odds[..., covers].sum(2, dtype=np.float32) / 255
        return np.maximum(labelled, cv2.resize(taught, allowed.shape))

    if chance[0] < 0.3:
        tint = rng.choice(ROOFS) * rng.uniform(0.4, 1.05)
        _paint(pixels, light * tint.astype(np.float32), where(Cover.BUILDING), 0.8)
    if chance[1] < 0.16:
        leafless = _noise(rng, len(light), 90) > rng.uniform(-2.5, 0)
        _paint(pixels, _winter_wood(light, rng), where(Cover.TREE) * leafless, 2)
    if chance[2] < 0.2:
        _paint(
            pixels,
            light * np.array(SPRING, np.float32),
            where(Cover.GRASS, Cover.CROP) * rng.random(),
            1.5,
        )
    if chance[4] < 0.12:
        smooth = cv2.GaussianBlur(light, (0, 0), 2)[..., None]
        _paint(
            pixels,
            rng.choice(MEADOWS) + 0.4 * (smooth - smooth.mean()),
            where(Cover.GRASS, Cover.CROP),
            1,
        )
    if chance[5] < 0.06:
        _paint(
            pixels,
            rng.choice(GRAVELS) + 0.15 * (light - light.mean()),
            where(Cover.PAVED, Cover.BARE),
            1,
        )
    if chance[3] < 0.3 and 0 < (water := allowed == BITS["water"]).mean() < 0.7:
        _paint(pixels, pixels - pixels[water].mean(0) + rng.choice(WATERS), water, 1.5)


def _winter_wood(light: np.ndarray, rng: Random) -> np.ndarray:
    """Leaf litter, under twigs and the long shadows of trunks."""
    side, angle = len(light), rng.uniform(0, np.pi)
    trunks, length = np.zeros((side, side), np.uint8), rng.uniform(6, 30)
    for start in rng.integers(0, side, (int(side**2 / length / rng.uniform(3, 12)), 2)):
        lean = angle + rng.normal(0, 0.15)
        end = start + length * rng.uniform(0.4, 1.2) * np.array([np.cos(lean), np.sin(lean)])
        cv2.line(trunks, start.tolist(), end.astype(int).tolist(), 255, 1, cv2.LINE_AA)
    texture = 1 - cv2.GaussianBlur(trunks, (0, 0), 0.7) * np.float32(rng.uniform(0.2, 0.8) / 255)
    texture += _noise(rng, side, rng.uniform(1.2, 3)) * rng.uniform(0.06, 0.2)
    texture += _noise(rng, side, 10) * rng.uniform(0, 0.12)
    litter = light + rng.uniform(0.2, 0.9) * (rng.uniform(60, 125) - light)
    return (
        litter
        * texture[..., None]
        * (1 + (np.array(WINTER, np.float32) - 1) * rng.uniform(0.3, 1.2))
    )


def add_river(crop: Crop, banks: Crop, rng: Random) -> None:
    """Lay a river or a pond over a crop, between banks that are cut from another."""
    side = len(crop.pixels)
    y, x = np.mgrid[:side, :side].astype(np.float32) - side / 2
    angle, half = rng.uniform(0, 2 * np.pi), np.exp(rng.uniform(1.7, 3.9)) / crop.metres
    across = x * np.cos(angle) + y * np.sin(angle) + rng.normal(0, side / 6)
    if rng.random() < 0.25:
        across = np.hypot(across, (x * np.sin(angle) - y * np.cos(angle)) * rng.uniform(0.5, 1))
    wild = rng.random() < 0.8
    across = np.abs(across + _noise(rng, side, 200) * rng.uniform(0, 22) * wild)
    ragged = wild * (_noise(rng, side, 40) * min(half / 9, 5) + _noise(rng, side, 7) * 0.7)
    # Bushes overhang the water, so the shore follows the light and shade of the banks.
    leaves = cv2.GaussianBlur(banks.pixels[..., 1].astype(np.float32), (0, 0), 1.5)
    leaves = (leaves - cv2.blur(leaves, (25, 25))) * wild * rng.uniform(0, 0.25)
    depth = half - across + ragged - leaves

    bank = depth + _noise(rng, side, 25) * 3 > -rng.uniform(0, 22) / crop.metres
    _paint(crop.pixels, banks.pixels, bank, 1)
    crop.labels[bank], crop.odds[bank[::2, ::2]] = banks.labels[bank], banks.odds[bank[::2, ::2]]
    # Banks alone show that a pasted edge is no sign of water.
    if (chance := rng.random()) < 0.2:
        colours, classes = (
            (GRAVELS, BITS["bare"] | BITS["paved"]) if chance < 0.09 else (MEADOWS, BITS["grass"])
        )
        texture = _noise(rng, side, 2) * rng.uniform(0, 3) + _noise(rng, side, 30) * rng.uniform(
            0, 4
        )
        _paint(crop.pixels, rng.choice(colours) + texture[..., None], depth > 0, 0.7)
        crop.labels[depth > 0] = classes, UNKNOWN, NO
    elif chance < 0.95:
        water = _water(depth, rng)
        if rng.random() < 0.5:
            # The bed shows through, or the wind ruffles it.
            bed = banks.pixels[::-1].astype(np.float32)
            water += (bed - cv2.blur(bed, (61, 61))) * rng.uniform(0.04, 0.2)
        if rng.random() < 0.25:
            water += banks.pixels.mean((0, 1)) * rng.uniform(0.65, 1) * (
                0.9,
                1,
                1.1,
            ) - water.mean((0, 1))
        _paint(crop.pixels, water, depth > 0, 0.7)
        crop.labels[depth > 0] = BITS["water"], NO, NO
        if rng.random() < 0.3:
            along = x * np.sin(angle) - y * np.cos(angle) + rng.normal(0, side / 5)
            _add_bridge(crop, along * crop.metres, depth > -6, rng)


def _add_bridge(crop: Crop, metres_aside: np.ndarray, span: np.ndarray, rng: Random) -> None:
    half = rng.uniform(1.2, 6)
    deck, shadow = (span & (np.abs(metres_aside - shift) < half) for shift in (0, rng.normal(0, 3)))
    _paint(crop.pixels, crop.pixels * 0.5, shadow, 0.7)
    railings = (np.abs(metres_aside) > half - 0.6) * rng.normal(20, 25)
    grey = rng.uniform(70, 190) + railings + 4 * _noise(rng, len(deck), 3)
    _paint(crop.pixels, grey[..., None] + rng.normal(0, 4, 3), deck, 0.6)
    crop.labels[deck] = BITS["paved"], YES, NO


def _water(depth: np.ndarray, rng: Random) -> np.ndarray:
    side = len(depth)
    colour = rng.choice(WATERS) * rng.uniform(0.85, 1.15) + rng.normal(0, 3, 3)
    light = _noise(rng, side, 90) * rng.uniform(0, 5)
    light += _noise(rng, side, rng.uniform(6, 25)) * rng.exponential(1.2)
    light += _noise(rng, side, rng.uniform(1.2, 4)) * rng.exponential(1 + colour[1] / 50)
    if rng.random() < 0.35:
        glint = (_noise(rng, side, 70) + rng.normal(-0.3, 0.6)).clip(0, 1.5)
        sparks = _noise(rng, side, rng.uniform(1, 2.5)).clip(0) ** 2
        light += glint * (rng.uniform(0, 30) + sparks * rng.uniform(5, 35))
    riffles = (_noise(rng, side, 30) - 0.7).clip(0, 1) * (rng.random() < 0.35)
    light += riffles * _noise(rng, side, 3) * rng.uniform(5, 25)
    shallows = np.exp(-depth.clip(0) / rng.uniform(2, 12))[..., None]
    shallows += (_noise(rng, side, 50)[..., None] - 0.8).clip(0, 1) * (rng.random() < 0.4)
    shore = np.array((1, 0.85, 0.5), np.float32) * rng.uniform(-30, 25)
    return (colour + light[..., None] + shallows * shore).astype(np.float32)


def photograph(pixels: np.ndarray, rng: Random) -> np.ndarray:
    """The same ground under another sun, through other air and by another camera."""
    side, image = len(pixels), pixels.astype(np.float32)
    if rng.random() < 0.16:
        # From a cloud's shadow to a mountain's, in which little is left but blue haze.
        shadow = _noise(rng, side, rng.uniform(25, 300)) + 0.12 * _noise(rng, side, 8)
        skylight = np.array((0.8, 1, rng.uniform(1, 1.4)), np.float32)
        shaded = skylight * (image * rng.uniform(0.12, 0.5) + rng.uniform(0, 22))
        _paint(image, shaded, shadow > rng.uniform(-0.4, 0.7), rng.uniform(0.7, 4))
    if rng.random() < 0.35:
        small = round(side / rng.uniform(1.2, 2.2))
        image = cv2.resize(
            cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA), (side, side)
        )
    if rng.random() < 0.3:
        image += (image - cv2.GaussianBlur(image, (0, 0), 1.5)) * rng.uniform(0.3, 1.5)
    if rng.random() < 0.35:
        image += _noise(rng, side, rng.uniform(1, 2))[..., None] * rng.uniform(1, 5)
    saturation = np.exp(rng.normal(0.05, 0.25))
    image = cv2.transform(image, saturation * np.eye(3) + (1 - saturation) / 3)
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.22))
    black, white = rng.normal(0, 0.06), rng.normal(1, 0.12)
    curves = black + rng.normal(0, 0.008, 3) + levels * (white - black) * rng.normal(1, 0.022, 3)
    table = (curves * 255).clip(0, 255).astype(np.uint8)[:, None]
    pixels = cv2.LUT(image.clip(0, 255).astype(np.uint8), table)
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))]
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
    return pixels


def _noise(rng: Random, side: int, size: float) -> np.ndarray:
    """Smooth noise of deviation about 1, with features of a size in pixels."""
    cells = rng.standard_normal((int(side / size) + 2,) * 2, np.float32)
    return cv2.resize(cells, (side, side), interpolation=cv2.INTER_CUBIC)


def _paint(pixels: np.ndarray, colours: np.ndarray, cover: np.ndarray, softness: float) -> None:
    share = cv2.GaussianBlur(cover.astype(np.float32), (0, 0), softness)[..., None]
    pixels[:] = (pixels + share * (colours.astype(np.float32) - pixels)).clip(0, 255)
