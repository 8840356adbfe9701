"""Renders layers in a task: exactly on a frame, whole, and open to cancelling."""

from __future__ import annotations

import threading
from dataclasses import replace
from itertools import groupby
from typing import Callable, TypeVar

from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsLabelingEngineSettings,
    QgsMapLayer,
    QgsMapRendererCustomPainterJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QDateTime, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPaintDevice, QPainter, QPicture

from ...stylize.errors import Cancelled, SourceError
from ..compat import draw_only_labels
from ..i18n import tr
from ..results.gdal_io import gdal_errors
from .failed_requests import NOT_FOUND, failed_requests
from .frame import Frame
from .images import blank_image, painting
from .recipe import Recipe

D = TypeVar("D", bound=QPaintDevice)

RETRY_SECONDS = (0.0, 0.5, 2.0)
SYMBOL_REACH = 128
"""A feature this many pixels outside a tile may still have its symbol inside."""


class Renderer:
    """Made on the main thread. The layers that it is given must be private copies."""

    def __init__(self, recipe: Recipe, project: QgsProject) -> None:
        self.missing: set[str] = set()
        """The URLs of the tiles that their server does not have."""
        self.settings = _map_settings(recipe, project)
        self._cancelled = threading.Event()
        self._job: QgsMapRendererCustomPainterJob | None = None

    def draw(self, layers: list[QgsMapLayer], frame: Frame, image: QImage) -> QImage:
        """Return an image with some layers drawn over it, without their labels."""

        def must_turn(layer: QgsMapLayer) -> bool:
            return bool(frame.rotation) and isinstance(layer, QgsRasterLayer)

        for turn, group in groupby(reversed(layers), must_turn):
            if turn:
                for layer in group:
                    self._draw_turned(layer, frame, image)
            else:
                image = self._draw(list(group)[::-1], frame, image)
        return image

    def record_labels(self, layers: list[QgsMapLayer], frame: Frame) -> QPicture:
        """Place the labels of a whole frame, as vectors, so that its size costs no memory."""
        settings = frame.aim(self.settings)
        settings.setFlag(Qgis.MapSettingsFlag.RenderMapTile, False)
        settings.setExtentBuffer(0)
        # The canvas shows labels that run off its edge; a picture should not.
        rules = QgsLabelingEngineSettings(settings.labelingEngineSettings())
        rules.setFlag(QgsLabelingEngineSettings.Flag.UsePartialCandidates, False)
        settings.setLabelingEngineSettings(rules)
        draw_only_labels(settings, layers)
        return self._render_whole(settings, QPicture)

    def cancel(self) -> None:
        """End a render that is waiting for a slow layer. Safe from any thread."""
        self._cancelled.set()
        if (job := self._job) is not None:
            job.cancelWithoutBlocking()

    def _draw(self, layers: list[QgsMapLayer], frame: Frame, under: QImage) -> QImage:
        settings = frame.aim(self.settings)
        settings.setLayers(layers)
        return self._render_whole(settings, under.copy)

    def _draw_turned(self, raster: QgsMapLayer, frame: Frame, image: QImage) -> None:
        """QGIS turns a raster with jagged edges, and up to a pixel out of place."""
        reach = frame.outline().buffer(2 * frame.pixel_size, 1)
        upright = replace(frame, rotation=0).covering(reach)
        picture = self._draw([raster], upright, blank_image(upright.width, upright.height))
        with painting(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setCompositionMode(raster.blendMode())
            painter.translate(*frame.to_pixel(upright.left, upright.top))
            painter.rotate(frame.rotation)
            painter.drawImage(0, 0, picture)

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
            if delay or failures.keys() <= self.missing:
                self.missing.update(failures)
                return device
        if faults:
            text = tr("{} keeps failing to send tiles ({}); run the job again later to continue.")
            raise SourceError(text.format(*faults[0]))
        raise SourceError(tr("A layer is damaged or cannot be read: {}").format(errors[0]))

    def _render_once(self, settings: QgsMapSettings, device: QPaintDevice) -> list[str]:
        """Returns the errors of the layers."""
        with painting(device) as painter, gdal_errors() as errors:
            job = QgsMapRendererCustomPainterJob(settings, painter)
            job.prepare()
            self._job = job
            if not self._cancelled.is_set():
                job.renderPrepared()
            self._job = None
        if self._cancelled.is_set():
            raise Cancelled("Cancelled.")
        return errors + [error.message for error in job.errors()]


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
    context = QgsExpressionContext()
    context.appendScope(scopes.globalScope())
    context.appendScope(scopes.projectScope(project))
    context.appendScope(scopes.mapSettingsScope(recipe.frame.aim(settings)))
    settings.setExpressionContext(context)
    return settings
