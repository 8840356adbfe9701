"""Fills a list of shapes with Matplotlib's Agg."""

from __future__ import annotations

import threading
from typing import Any, cast

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import Collection
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from ..raster.canvas import Canvas
from ..raster.pixels import Pixels
from .clipping import STEP, in_steps
from .shapes import Shapes, Sheet

POINTS_PER_INCH = 72
SUBPIXELS = 256
RIM = 24
"""Agg clips long lines at its edge, and rounds them there, so that is kept out of the picture."""

_MATPLOTLIB = threading.Lock()
"""It is not safe in threads, and holds the interpreter's lock while it draws in any case."""


class _Stamps(Collection):
    def __init__(self, shapes: Shapes, matrices: np.ndarray, zoom: float) -> None:
        super().__init__(
            facecolors=cast(Any, shapes.fill),
            edgecolors=cast(Any, shapes.edge),
            # With one of everything, it would take a shortcut that needs a figure.
            antialiaseds=[True, True],
            joinstyle="round",
            capstyle="round",
        )
        # Its setters loop over every shape in Python, and read the user's own matplotlibrc.
        self._linewidths = shapes.width * zoom
        self._templates, self._matrices = list(shapes.template), matrices
        is_placed = (shapes.axes == np.eye(2)).all((1, 2))
        is_large = np.abs(matrices[:, :2, :2]).max((1, 2)) > STEP
        in_steps(self._templates, matrices, is_placed | is_large)
        self.set_transform(IdentityTransform())
        self.set_snap(False)
        self.set_sketch_params(None)
        self.set_path_effects([])

    def get_paths(self) -> list[Path]:
        return self._templates

    def get_transforms(self) -> Any:
        return self._matrices


def rasterise(sheet: Sheet, canvas: Canvas) -> Pixels | None:
    """Straight RGBA, or None for an empty sheet. Its places are in the tile's pixels."""
    if not (shapes := sheet.in_order()):
        return None
    width, height = canvas.width + 2 * RIM, canvas.height + 2 * RIM
    zooms = np.array([canvas.zoom_x, canvas.zoom_y])
    middle = (shapes.middle - (canvas.left, canvas.top)) * zooms + RIM
    matrices = np.zeros((len(middle), 3, 3))
    matrices[:, :2, :2], matrices[:, 2, 2] = (shapes.axes * zooms).swapaxes(1, 2), 1
    # On a fixed lattice, each vertex rounds alike in every tile.
    matrices[:, :2, 2] = (np.floor(middle * SUBPIXELS + 0.37) + 0.13) / SUBPIXELS
    # Matplotlib's y points up.
    matrices[:, 1] = (0, 0, height) - matrices[:, 1]
    with _MATPLOTLIB:
        renderer = RendererAgg(width, height, POINTS_PER_INCH)
        _Stamps(shapes, matrices, canvas.zoom).draw(renderer)
    return np.asarray(renderer.buffer_rgba())[RIM:-RIM, RIM:-RIM]
