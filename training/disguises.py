"""Changes a crop into what the labelled places lack: other roofs, seasons, suns and cameras."""

from __future__ import annotations

import cv2
import numpy as np

from ..stylize.analysis.cover import Cover
from ..stylize.raster.planes import extreme
from .places import Crop
from .sketches import ALLOWED, BITS, NO
from .textures import Random, between, cast, graded, grey, noise, paint, tinted

WATERS = np.array(
    [
        *[(128, 108, 78), (146, 126, 92), (104, 92, 66), (92, 88, 62), (112, 106, 80)],  # mud
        *[(62, 84, 72), (76, 94, 84), (58, 82, 78), (96, 116, 104), (48, 60, 48), (70, 88, 84)],
        *[(186, 206, 194), (160, 192, 184), (192, 208, 198), (136, 162, 156), (204, 216, 206)],
        *[(176, 188, 180), (150, 162, 150), (110, 160, 160)],  # These and the above are glacial.
        *[(28, 34, 36), (44, 52, 58), (24, 30, 26), (40, 66, 92), (30, 160, 176), (88, 104, 116)],
    ]
)
GRAVELS = np.array(
    [(226, 222, 212), (208, 200, 186), (236, 233, 230), (218, 214, 210), (190, 184, 182)]
)
MEADOWS = np.array([(78, 126, 68), (92, 146, 96), (108, 140, 70), (66, 110, 60), (88, 136, 96)])
"""Dry ground as smooth as water, and of nearly its colours."""

POOLS = np.array([(50, 150, 185), (175, 228, 232)])
ROOFS = np.array([(1, 1, 1), (0.92, 1, 1.12), (1.12, 0.98, 0.9), (0.92, 1.05, 1), (1, 1, 1.05)])
ASPHALT, BLACK_AND_WHITE = (0.88, 1, 1.2), 0.06
WINTER, SPRING = np.array((1.25, 0.97, 0.8)), (0.85, 1.18, 0.62)


def share_of(crop: Crop, *covers: Cover) -> np.ndarray:
    """How surely each pixel is one of some covers, by its label or else by the teacher."""
    allowed, bits = crop.labels[..., ALLOWED], np.uint8(sum(1 << cover for cover in covers))
    taught = cv2.resize(crop.odds[..., covers].sum(2, dtype=np.float32) / 255, allowed.shape)
    return np.maximum(allowed & ~bits == 0, taught * (allowed & bits > 0))


def recolour_classes(crop: Crop, rng: Random) -> None:
    """Give plants, paving or water other colours, in place, and keep their texture."""
    pixels, light, chance = crop.pixels, grey(crop.pixels), rng.random(6)
    if chance[0] < 0.2:
        leafless = noise(rng, len(light), 90) > rng.uniform(-2.5, 0)
        paint(pixels, _winter_wood(light, rng), share_of(crop, Cover.TREE) * leafless, 2)
    if chance[1] < 0.15:
        fields = share_of(crop, Cover.GRASS, Cover.CROP)
        paint(pixels, tinted(light, SPRING), fields * rng.random(), 1.5)
    elif chance[1] < 0.3:
        smooth = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.5, 2)) - light.mean()
        meadow = tinted(smooth, between(rng, 0.12, 0.6), rng.choice(MEADOWS))
        paint(pixels, meadow, share_of(crop, Cover.GRASS, Cover.CROP), 1)
    if chance[2] < 0.05:
        gravel = tinted(light - light.mean(), 0.2, rng.choice(GRAVELS))
        paint(pixels, gravel, share_of(crop, Cover.PAVED, Cover.BARE), 1)
    elif chance[2] < 0.2:
        # Fresh asphalt is dark, smooth and often bluish, as water is.
        smooth = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 1.2))
        tint = np.array(ASPHALT) ** rng.uniform(0, 1.2) * rng.uniform(0.42, 0.8)
        paint(pixels, tinted(smooth, tint), share_of(crop, Cover.PAVED), 1)
    if chance[3] < 0.5 and 0 < (water := crop.labels[..., ALLOWED] == BITS["water"]).mean() < 0.8:
        gain = between(rng, 0.7, 2)
        level = rng.choice(WATERS) - gain * pixels[water].mean(0)
        paint(pixels, graded(pixels, gain, level), water, 1.5)


