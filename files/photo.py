"""Reads plain photos as a viewer shows them: upright, and in sRGB."""

from __future__ import annotations

import io
from contextlib import suppress
from typing import Callable

import numpy as np
import rasterio
from PIL import ExifTags, Image, ImageCms, ImageOps
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from ..stylize.errors import SourceError
from ..stylize.pipeline.source import ArraySource
from ..stylize.raster.grid import Window
from ..stylize.raster.pixels import Pixels
from .dataset import FileSource, georeference

# `Image.open` would refuse the photos of a 200-megapixel camera.
READERS: dict[str, Callable[[str], Image.Image]] = {
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "WEBP": WebPImageFile,
    "GTiff": TiffImageFile,
}


def is_photo(dataset: rasterio.DatasetReader) -> bool:
    """Whether a file is an 8-bit picture with no place on a map."""
    if georeference(dataset) or dataset.driver not in READERS or dataset.dtypes[0] != "uint8":
        return False
    if dataset.driver != "GTiff":
        return True
    # A TIFF may be of any size, so it is read whole only if it must be turned.
    with suppress(SyntaxError, OSError), TiffImageFile(dataset.name) as image:
        return image.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return False


class PhotoSource(FileSource):
    """A photo, held in memory."""

    def __init__(self, dataset: rasterio.DatasetReader) -> None:
        super().__init__(dataset)
        try:
            with READERS[dataset.driver](dataset.name) as file:
                image = ImageOps.exif_transpose(file).convert("RGBA")
                profile = file.info.get("icc_profile") if file.mode.startswith("RGB") else None
        except (OSError, SyntaxError) as error:
            raise SourceError(f"{dataset.name} is damaged or cut short: {error}") from error
        if profile:
            # Viewers, too, show a photo whose profile is broken as sRGB.
            with suppress(ImageCms.PyCMSError):
                srgb = ImageCms.createProfile("sRGB")
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, inPlace=True)
        self._picture = ArraySource(np.asarray(image))
        self.width, self.height = image.size

    def read(self, window: Window) -> Pixels:
        return self._picture.read(window)
