"""Decodes what a scene renders."""

from __future__ import annotations

import numpy as np
from qgis.PyQt.QtGui import QColor, QImage

from ...stylize.array_types import NDArray
from ...stylize.raster.pixels import Pixels, with_alpha
from ...stylize.raster.planes import Floats

FARTHEST = 0xFF0000FF


def unpack_depth(image: QImage, step: int) -> Floats:
    """One minus the depth, at every `step`th pixel. QGIS packs it as digits in base 255."""
    image = image.convertToFormat(QImage.Format.Format_ARGB32)
    words = _words(image)[::step, ::step].astype(np.int32)
    digits = ((255 - (words & 255)) * 255 - (words >> 8 & 255)) * 255 - (words >> 16 & 255)
    return digits.astype(np.float32) * np.float32(255.0**-3)


def scene_pixels(colour: QImage, depth: QImage, void: QColor | None, step: int) -> Pixels:
    """RGBA, reduced `step` times, and transparent where only the background `void` shows."""
    colour, depth = (i.convertToFormat(QImage.Format.Format_ARGB32) for i in (colour, depth))
    words = _words(colour) | np.uint32(0xFF000000)
    if void is not None:
        # Glass and a skybox have no depth either, but they have a colour.
        words[(_words(depth) == FARTHEST) & (words == void.rgb())] = 0
    bands = words.view(np.uint8).reshape(*words.shape, 4)
    total = np.zeros(bands[::step, ::step].shape, np.uint16)
    for row, column in np.ndindex(step, step):
        total += bands[row::step, column::step]
    alpha = (total[..., 3] // step**2).astype(np.uint8)
    count = np.maximum(total[..., 3:] // 255, 1)
    return with_alpha((total[..., 2::-1] // count).astype(np.uint8), alpha)


def _words(image: QImage) -> NDArray[np.uint32]:
    """The image's own memory, which lasts as long as the image."""
    (memory := image.constBits()).setsize(image.sizeInBytes())
    return np.frombuffer(memory, np.uint32).reshape(image.height(), image.width())
