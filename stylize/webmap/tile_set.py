"""What the three containers of tiles have in common."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any, Protocol

from .cutting import Address
from .mercator import SIDE, Bounds, Level

FORMAT = 1
KEY = "geotoon"
"""The part of a tile set's metadata that says how it was made."""


@dataclass(frozen=True)
class Description:
    """All that a tile set says of itself. Its texts are plain."""

    name: str
    credits: str
    summary: str
    bounds: Bounds
    zooms: range
    encoding: str
    tags: dict[str, str]

    @property
    def degrees(self) -> tuple[float, ...]:
        """These formats cannot cross the antimeridian, so such an area has all longitudes."""
        west, south, east, north = (round(edge, 7) for edge in self.bounds.degrees)
        return (
            (west, south, east, north) if -180 <= west <= east <= 180 else (-180, south, 180, north)
        )

    @property
    def centre(self) -> tuple[float, float, int]:
        """A longitude, a latitude, and the last zoom at which the whole area fits on a screen."""
        west, south, east, north = self.bounds.degrees
        sides = {zoom: max(Level.covering(self.bounds, zoom).window[2:]) for zoom in self.zooms}
        zoom = max((z for z, side in sides.items() if side <= 4 * SIDE), default=self.zooms[0])
        return round(((west + east) / 2 + 180) % 360 - 180, 7), round((south + north) / 2, 7), zoom

    def metadata(self) -> dict[str, Any]:
        """Under the names that MBTiles, PMTiles and TileJSON share."""
        return {
            "name": self.name,
            # Viewers show these two as HTML.
            "attribution": html.escape(self.credits, quote=False),
            "description": html.escape(self.summary, quote=False),
            "format": self.encoding,
            "type": "overlay",
            "minzoom": self.zooms[0],
            "maxzoom": self.zooms[-1],
            "bounds": self.degrees,
            "center": self.centre,
            KEY: {"format": FORMAT, **self.tags},
        }


class TileSet(Protocol):
    """A container being written. Its methods raise `OSError` when the disk refuses."""

    def add(self, address: Address, data: bytes) -> None:
        """Take the file of one tile."""

    def finish(self, description: Description) -> None:
        """Complete the container."""

    def close(self) -> None:
        """Let go of it, complete or not."""
