"""A picture of a 3D scene, with the place in space of every pixel."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..array_types import NDArray
from ..raster.pixels import Pixels
from ..raster.planes import Floats

Matrix = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Depth:
    """What a camera sees, without its colours."""

    nearness: Floats
    """In a perspective, one over the distance. It is 0 where there is nothing."""
    projection: Matrix
    """Takes x, y, z and 1 on the map to a multiple of column, row, nearness and 1."""

    @classmethod
    def from_opengl(cls, buffer: Floats, lens: Matrix, view: Matrix) -> Depth:
        """From a depth buffer and its two matrices. The buffer holds 1 minus OpenGL's depth."""
        height, width = buffer.shape
        to_pixels = np.array(
            [
                [width / 2, 0, 0, (width - 1) / 2],
                [0, -height / 2, 0, (height - 1) / 2],
                [0, 0, -0.5, 0.5],
                [0, 0, 0, 1],
            ]
        )
        projection = to_pixels @ lens
        if lens[3, 2]:
            # The near and far planes differ from shot to shot, and a distance does not.
            slope, offset = projection[2, 2:]
            buffer = np.where(buffer > 0, (buffer + np.float32(slope)) / np.float32(offset), buffer)
            projection[2] = 0, 0, 0, 1
        return cls(buffer, projection @ view)

    @property
    def is_perspective(self) -> bool:
        return bool(self.projection[3, :3].any())

    def transformed(self, row: NDArray[np.float64]) -> Floats:
        """One row of a matrix, times the column, row, nearness and 1 of every pixel."""
        height, width = self.nearness.shape
        plane = self.nearness * np.float32(row[2])
        plane += (np.arange(width) * row[0]).astype(np.float32)
        plane += (np.arange(height) * row[1] + row[3]).astype(np.float32)[:, None]
        return plane


@dataclass(frozen=True, eq=False)
class Shot:
    """What a camera sees. The pixels are transparent where the sky belongs."""

    pixels: Pixels
    depth: Depth
    focus: float
    """The distance to what the camera looks at."""
    up: tuple[float, float, float] = (0.0, 0.0, 1.0)
