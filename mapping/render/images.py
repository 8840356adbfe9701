"""Between Qt's images and NumPy's arrays."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from qgis.PyQt.QtGui import QImage, QPaintDevice, QPainter

from ...stylize.raster.pixels import Pixels


def to_pixels(image: QImage) -> Pixels:
    """Copy an image into RGBA with straight alpha."""
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    data = rgba.constBits().asstring(rgba.sizeInBytes())
    return np.frombuffer(data, np.uint8).reshape(rgba.height(), rgba.width(), 4)


def to_image(pixels: Pixels) -> QImage:
    """Copy RGBA into an image that is quick to paint with and on."""
    data, (height, width) = pixels.tobytes(), pixels.shape[:2]
    borrowed = QImage(data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
    return borrowed.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def blank_image(width: int, height: int) -> QImage:
    """A transparent image."""
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    return image


@contextmanager
def painting(device: QPaintDevice) -> Iterator[QPainter]:
    """A painter that is ended whatever happens."""
    painter = QPainter(device)
    try:
        yield painter
    finally:
        painter.end()
