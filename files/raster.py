"""Reads any raster as 8-bit RGBA."""

from __future__ import annotations

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import RasterioIOError

from ..stylize.analysis.value_range import display_range, is_transparency
from ..stylize.errors import SourceError
from ..stylize.raster.grid import Layout, Tiling, Window
from ..stylize.raster.pixels import Pixels
from .dataset import FileSource

PATCHES = Layout(256)
PATCH_COUNT = 32


class RasterSource(FileSource):
    """An open dataset, with one stretch and one choice of bands for the whole job."""

    def __init__(self, dataset: rasterio.DatasetReader, bands: tuple[int, ...] = ()) -> None:
        self._dataset = dataset
        super().__init__(dataset)
        self._bands = list(bands) or colour_bands(dataset)
        if len(self._bands) not in (1, 3) or not set(self._bands) <= set(dataset.indexes):
            raise SourceError(f"Choose one band or three, each from 1 to {dataset.count}.")
        if dataset.dtypes[self._bands[0] - 1].startswith("complex"):
            raise SourceError(f"{dataset.name} holds complex numbers; convert it to amplitudes.")
        self._alpha, self._opaque = self._find_alpha()
        self._palette = self._find_palette()
        self._range = self._find_range()

    def read(self, window: Window) -> Pixels:
        values = self._values(self._bands, window)
        alpha = self._coverage(values, window)
        if self._palette is not None:
            pixels = self._palette[values[0]]
            pixels[..., 3] = np.minimum(pixels[..., 3], alpha)
            return pixels
        if self._range is not None:
            black, white = (end[:, None, None] for end in self._range)
            scaled = (np.where(alpha > 0, values, black) - black) * (255 / (white - black))
            values = np.rint(scaled.clip(0, 255))
        pixels = np.empty((*alpha.shape, 4), np.uint8)
        for band in range(3):
            pixels[..., band] = values[band % len(values)]
        pixels[..., 3] = alpha
        return pixels

    def _values(self, bands: list[int], window: Window, masks: bool = False) -> np.ndarray:
        read = self._dataset.read_masks if masks else self._dataset.read
        try:
            return read(bands, window=rasterio.windows.Window(*window))
        except RasterioIOError as error:
            cause = error.__cause__ or error
            raise SourceError(f"{self._dataset.name} is damaged or cut short: {cause}") from error

    def _coverage(self, values: np.ndarray, window: Window) -> Pixels:
        """Alpha from the alpha band, the mask, the nodata value and NaN together."""
        alpha = np.full(values.shape[1:], 255, np.uint8)
        if self._alpha:
            share = np.nan_to_num(self._values([self._alpha], window)[0]) * (255 / self._opaque)
            alpha = np.rint(share.clip(0, 255)).astype(np.uint8)
        flags = self._dataset.mask_flag_enums[self._bands[0] - 1]
        if MaskFlags.all_valid not in flags and MaskFlags.alpha not in flags:
            # One band at the nodata value is only a saturated colour; it takes all of them.
            alpha[~self._values(self._bands, window, masks=True).any(axis=0)] = 0
        if values.dtype.kind == "f":
            alpha[~np.isfinite(values).all(axis=0)] = 0
        return alpha

    def _patches(self) -> list[Window]:
        return Tiling(self.width, self.height, PATCHES).scattered()

    def _find_alpha(self) -> tuple[int, float]:
        """The band that truly is transparency, or 0, and its value for opaque."""
        roles = self._dataset.colorinterp
        band = roles.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in roles else 0
        if not band or band in self._bands:
            return 0, 255
        samples = []
        for patch in self._patches():
            if (values := self._values([band], patch)).any():
                samples.append(np.nan_to_num(values.ravel()))
            if len(samples) == PATCH_COUNT:
                break
        sample = np.concatenate(samples or [np.full(1, 255)])
        opaque = 255 if sample.dtype == np.uint8 else float(sample.max())
        return (band if is_transparency(sample) else 0), opaque

    def _find_palette(self) -> Pixels | None:
        band = self._bands[0]
        if len(self._bands) > 1 or self._dataset.colorinterp[band - 1] != ColorInterp.palette:
            return None
        palette = np.zeros((2**16, 4), np.uint8)
        for index, colour in self._dataset.colormap(band).items():
            palette[index] = colour
        return palette

    def _find_range(self) -> tuple[np.ndarray, np.ndarray] | None:
        if self._palette is not None or self._dataset.dtypes[self._bands[0] - 1] == "uint8":
            return None
        samples = []
        for patch in self._patches():
            values = self._values(self._bands, patch)
            if (valid := self._coverage(values, patch) > 0).any():
                samples.append(values[:, valid])
            if len(samples) == PATCH_COUNT:
                break
        return display_range(np.hstack(samples or [np.zeros((len(self._bands), 1))]))


def colour_bands(dataset: rasterio.DatasetReader) -> list[int]:
    """The bands to show: those that the file calls red, green and blue, if it does."""
    described = [(text or "").strip().lower() for text in dataset.descriptions]
    for names in (described, [role.name for role in dataset.colorinterp]):
        if {"red", "green", "blue"} <= set(names):
            return [names.index(colour) + 1 for colour in ("red", "green", "blue")]
    if dataset.count > 4:
        raise SourceError(
            f"{dataset.name} has {dataset.count} bands and does not say which are red, green and "
            "blue; choose them, as in --bands 3,2,1."
        )
    return [1, 2, 3] if dataset.count >= 3 else [1]
