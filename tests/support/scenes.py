"""A piece of the sample town, with and without a collar. Needs only Pillow, so QGIS can use it."""

import numpy as np
from PIL import Image

from .pictures import ROOT

SIDE = 256
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE]
DISTANCE = abs(ROWS - SIDE / 2) + abs(COLUMNS - SIDE / 2)
FOOTPRINT = DISTANCE < 0.62 * SIDE
FAR_OUTSIDE = DISTANCE >= 0.62 * SIDE + 2

with Image.open(ROOT / "sample" / "town.jpg") as town:
    SCENE = np.asarray(town.convert("RGB"))[100 : 100 + SIDE, 200 : 200 + SIDE].clip(8, 247)


def with_collar(value, pixels=SCENE):
    return np.where(FOOTPRINT[..., None], pixels, value).astype(pixels.dtype)


def under_cloud(ground, brightness, radius=50):
    """Returns the picture, and where it is clear."""
    cloud = np.clip(1 - np.hypot(ROWS - 170, COLUMNS - 170) / radius, 0, 0.6) / 0.6
    return (ground + cloud[..., None] * (brightness - ground)).astype(ground.dtype), cloud == 0
