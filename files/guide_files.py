"""Gives vector files and rasters of heights their roles, and makes guides of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple, Union

import numpy as np
import rasterio

from ..stylize.errors import SourceError
from ..stylize.guides.guide_layers import MARGIN_METRES, GuideLayer, Guides
from ..stylize.guides.roles import (
    FEATURE_ROLES,
    HEIGHT,
    can_draw,
    checked_role,
    guess_role,
    role_in_name,
    role_named,
)
from .file_source import PlacedSource
from .height_file import HeightFile
from .vector_layers import VectorLayer, files_of, is_vector, layers_in

GuideName = Union[str, PathLike[str], tuple[str, Union[str, PathLike[str]]]]
"""A file, "ROLE=FILE", or a role and a file."""


class RoleLayer(NamedTuple):
    """A layer that has a role. `info` is what pyogrio says of it."""

    layer: VectorLayer
    role: str
    guessed: bool
    info: dict[str, Any]


class GuideFiles:
    """The layers of some files, with their roles. Opening them reads no features."""

    def __init__(self, names: Sequence[GuideName]) -> None:
        self.layers: list[RoleLayer] = []
        self.files: list[Path] = []
        self.notices: list[str] = []
        self._heights: HeightFile | None = None
        for role, path in map(role_and_path, names):
            if role == HEIGHT or (not role and not is_vector(path)):
                self._add_heights(path, "a raster" if role else "a vector file or a raster")
            else:
                self._add_vectors(path, role)

    @classmethod
    def of_input(cls, path: str | PathLike[str], guides: Sequence[GuideName]) -> GuideFiles:
        """A vector input is its own first guide, unless it is among the guides already."""
        is_listed = Path(path).resolve() in (Path(role_and_path(n)[1]).resolve() for n in guides)
        return cls(guides if is_listed else [Path(path), *guides])

    def attach(self, source: PlacedSource) -> None:
        """Make these the guides of a source."""
        place, size = source.georeference, (source.width, source.height)
        if not ("transform" in place and source.ground.metres):
            raise SourceError("Guides need a picture that has a CRS and a geotransform.")
        source.guides = self.on(place["crs"], place["transform"], size, source.ground.metres)
        source.files += tuple(self.files)

    def on(
        self, crs: rasterio.CRS, transform: rasterio.Affine, size: tuple[int, int], metres: float
    ) -> Guides:
        """The guides of a picture of a size, whose pixels span `metres`."""
        margin = MARGIN_METRES / metres
        corners = [
            transform * (x, y)
            for x in (-margin, size[0] + margin)
            for y in (-margin, size[1] + margin)
        ]
        bounds = (*np.min(corners, 0), *np.max(corners, 0))
        layers = [
            GuideLayer(layer.name, role, partial(layer.records, info, crs, bounds), guessed)
            for layer, role, guessed, info in self.layers
        ]
        heights, notices = None, [*self.notices]
        if self._heights:
            heights = partial(self._heights.read, crs, transform)
            if self._heights.misses(crs, bounds):
                notices.append(f"{self._heights.path} has no heights in this area.")
        return Guides(transform.to_gdal(), layers, heights, notices)

    def _add_heights(self, path: str, expected: str) -> None:
        heights = HeightFile(path, expected)
        if self._heights:
            raise SourceError(
                f"Give one raster of heights, and not both {self._heights.path} and {path}."
            )
        self._heights = heights
        self.files += heights.files

    def _add_vectors(self, path: str, role: str) -> None:
        if not (layers := layers_in(path)):
            raise SourceError(f"{path} has no geometries. A table keeps them in a column, WKT.")
        found = []
        for layer in _named_for(role, layers) or layers:
            info = layer.info()
            own = role or guess_role(layer.name, layer.dimension, info["fields"])
            if not own and len(layers) == 1:
                own = guess_role(Path(path).stem, layer.dimension, ())
            if not own:
                self.notices.append(
                    f'The layer "{layer.name}" of {path} has no role, and is left out.'
                )
            elif not info["crs"]:
                raise SourceError(
                    f'The layer "{layer.name}" of {path} has no CRS. Save it with one, which a '
                    "Shapefile or a CSV file keeps in a .prj file of the same name."
                )
            elif can_draw(role_named(own), layer.dimension):
                found.append(RoleLayer(layer, own, not role, info))
        if not found and role:
            raise SourceError(f"{path} has no layer whose geometry can be drawn as {role}.")
        if not found:
            raise SourceError(
                f"Nothing in {path} tells what it shows. Give it a role, as in "
                f"--guide buildings={path}. The roles are {', '.join(FEATURE_ROLES)}."
            )
        self.layers += found
        self.files += files_of(path)


def _named_for(role: str, layers: list[VectorLayer]) -> list[VectorLayer]:
    wanted = role_named(role)
    return [layer for layer in layers if wanted is not None and role_in_name(layer.name) == wanted]


def role_and_path(name: GuideName) -> tuple[str, str]:
    """The role is "" if it is left to be guessed."""
    if isinstance(name, tuple):
        return checked_role(name[0]), fspath(name[1])
    role, equals, path = fspath(name).partition("=")
    has_role = isinstance(name, str) and equals and role.isalpha() and not Path(name).exists()
    return (checked_role(role), path) if has_role else ("", fspath(name))
