"""What a picture viewer does and GDAL does not: turns a photo upright, and converts it to sRGB."""

from __future__ import annotations

import base64
import io
from contextlib import suppress
from dataclasses import dataclass
from typing import Callable

import numpy as np
import rasterio
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from ..stylize.raster.grid import Window
from ..stylize.raster.pixels import Pixels, with_alpha

# Editors leave megabytes of XMP in a PNG, and Pillow stops at one.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY

HEADER_READERS: dict[str, Callable[[str], Image.Image]] = {
    "PNG": PngImagePlugin.PngImageFile,
    "WEBP": WebPImageFile,
    "GTiff": TiffImageFile,
}
"""GDAL tells the orientation of a JPEG only. `Image.open` would refuse a large picture."""


@dataclass(frozen=True)
class Orientation:
    """An EXIF orientation, from 1 to 8, of a file that is stored at some size."""

    code: int
    width: int
    height: int

    @classmethod
    def of(cls, dataset: rasterio.DatasetReader) -> Orientation:
        code = dataset.tags().get("EXIF_Orientation", "1")
        if reader := HEADER_READERS.get(dataset.driver):
            with suppress(SyntaxError, OSError, ValueError), reader(dataset.name) as image:
                # The PNG reader's own method would decode every pixel.
                code = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        known = str(code) in list("12345678")
        return cls(int(code) if known else 1, dataset.width, dataset.height)

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.code > 4 else (self.width, self.height)

    def read(self, read_stored: Callable[[Window], Pixels], window: Window) -> Pixels:
        """A window of the upright picture."""
        x, y, width, height = window
        if self.code > 4:
            x, y, width, height = y, x, height, width
        mirrored, flipped = self.code in (2, 3, 7, 8), self.code in (3, 4, 6, 7)
        x = self.width - x - width if mirrored else x
        y = self.height - y - height if flipped else y
        pixels = read_stored(Window(x, y, width, height))
        pixels = pixels[:: -1 if flipped else 1, :: -1 if mirrored else 1]
        return np.ascontiguousarray(pixels.swapaxes(0, 1) if self.code > 4 else pixels)


def srgb_converter(dataset: rasterio.DatasetReader) -> Callable[[Pixels], Pixels] | None:
    """Converts RGBA from the file's colour profile. Viewers, too, ignore one that is broken."""
    profile = base64.b64decode(dataset.tags(ns="COLOR_PROFILE").get("SOURCE_ICC_PROFILE", ""))
    if dataset.driver == "WEBP":
        # Most builds of GDAL read no metadata from WebP.
        with suppress(SyntaxError, OSError), WebPImageFile(dataset.name) as image:
            profile = image.info.get("icc_profile") or b""
    try:
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, "RGB", "RGB")
    except ImageCms.PyCMSError:
        return None

    def convert(pixels: Pixels) -> Pixels:
        colour = transform.apply(Image.fromarray(pixels).convert("RGB"))
        return with_alpha(np.asarray(colour), pixels[..., 3])

    return convert