def rebuild(crop: Crop, rng: Random) -> None:
    """Tile roofs in slate, and light them with a low sun, as in a northern town."""
    built = share_of(crop, Cover.BUILDING)
    if built.mean() < 0.004:
        return
    pixels, roofs = crop.pixels, built > 0.5
    if rng.random() < 0.45:
        count, numbers = cv2.connectedComponents(roofs.astype(np.uint8))
        tints = rng.choice(ROOFS, count) * rng.normal(1, 0.15, (count, 1)) * between(rng, 0.35, 1)
        numbers = cv2.dilate(numbers.astype(np.uint16), np.ones((3, 3)))
        slate = tinted(grey(pixels), 1) * tints.astype(np.float32)[numbers]
        paint(pixels, slate, built * (rng.random(count) < rng.uniform(0.5, 1.3))[numbers], 0.7)
    if rng.random() < 0.35:
        angle = rng.uniform(0, 2 * np.pi)
        sun = np.array([np.cos(angle), np.sin(angle)])
        shade = cast(roofs, sun * min(between(rng, 2, 12) / crop.metres, 24)).astype(np.float32)
        if rng.random() < 0.6:
            height = cv2.distanceTransform(roofs.astype(np.uint8), cv2.DIST_L2, 3)
            down, across = np.gradient(cv2.GaussianBlur(height, (0, 0), 1.5))
            shade += roofs * (-3 * (sun[0] * across + sun[1] * down)).clip(0, rng.uniform(0.4, 1))
        paint(pixels, shaded(pixels, rng, rng.uniform(0.25, 0.6)), shade, 0.6)


def add_gardens(crop: Crop, rng: Random) -> None:
    """Lay pools and their terraces on open ground. They are easily taken for roofs."""
    side = len(crop.pixels)
    free = extreme(share_of(crop, Cover.BUILDING, Cover.WATER), round(5 / crop.metres)) < 0.3
    free &= share_of(crop, Cover.GRASS, Cover.TREE, Cover.BARE) > 0.5
    if not len(places := np.argwhere(free)):
        return
    terraces, pools = np.zeros((2, side, side), np.uint8)
    for y, x in rng.choice(places, rng.integers(1, 7)).tolist():
        size, angle = rng.uniform((6, 3), (12, 5.5)) / crop.metres, rng.uniform(0, 180)
        rim, shift = rng.uniform(1, 7, 2) / crop.metres, rng.normal(0, 0.6 / crop.metres, 2)
        deck = cv2.boxPoints(((x + shift[0], y + shift[1]), tuple(size + rim), angle))
        cv2.fillPoly(terraces, [np.rint(deck).astype(np.int32)], 1)
        if rng.random() < 0.3:
            cv2.ellipse(pools, ((x, y), tuple(size), angle), 1, -1)
        else:
            corners = cv2.boxPoints(((x, y), tuple(size), angle))
            cv2.fillPoly(pools, [np.rint(corners).astype(np.int32)], 1)
    stone = rng.choice(GRAVELS) * rng.uniform(0.85, 1.05) * (1, 0.98, 0.94)
    paint(crop.pixels, tinted(noise(rng, side, 3) * rng.uniform(1, 8), 1, stone), terraces, 0.6)
    blue = POOLS[0] + (POOLS[1] - POOLS[0]) * rng.random() + rng.normal(0, 6, 3)
    paint(crop.pixels, tinted(noise(rng, side, 12) * 9, (1.5, 0.8, 0.6), blue), pools, 0.6)
    crop.labels[terraces > 0] = BITS["paved"], NO, NO
    crop.labels[pools > 0] = BITS["water"], NO, NO


def shaded(pixels: np.ndarray, rng: Random, light: float) -> np.ndarray:
    """The same ground, lit by the sky alone."""
    sky = np.array((rng.uniform(0.75, 1), 1, rng.uniform(1, 1.5)))
    return graded(pixels, light * sky**0.5, rng.uniform(3, 22) * sky)


