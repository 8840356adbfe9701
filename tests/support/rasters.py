"""Raster files, through rasterio."""

import numpy as np
import rasterio
from rasterio.transform import from_origin

PLACE = {"crs": "EPSG:32633", "transform": from_origin(500000, 6000000, 0.5, 0.5)}


def write(path, pixels, roles=None, mask=None, colours=None, names=None, place=PLACE, **profile):
    bands = np.moveaxis(np.atleast_3d(pixels), 2, 0)
    count, height, width = bands.shape
    shape = {"width": width, "height": height, "count": count, "dtype": bands.dtype}
    with rasterio.open(path, "w", **{"driver": "GTiff", **shape, **place, **profile}) as dataset:
        if roles:
            dataset.colorinterp = [rasterio.enums.ColorInterp[role] for role in roles]
        if colours:
            dataset.write_colormap(1, colours)
        if names:
            dataset.descriptions = names
        dataset.write(bands)
        if mask is not None:
            dataset.write_mask(mask)
    return path


def read(path):
    with rasterio.open(path) as dataset:
        return np.moveaxis(dataset.read(), 0, 2)
