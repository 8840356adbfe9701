"""Renders layers in a task: exactly on a frame, whole, and open to cancelling."""

from __future__ import annotations

import math
import threading
from contextlib import ExitStack
from typing import Callable, TypeVar

from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsDoubleRange,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsLabelingEngineSettings,
    QgsMapLayer,
    QgsMapRendererCustomPainterJob,
    QgsMapSettings,
    QgsProject,
)
from qgis.PyQt.QtCore import QDateTime, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPaintDevice, QPicture

from ...stylize.errors import Cancelled, SourceError
from ..compat import draw_only_labels
from ..gdal_io import gdal_errors
from ..i18n import tr
from .failed_requests import NO_SUCH_TILE, Failure, failed_requests
from .frame import Frame
from .images import painting
from .layer_facts import may_be_online
from .recipe import Recipe

D = TypeVar("D", bound=QPaintDevice)

RETRY_SECONDS = (0.2, 0.5, 2.0)
LONGEST_WAIT = 900.0
"""If a server asks for more seconds than this, the job stops, and can be continued."""
SYMBOL_REACH = 128
"""A feature this many pixels outside a tile may still have its symbol inside."""


class Renderer:
    """Made on the main thread. The layers that it is given must be private copies."""

    def __init__(self, recipe: Recipe, project: QgsProject) -> None:
        self.missing: set[str] = set()
        """The URLs of the tiles that their server does not have."""
        self.settings = _map_settings(recipe, project)
        self.cancelled = threading.Event()
        self._job: QgsMapRendererCustomPainterJob | None = None

    def draw(
        self, layers: list[QgsMapLayer], frame: Frame, under: QImage, as_tile: bool = True
    ) -> QImage:
        """Return an image with some layers drawn over it, without their labels."""
        settings = self._settings_for(frame, as_tile)
        settings.setLayers(layers)
        return self._render_whole(settings, under.copy)

    def record_labels(self, layers: list[QgsMapLayer], frame: Frame) -> QPicture:
        """Place the labels of a whole frame, as vectors, so that its size costs no memory."""
        settings = self._settings_for(frame, as_tile=False)
        # The canvas shows labels that run off its edge; a picture should not.
        rules = QgsLabelingEngineSettings(settings.labelingEngineSettings())
        rules.setFlag(QgsLabelingEngineSettings.Flag.UsePartialCandidates, False)
        settings.setLabelingEngineSettings(rules)
        draw_only_labels(settings, layers)
        return self._render_whole(settings, QPicture)

    def cancel(self) -> None:
        """End a render that is waiting for a slow layer. Safe from any thread."""
        self.cancelled.set()
        if (job := self._job) is not None:
            job.cancelWithoutBlocking()

    def check_cancelled(self, *_: object) -> None:
        """Serves as a `Report`."""
        if self.cancelled.is_set():
            raise Cancelled("Cancelled.")

    def _settings_for(self, frame: Frame, as_tile: bool) -> QgsMapSettings:
        settings = frame.aim(self.settings)
        settings.setDestinationCrs(frame.crs)
        settings.setFlag(Qgis.MapSettingsFlag.RenderMapTile, as_tile)
        settings.setExtentBuffer(SYMBOL_REACH * frame.pixel_size * as_tile)
        return settings

    def _render_whole(self, settings: QgsMapSettings, new_device: Callable[[], D]) -> D:
        """Render, and again while an online layer leaves holes and each try leaves fewer."""
        online = any(map(may_be_online, settings.layers()))
        before: dict[str, Failure] = {}
        fewest, stalls = math.inf, 0
        while True:
            device = new_device()
            with ExitStack() as stack:
                failures = stack.enter_context(failed_requests(self.cancelled)) if online else {}
                errors = self._render_once(settings, device)
            # A tile set has no tiles beyond its edge, so that is no reason to wait or to stop.
            faults = [fault for fault in failures.values() if fault.reason not in NO_SUCH_TILE]
            absent = {url for url in failures if url in before or url in self.missing}
            if not faults and (failures or not errors) and len(absent) == len(failures):
                self.missing |= absent
                return device
            stalls = 0 if len(failures) < fewest else stalls + 1
            fewest, before = min(fewest, len(failures)), failures
            asked = max((fault.retry_after for fault in faults), default=0.0)
            if stalls == len(RETRY_SECONDS) or asked > LONGEST_WAIT:
                break
            self.cancelled.wait(max(RETRY_SECONDS[stalls], asked))
        if failures:
            text = tr("{} keeps failing to send tiles ({}); run the job again later to continue.")
            raise SourceError(text.format(*(faults or list(failures.values()))[0][:2]))
        raise SourceError(tr("A layer is damaged or cannot be read: {}").format(errors[0]))

    def _render_once(self, settings: QgsMapSettings, device: QPaintDevice) -> list[str]:
        """Returns the errors of the layers."""
        with painting(device) as painter, gdal_errors() as errors:
            job = QgsMapRendererCustomPainterJob(settings, painter)
            job.prepare()
            self._job = job
            if not self.cancelled.is_set():
                job.renderPrepared()
            self._job = None
        self.check_cancelled()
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
    settings.setFlag(Qgis.MapSettingsFlag.DrawLabeling, False)
    settings.setFlag(Qgis.MapSettingsFlag.DrawSelection, False)
    if recipe.period:
        times = (QDateTime.fromString(t, Qt.DateFormat.ISODateWithMs) for t in recipe.period)
        settings.setIsTemporal(True)
        settings.setTemporalRange(QgsDateTimeRange(*times, includeEnd=recipe.period_includes_end))
    if recipe.heights:
        settings.setZRange(QgsDoubleRange(*recipe.heights))
    scopes = QgsExpressionContextUtils
    context = QgsExpressionContext()
    context.appendScope(scopes.globalScope())
    context.appendScope(scopes.projectScope(project))
    context.appendScope(scopes.mapSettingsScope(recipe.frame.aim(settings)))
    settings.setExpressionContext(context)
    return settings
