"""Moves shapes between the map and a picture's pixels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from shapely.affinity import affine_transform
from shapely.geometry.base import BaseGeometry

from ..raster.canvas import Canvas
from ..raster.grid import Window


class Placing:
    """For a geotransform, in GDAL's order."""

    def __init__(self, geotransform: Sequence[float]) -> None:
        left, a, b, top, d, e = geotransform
        self._matrix = np.array([[a, b, left], [d, e, top], [0, 0, 1]])

    def to_map(self, shape: BaseGeometry) -> BaseGeometry:
        return _moved(shape, self._matrix)

    def to_pixels(self, shape: BaseGeometry) -> BaseGeometry:
        return _moved(shape, np.linalg.inv(self._matrix))


def around(shape: BaseGeometry) -> Window:
    """The pixels that a shape touches."""
    left, top, right, bottom = shape.bounds
    return Canvas(left, top, math.ceil(right - left), math.ceil(bottom - top)).covering(1)


def from_canvas(shape: BaseGeometry, canvas: Canvas) -> BaseGeometry:
    """A shape in a canvas's pixels, in those of the picture that the canvas lies on."""
    return affine_transform(shape, [1 / canvas.zoom_x, 0, 0, 1 / canvas.zoom_y, *canvas[:2]])


def _moved(shape: BaseGeometry, matrix: np.ndarray) -> BaseGeometry:
    return affine_transform(shape, [*matrix[:2, :2].ravel(), *matrix[:2, 2]])
