"""A picture of a 3D scene, with the place in space of every pixel."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..array_types import NDArray
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..raster.planes import Floats, slopes

Matrix = NDArray[np.float64]

BARE_GROUND = 190, 207, 170
"""The colour of terrain that has no imagery."""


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

    def cropped(self, window: Window) -> Depth:
        projection = self.projection.copy()
        projection[:2] -= np.outer(window[:2], projection[3])
        return Depth(self.nearness[window.within(self.whole)], projection)

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.nearness.shape[1], self.nearness.shape[0])

    @property
    def is_perspective(self) -> bool:
        return bool(self.projection[3, :3].any())


@dataclass(frozen=True, eq=False)
class Shot:
    """What a camera sees. The pixels are transparent where the sky belongs."""

    pixels: Pixels
    depth: Depth
    focus: float
    """The distance to what the camera looks at."""
    up: tuple[float, float, float] = (0.0, 0.0, 1.0)

    @property
    def is_bare(self) -> NDArray[np.bool_]:
        red, green, blue = (self.pixels[..., n] == band for n, band in enumerate(BARE_GROUND))
        return red & green & blue

    def cropped(self, window: Window) -> Shot:
        pixels = self.pixels[window.within(self.depth.whole)]
        return replace(self, pixels=pixels, depth=self.depth.cropped(window))

    def emptied(self) -> Shot:
        """The same camera, with nothing before it."""
        depth = replace(self.depth, nearness=np.zeros_like(self.depth.nearness))
        return replace(self, pixels=np.zeros_like(self.pixels), depth=depth)

    def facing_up(self) -> Floats:
        """1 where a surface is level, and 0 where it is upright."""
        nearness, (height, width) = self.depth.nearness, self.depth.nearness.shape
        # A plane in the scene is one in column, row and nearness too.
        across, down = (slope / 2 for slope in slopes(nearness))
        y, x = np.ogrid[:height, :width]
        rest = nearness - across * x.astype(np.float32) - down * y.astype(np.float32)
        a, b, c, d = self.depth.projection[:, :3].astype(np.float32)[..., None, None]
        normal = a * across + b * down - c + d * rest
        up = (np.array(self.up) / np.linalg.norm(self.up)).astype(np.float32)[:, None, None]
        return np.abs((normal * up).sum(0)) / np.sqrt((normal * normal).sum(0) + 1e-30)
