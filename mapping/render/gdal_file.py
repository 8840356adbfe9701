"""A raster that QGIS's own GDAL has open, for the judgements that the command line makes too."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...stylize.analysis.raster_file import BAND_DOMAINS, Band, credit_in
from ...stylize.errors import SourceError
from ...stylize.raster.grid import Window
from ..gdal_io import gdal_errors
from ..i18n import tr


class GdalFile:
    """A `RasterFile`."""

    def __init__(self, dataset: gdal.Dataset) -> None:
        self.dataset, self.name = dataset, Path(dataset.GetDescription()).name.partition("?")[0]
        self.width, self.height = dataset.RasterXSize, dataset.RasterYSize
        self.placed = bool(
            dataset.GetGeoTransform(can_return_null=True)
            or dataset.GetGCPCount()
            or dataset.GetMetadata("RPC")
        )
        self.bands = [self._describe(number + 1) for number in range(dataset.RasterCount)]

    @classmethod
    def open(cls, source: str) -> GdalFile | None:
        with gdal_errors():
            if (dataset := gdal.Open(source)) is not None and dataset.RasterCount:
                return cls(dataset)
        return None

    @property
    def credit(self) -> str:
        return credit_in({k: _as_bytes(v) for k, v in self.dataset.GetMetadata().items()})

    def values(
        self, bands: Sequence[int], window: Window, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        shape = shape or (window.height, window.width)
        read = self.dataset.GetRasterBand
        return np.stack(
            [self._read(read(n), self.bands[n - 1].dtype, window, shape) for n in bands]
        )

    def mask(self, window: Window) -> np.ndarray | None:
        band = self.dataset.GetRasterBand(1)
        if band.GetMaskFlags() != gdal.GMF_PER_DATASET:
            return None
        return self._read(band.GetMaskBand(), "uint8", window, (window.height, window.width))

    def _read(
        self, band: gdal.Band, dtype: str, window: Window, shape: tuple[int, int]
    ) -> np.ndarray:
        with gdal_errors() as errors:
            data = band.ReadRaster(*window, shape[1], shape[0])
        if errors:
            raise SourceError(tr("A layer is damaged or cannot be read: {}").format(errors[0]))
        return np.frombuffer(data, dtype).reshape(shape)

    def _describe(self, number: int) -> Band:
        band, tags = self.dataset.GetRasterBand(number), self.dataset.GetMetadata("IMAGE_STRUCTURE")
        for domain in BAND_DOMAINS:
            tags.update(band.GetMetadata(domain))
        kind = gdal.GetDataTypeName(band.DataType).lower().replace("byte", "uint8")
        return Band(
            _as_bytes(band.GetDescription()).decode(errors="replace"),
            gdal.GetColorInterpretationName(band.GetColorInterpretation()).lower(),
            "complex" if kind.startswith("c") else kind,
            band.GetNoDataValue(),
            tags,
        )


def list_files(name: str) -> list[str]:
    """The files of a raster or vector dataset, or none if it does not open."""
    with gdal_errors():
        if (dataset := gdal.OpenEx(name)) is not None:
            return dataset.GetFileList() or []
    return []


def _as_bytes(text: str | bytes) -> bytes:
    """GDAL gives what is not UTF-8 as bytes, or with surrogates, depending on its version."""
    return text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
