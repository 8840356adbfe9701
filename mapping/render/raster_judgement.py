"""Applies `Reading`, the command line's judgement of a file, to a private copy of a layer."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np
from qgis.core import (
    QgsMapLayer,
    QgsMapSettings,
    QgsMultiBandColorRenderer,
    QgsRasterLayer,
    QgsSingleBandGrayRenderer,
)

from ...stylize.analysis.collar import Fill
from ...stylize.analysis.reading import Reading, parse_nodata
from ...stylize.progress import Report
from ..i18n import tr
from .blank_pixels import BlankPixels, ignore_declared_nodata, show_bands, stretch_bands
from .gdal_file import GdalFile
from .photo_resampling import magnification
from .recipe import Recipe

REMEMBERED = 64

_judged: dict[tuple[Any, ...], Any] = {}
"""The preview asks after every pan, and finding a collar reads the whole file."""
_judged_lock = threading.Lock()


class Judgement(NamedTuple):
    """What to hide of a layer, and what to tell the user of that."""

    blanks: Sequence[BlankPixels] = ()
    notices: Sequence[str] = ()


def judge(layer: QgsMapLayer, recipe: Recipe, view: QgsMapSettings, report: Report) -> Judgement:
    """The layer's symbology stands, unless the recipe has bands or is for a bare file."""
    if layer.providerType() != "gdal" or layer.renderer() is None:
        return Judgement()
    if (file := GdalFile.open(layer.source())) is None or file.bands[0].dtype == "complex":
        return Judgement()
    restyled = bool(recipe.bands or recipe.bare_file)
    shown = recipe.bands if restyled else _shown_bands(layer, file)
    nodata = parse_nodata(recipe.nodata) if recipe.nodata else None
    reading = Reading(file, shown, nodata, report)

    def remembered(part: str) -> Any:
        return _remembered(
            layer.source(), (part, *reading.bands, nodata), lambda: getattr(reading, part)
        )

    alpha_band = layer.renderer().alphaBand()
    if 0 < alpha_band <= len(file.bands) and file.bands[alpha_band - 1].role == "alpha":
        alpha_band = remembered("alpha")[0] or -1
    if restyled and not reading.has_palette:
        _restyle(layer, reading.bands, *remembered("range"))
    layer.renderer().setAlphaBand(alpha_band)

    fills: list[Fill] = []
    if nodata is not None:
        ignore_declared_nodata(layer)
        fills = reading.declared
    elif _is_picture(layer) and not _has_user_nodata(layer):
        found = remembered("fills") if restyled else reading.declared + remembered("collars")
        # In one band, QGIS's own rule for the declared value is the same as ours.
        colour = len(set(reading.bands)) == 3 or reading.first.dtype == "uint8"
        fills = [fill for fill in found if colour or fill.value != reading.first.nodata]
        if colour and reading.declared:
            ignore_declared_nodata(layer)
    zoom = magnification(layer, view)
    remedy = tr("To draw it, give the layer another nodata value on its Transparency tab.")
    remedy = tr("To draw it, set Nodata to none.") if restyled else remedy
    guessed = [fill for fill in fills if nodata is None and fill.value != reading.first.nodata]
    return Judgement(
        [BlankPixels(layer, file, reading.bands, fill, zoom) for fill in fills],
        [f"{reading.describe(fill)} {remedy}" for fill in guessed],
    )


def _is_picture(layer: QgsRasterLayer) -> bool:
    """In a palette or a colour ramp, every value has the colour that someone gave it."""
    return isinstance(layer.renderer(), (QgsMultiBandColorRenderer, QgsSingleBandGrayRenderer))


def _shown_bands(layer: QgsRasterLayer, file: GdalFile) -> list[int]:
    renderer, bands = layer.renderer(), []
    if isinstance(renderer, QgsMultiBandColorRenderer):
        bands = [renderer.redBand(), renderer.greenBand(), renderer.blueBand()]
    elif isinstance(renderer, QgsSingleBandGrayRenderer):
        bands = renderer.usesBands()
    bands = [band for band in bands if 0 < band <= len(file.bands)]
    return bands if len(bands) == 3 else bands[:1] or [1]


def _has_user_nodata(layer: QgsRasterLayer) -> bool:
    """Whether anything on the layer's Transparency tab says what is nodata."""
    provider, listed = layer.dataProvider(), layer.renderer().rasterTransparency()
    return (listed is not None and not listed.isEmpty()) or any(
        provider.userNoDataValues(band)
        or (provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band))
        for band in range(1, layer.bandCount() + 1)
    )


def _restyle(layer: QgsRasterLayer, bands: list[int], black: np.ndarray, white: np.ndarray) -> None:
    opacity = layer.opacity()
    show_bands(layer, bands)
    layer.setOpacity(opacity)
    if inverted := bool(black[0] > white[0]):
        black, white = white, black
    layer.hueSaturationFilter().setInvertColors(inverted)
    # QGIS rounds down, so half a level makes it round to the nearest.
    half = (white - black) / 510
    stretch_bands(layer, np.resize(black - half, 3).tolist(), np.resize(white - half, 3).tolist())


def _remembered(source: str, question: tuple[Any, ...], answer: Callable[[], Any]) -> Any:
    state = None
    with suppress(OSError, ValueError):
        state = Path(source).stat().st_mtime_ns
    key = source, state, *question
    if (known := _judged.get(key)) is None:
        known = answer()
        with _judged_lock:
            if len(_judged) >= REMEMBERED:
                del _judged[next(iter(_judged))]
            _judged[key] = known
    return known
