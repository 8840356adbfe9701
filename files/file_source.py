"""Reads any raster or photo as 8-bit RGBA."""

from __future__ import annotations

from typing import Any

import numpy as np
import rasterio

from ..stylize.analysis.reading import Reading
from ..stylize.pipeline.input_files import files_behind
from ..stylize.pipeline.source import Source
from ..stylize.raster.grid import Window
from ..stylize.raster.pixels import Pixels
from ..stylize.raster.resampling import pixel_aspect
from .dataset import credit, georeference, ground, list_files
from .viewing import Orientation, srgb_converter


class PlacedSource(Source):
    """A source whose result rasterio can put in its place."""

    georeference: dict[str, Any]


class FileSource(PlacedSource):
    """An open dataset, with one stretch and one choice of bands for the whole job."""

    def __init__(self, dataset: rasterio.DatasetReader, reading: Reading) -> None:
        self._reading = reading
        self.georeference = georeference(dataset)
        self.placed = bool(self.georeference)
        size = dataset.width, dataset.height
        self._orientation = Orientation(1, *size) if self.placed else Orientation.of(dataset)
        self.width, self.height = self._orientation.upright_size
        degrees = bool(dataset.crs and dataset.crs.is_geographic)
        self.aspect = pixel_aspect(dataset.get_transform(), *size, degrees)
        self.files = tuple(files_behind(dataset.files, list_files))
        self.attribution = credit(dataset)
        self._palette = _palette(dataset, reading.bands[0]) if reading.has_palette else None
        self._to_srgb = srgb_converter(dataset) if reading.bands == [1, 2, 3] else None
        # A photo with a colour profile has been graded already.
        graded = self._to_srgb and reading.first.dtype == "uint16"
        self._range = (np.zeros(3), np.full(3, 65535)) if graded else reading.range
        if reading.stretched and not graded:
            self.value_range = tuple(np.ravel(self._range).tolist())
        self.ground = ground(dataset)

    def raw_sample(self) -> np.ndarray:
        """Valid values, as bands × pixels, for finding one stretch for several files."""
        return self._reading.sample(self._reading.fills)

    def read(self, window: Window) -> Pixels:
        pixels = self._orientation.read(self._read_stored, window)
        return self._to_srgb(pixels) if self._to_srgb else pixels

    def notices(self) -> list[str]:
        reading = self._reading
        undeclared = [fill for fill in reading.fills if fill not in reading.declared]
        return [f"{reading.describe(fill)} To draw it, give --nodata none." for fill in undeclared]

    def _read_stored(self, window: Window) -> Pixels:
        values, alpha = self._reading.read(window, self._reading.fills)
        if self._palette is not None:
            pixels = self._palette[values[0]]
            pixels[..., 3] = np.minimum(pixels[..., 3], alpha)
            return pixels
        black, white = np.reshape(self.value_range or self._range, (2, -1, 1, 1))
        if values.dtype != np.uint8 or black.any() or (white != 255).any():
            scaled = (np.where(alpha > 0, values, black) - black) * (255 / (white - black))
            values = np.rint(scaled.clip(0, 255))
        pixels = np.empty((*alpha.shape, 4), np.uint8)
        for band in range(3):
            pixels[..., band] = values[band % len(values)]
        pixels[..., 3] = alpha
        return pixels


def _palette(dataset: rasterio.DatasetReader, band: int) -> Pixels:
    palette = np.zeros((2**16, 4), np.uint8)
    for index, colour in dataset.colormap(band).items():
        palette[index] = colour
    return palette
