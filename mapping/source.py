"""The map as a source of tiles."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Callable, TypeVar

from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsGeometry,
    QgsMapLayer,
    QgsMapRendererCustomPainterJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QDateTime, QPointF, Qt
from qgis.PyQt.QtGui import (
    QColor,
    QImage,
    QPaintDevice,
    QPainter,
    QPainterPath,
    QPicture,
    QPolygonF,
)

from ..stylize.engine import Pixels
from ..stylize.errors import Cancelled, SourceError
from ..stylize.grid import Window
from ..stylize.source import Source
from .compat import draw_only_labels
from .gdal_io import gdal_errors
from .i18n import tr
from .images import blank_image, to_image, to_pixels
from .labels import has_labels, prepare_for_labelling, replay
from .network import NOT_FOUND, failed_requests
from .recipe import Recipe
from .snapshot import attribution, files_of, snapshot

D = TypeVar("D", bound=QPaintDevice)

RETRY_SECONDS = (0.0, 0.5, 2.0)
SYMBOL_REACH = 128
"""A feature this many pixels outside a tile may still have its symbol inside."""


class MapSource(Source):
    """Made on the main thread, from copies of the layers; read in a task."""

    def __init__(
        self, recipe: Recipe, project: QgsProject, spares: Mapping[str, QgsMapLayer] | None = None
    ) -> None:
        """`spares` stand in, by id, for layers that the project does not have."""
        self.recipe, self._frame = recipe, recipe.frame
        self.width, self.height = self._frame.width, self._frame.height
        self.aspect = self._frame.aspect
        layers = {i: project.mapLayer(i) or (spares or {}).get(i) for i in recipe.layers}
        if None in layers.values():
            raise SourceError(tr("A layer that this cartoon is made from is not in the project."))
        self.attribution, self.files = attribution(layers.values()), files_of(layers.values())
        styles = project.mapThemeCollection().mapThemeStyleOverrides(recipe.theme)
        copies = {i: snapshot(layer, styles.get(i, "")) for i, layer in layers.items()}
        self._drawn = [copy for i, copy in copies.items() if i not in recipe.crisp]
        self._crisp = [copy for i, copy in copies.items() if i in recipe.crisp]
        self._labelled = [
            prepare_for_labelling(snapshot(layers[i], styles.get(i, "")))
            for i, copy in copies.items()
            if recipe.labels and has_labels(copy)
        ]
        self._settings = _map_settings(recipe, project)
        # Vectors alone are artwork on a sheet of paper. Around a raster there is only nodata.
        on_paper = not any(isinstance(layer, QgsRasterLayer) for layer in self._drawn)
        self._paper = QColor(recipe.background) if on_paper else QColor(0, 0, 0, 0)
        self._outside = _outside(recipe)
        self._missing: set[str] = set()
        self._cancelled = threading.Event()
        self._job: QgsMapRendererCustomPainterJob | None = None

    def read(self, window: Window) -> Pixels:
        image = blank_image(window.width, window.height)
        image.fill(self._paper)
        return self._masked(self._render(self._drawn, window, image), window)

    def overlay(self, window: Window, cartoon: Pixels) -> Pixels:
        if not self._crisp and not self._labelled:
            return cartoon
        image = self._render(self._crisp, window, to_image(cartoon))
        if self._labelled:
            with _painter(image) as painter:
                replay(self._labels, painter, window)
        return self._masked(image, window)

    def notices(self) -> list[str]:
        text = tr("The server does not have {} of this area's tiles, so the cartoon has holes.")
        return [text.format(len(self._missing))] if self._missing else []

    def cancel(self) -> None:
        """End a render that is waiting for a slow layer. Safe from any thread."""
        self._cancelled.set()
        if (job := self._job) is not None:
            job.cancelWithoutBlocking()

    @cached_property
    def _labels(self) -> QPicture:
        settings = self._frame.aim(self._settings)
        settings.setFlag(Qgis.MapSettingsFlag.RenderMapTile, False)
        settings.setExtentBuffer(0)
        draw_only_labels(settings, self._labelled)
        return self._render_whole(settings, QPicture)

    def _render(self, layers: list[QgsMapLayer], window: Window, under: QImage) -> QImage:
        settings = self._frame.crop(window).aim(self._settings)
        settings.setLayers(layers)
        return self._render_whole(settings, under.copy) if layers else under

    def _render_whole(self, settings: QgsMapSettings, new_device: Callable[[], D]) -> D:
        """Render, and again while an online layer leaves holes."""
        for delay in RETRY_SECONDS:
            self._cancelled.wait(delay)
            device = new_device()
            with failed_requests() as failures:
                errors = self._render_once(settings, device)
            # A tile set has no tiles beyond its edge, so a 404 is no reason to wait or to stop.
            faults = [fault for fault in failures.values() if fault[1] != NOT_FOUND]
            if faults or (errors and not failures):
                continue
            if delay or failures.keys() <= self._missing:
                self._missing.update(failures)
                return device
        if faults:
            text = tr("{} keeps failing to send tiles ({}); run the job again later to continue.")
            raise SourceError(text.format(*faults[0]))
        raise SourceError(tr("A layer is damaged or cannot be read: {}").format(errors[0]))

    def _render_once(self, settings: QgsMapSettings, device: QPaintDevice) -> list[str]:
        """Returns the errors of the layers."""
        with _painter(device) as painter, gdal_errors() as errors:
            job = QgsMapRendererCustomPainterJob(settings, painter)
            job.prepare()
            self._job = job
            if not self._cancelled.is_set():
                job.renderPrepared()
            self._job = None
        if self._cancelled.is_set():
            raise Cancelled("Cancelled.")
        return errors + [error.message for error in job.errors()]

    def _masked(self, image: QImage, window: Window) -> Pixels:
        if self._outside is not None:
            with _painter(image) as painter:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
                painter.fillPath(self._outside.translated(-window.x, -window.y), QColor("black"))
        return to_pixels(image)


@contextmanager
def _painter(device: QPaintDevice) -> Iterator[QPainter]:
    painter = QPainter(device)
    try:
        yield painter
    finally:
        painter.end()


def _map_settings(recipe: Recipe, project: QgsProject) -> QgsMapSettings:
    """Fresh settings: a canvas's own carry its pixel ratio and its selection."""
    settings = QgsMapSettings()
    settings.setDestinationCrs(recipe.frame.crs)
    settings.setTransformContext(project.transformContext())
    settings.setEllipsoid(project.ellipsoid())
    settings.setPathResolver(project.pathResolver())
    settings.setLabelingEngineSettings(project.labelingEngineSettings())
    settings.setOutputDpi(recipe.dpi)
    settings.setBackgroundColor(QColor(0, 0, 0, 0))
    settings.setExtentBuffer(SYMBOL_REACH * recipe.frame.pixel_size)
    settings.setFlag(Qgis.MapSettingsFlag.RenderMapTile, True)
    settings.setFlag(Qgis.MapSettingsFlag.DrawLabeling, False)
    settings.setFlag(Qgis.MapSettingsFlag.DrawSelection, False)
    if recipe.period:
        times = (QDateTime.fromString(t, Qt.DateFormat.ISODateWithMs) for t in recipe.period)
        settings.setIsTemporal(True)
        settings.setTemporalRange(QgsDateTimeRange(*times, includeEnd=False))
    scopes = QgsExpressionContextUtils
    context = QgsExpressionContext([scopes.globalScope(), scopes.projectScope(project)])
    context.appendScope(scopes.mapSettingsScope(recipe.frame.aim(settings)))
    settings.setExpressionContext(context)
    return settings


def _outside(recipe: Recipe) -> QPainterPath | None:
    """All of the frame that the recipe's polygon leaves out, in pixels."""
    if not recipe.mask:
        return None
    frame, path = recipe.frame, QPainterPath()
    path.addRect(-1, -1, frame.width + 2, frame.height + 2)
    polygons = QgsGeometry.fromWkt(recipe.mask)
    polygons.convertToMultiType()
    for polygon in polygons.asMultiPolygon():
        for ring in polygon:
            path.addPolygon(QPolygonF([QPointF(*frame.to_pixel(p.x(), p.y())) for p in ring]))
    return path