def _winter_wood(light: np.ndarray, rng: Random) -> np.ndarray:
    """Leaf litter, under twigs and the long shadows of trunks."""
    side, length = len(light), rng.uniform(6, 30)
    starts = rng.uniform(0, side, (int(side**2 / length / rng.uniform(3, 12)), 2))
    leans = rng.normal(rng.uniform(0, np.pi), 0.15, len(starts))
    ends = starts + (length * rng.uniform(0.4, 1.2, len(starts)) * [np.cos(leans), np.sin(leans)]).T
    lines = list(np.stack([starts, ends], 1).astype(np.int32))
    trunks = cv2.polylines(np.zeros((side, side), np.uint8), lines, False, 255, 1, cv2.LINE_AA)
    texture = 1 - cv2.GaussianBlur(trunks, (0, 0), 0.7) * np.float32(rng.uniform(0.2, 0.8) / 255)
    texture += noise(rng, side, rng.uniform(1.2, 3)) * rng.uniform(0.06, 0.2)
    texture += noise(rng, side, 10) * rng.uniform(0, 0.12)
    litter = light + rng.uniform(0.2, 0.9) * (rng.uniform(60, 125) - light)
    return tinted(litter * texture, 1 + (WINTER - 1) * rng.uniform(0.3, 1.2))


def photograph(crop: Crop, rng: Random) -> np.ndarray:
    """The same ground as bytes, through other air and by another camera."""
    image, side = crop.pixels, len(crop.pixels)
    wild = crop.odds[..., (Cover.TREE, Cover.BARE)].sum(2).mean() / 255
    if rng.random() < 0.1 + 0.3 * wild:
        # From a cloud's shadow to a mountain's, in which little is left but blue haze.
        shadow = noise(rng, side, between(rng, 40, 300)) + 0.08 * noise(rng, side, 8)
        tops = cv2.GaussianBlur(grey(image), (0, 0), 1.5)
        shadow -= (tops - tops.mean()) * rng.uniform(0, 0.02)
        dark = shaded(image, rng, between(rng, 0.12 - 0.09 * wild, 0.5))
        paint(image, dark, shadow > rng.uniform(-0.7, 0.7), between(rng, 0.7, 4))
    small = round(side / between(rng, 1.2, 3)) if rng.random() < 0.35 else side
    image = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.35:
        # The grain of film, or a sensor's noise, which roughens water.
        grain = cv2.merge([noise(rng, small, size) for size in [between(rng, 1.5, 4)] * 3])
        image += grain * between(rng, 0.7, 3) + tinted(noise(rng, small, 1.2), between(rng, 1, 4))
    enlarging = cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC
    image = cv2.resize(image, (side, side), interpolation=enlarging[rng.integers(3)])
    if rng.random() < 0.35:
        sharpness = rng.uniform(0.3, 1.5)
        blurred = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 2))
        image = cv2.addWeighted(image, 1 + sharpness, blurred, -sharpness, 0)
    if rng.random() < 0.25:
        image += tinted(noise(rng, side, rng.uniform(1, 2.5)), between(rng, 0.7, 4))
    saturation = np.exp(rng.normal(0.05, 0.22))
    image = cv2.transform(image, saturation * np.eye(3) + (1 - saturation) / 3)
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.2))
    black, white = rng.normal(-0.01, 0.05) + np.zeros(3), rng.normal(1, 0.1)
    if rng.random() < 0.25:
        haze = rng.uniform(0.06, 0.2) * np.array((0.9, 1.03, 1.06)) ** rng.uniform(0, 2)
        black, white = haze, rng.uniform(0.6, 1)
    elif rng.random() < 0.15:
        levels **= rng.uniform(1.2, 1.7)
    curves = black + rng.normal(0, 0.006, 3) + levels * (white - black) * rng.normal(1, 0.018, 3)
    table = (curves * 255).clip(0, 255).astype(np.uint8)[:, None]
    pixels = cv2.LUT(cv2.convertScaleAbs(image.clip(0)), table)
    if rng.random() < BLACK_AND_WHITE:
        pixels = cv2.cvtColor(grey(pixels), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))]
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
    return pixels
