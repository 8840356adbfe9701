"""The pixels of a raster layer that hold no data, where QGIS by itself would judge otherwise.

QGIS draws a collar that the file does not declare, and hides a pixel of which one band has the
nodata value. Here a plain copy of the layer is rendered beside it, and `collar.filled` decides.
"""

from __future__ import annotations

import math
import uuid
import weakref
from collections.abc import Sequence
from typing import Callable

import numpy as np
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsContrastEnhancement,
    QgsMapLayer,
    QgsMultiBandColorRenderer,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QCoreApplication

from ...stylize.analysis.binary_morphology import dilate
from ...stylize.analysis.collar import MARGIN, Fill, filled
from ...stylize.raster.pixels import Pixels
from .gdal_file import GdalFile
from .photo_resampling import MAGNIFIED

MOST_ZOOM = 6
MIDDLE = 127
"""The level at which a fill is rendered, unless the bands have 8 bits."""


class BlankPixels:
    """One fill of one layer. `zoom` is the number of rendered pixels to one of the file."""

    def __init__(
        self, layer: QgsRasterLayer, file: GdalFile, bands: Sequence[int], fill: Fill, zoom: float
    ) -> None:
        self.zoom, dtype = min(max(round(zoom), 1), MOST_ZOOM), file.bands[bands[0] - 1].dtype
        # With the same geometry as the layer, QGIS samples both alike.
        self._values = _plain_layer(layer.source(), layer, list(bands))
        # Smoothing mixes a fill into its neighbours, unless GDAL knows it for nodata.
        mixes = zoom > MAGNIFIED and fill.value != file.bands[bands[0] - 1].nodata
        self._bleed = min(math.ceil(zoom), MARGIN * self.zoom) * mixes
        self._level = fill.value if dtype == "uint8" else MIDDLE
        if dtype != "uint8":
            step = max(abs(fill.value) * 1e-6, 1e-30) if dtype.startswith("float") else 1.0
            low, high = fill.value - (MIDDLE + 0.5) * step, fill.value + (MIDDLE + 0.5) * step
            stretch_bands(self._values, [low] * 3, [high] * 3)
        self._zone = None
        if fill.zone is not None:
            name = _save_zone(fill.zone, file)
            weakref.finalize(self, gdal.Unlink, name)
            self._zone = _plain_layer(name, layer, [1])

    def find(self, render: Callable[[QgsMapLayer], Pixels]) -> np.ndarray | None:
        """Where the fill is, given a way to render a layer alone."""
        zone = None
        if self._zone is not None and not (zone := render(self._zone)[..., 0] > 0).any():
            return None
        pixels = render(self._values)
        values = np.moveaxis(pixels[..., :3], 2, 0)
        # Beyond the layer there is no fill, though its fringe may run on to the edge.
        values = np.where(pixels[..., 3] > 0, values, np.uint8(MIDDLE - 1))
        return dilate(filled(values, self._level, zone, self.zoom), self._bleed)


def stretch_bands(layer: QgsRasterLayer, black: Sequence[float], white: Sequence[float]) -> None:
    """Set the values that a layer with a multiband renderer shows as black and as white."""
    renderer = layer.renderer()
    setters = (
        renderer.setRedContrastEnhancement,
        renderer.setGreenContrastEnhancement,
        renderer.setBlueContrastEnhancement,
    )
    for set_enhancement, low, high in zip(setters, black, white):
        # With an integer type, QGIS would clamp both ends to its range.
        enhancement = QgsContrastEnhancement(Qgis.DataType.Float64)
        enhancement.setContrastEnhancementAlgorithm(
            QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
        )
        enhancement.setMinimumValue(float(low))
        enhancement.setMaximumValue(float(high))
        set_enhancement(enhancement)


def show_bands(layer: QgsRasterLayer, bands: Sequence[int]) -> None:
    """Render one band as grey, or three as colour, as they are."""
    layer.setRenderer(
        QgsMultiBandColorRenderer(layer.dataProvider(), *[*bands, *bands, *bands][:3])
    )


def ignore_declared_nodata(layer: QgsRasterLayer) -> None:
    """Have QGIS draw the pixels that have the file's nodata value."""
    for band in range(1, layer.bandCount() + 1):
        layer.dataProvider().setUseSourceNoDataValue(band, False)


def _plain_layer(source: str, like: QgsRasterLayer, bands: list[int]) -> QgsRasterLayer:
    options = QgsRasterLayer.LayerOptions(False)
    options.skipCrsValidation = True
    layer = QgsRasterLayer(source, "", "gdal", options)
    layer.setCrs(like.crs())
    show_bands(layer, bands)
    ignore_declared_nodata(layer)
    layer.setResamplingStage(Qgis.RasterResamplingStage.ResampleFilter)
    layer.resampleFilter().setZoomedInResampler(None)
    layer.resampleFilter().setZoomedOutResampler(None)
    # A task's thread has no event loop in which the layer could be deleted.
    layer.moveToThread(QCoreApplication.instance().thread())
    return layer


def _save_zone(zone: np.ndarray, file: GdalFile) -> str:
    """A raster in memory with the place of the file, whatever kind of place that is."""
    name, (rows, columns) = f"/vsimem/geotoon-{uuid.uuid4()}.tif", zone.shape
    small = gdal.Translate("", file.dataset, format="VRT", width=columns, height=rows)
    saved = gdal.GetDriverByName("GTiff").Create(name, columns, rows)
    saved.WriteRaster(0, 0, columns, rows, (zone * np.uint8(255)).tobytes())
    if transform := small.GetGeoTransform(can_return_null=True):
        saved.SetGeoTransform(transform)
        saved.SetProjection(small.GetProjection())
    elif small.GetGCPCount():
        saved.SetGCPs(small.GetGCPs(), small.GetGCPProjection())
    elif rpc := small.GetMetadata("RPC"):
        saved.SetMetadata(rpc, "RPC")
    else:
        saved.SetGeoTransform((0, file.width / columns, 0, 0, 0, -file.height / rows))
    return name
