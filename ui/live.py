"""Live mode: the canvas is drawn again as a cartoon after each pan and zoom."""

from __future__ import annotations

from functools import partial
from operator import attrgetter

from qgis.core import QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QObject, QTimer
from qgis.PyQt.QtGui import QImage

from ..mapping.install.host import open_engine, request_for
from ..mapping.render.images import to_image
from ..mapping.render.map_source import MapSource
from ..mapping.render.recipe import Recipe
from ..stylize.analysis.measurements import Measurements
from ..stylize.engines.registry import is_interactive
from ..stylize.errors import GeoToonError
from ..stylize.pipeline.loop import Drawing, draw_in_memory
from ..stylize.progress import Report
from .latest_work import LatestWork
from .map_picture import MapPicture
from .state import State

SETTLE_MILLISECONDS = 30


class LiveView(QObject):
    """Shows nothing while the style needs the worker, or there is nothing to draw."""

    def __init__(self, canvas: QgsMapCanvas, state: State) -> None:
        super().__init__()
        self._state = state
        self.picture = MapPicture(canvas, z=10)
        self._measured: tuple[Recipe, Measurements] | None = None
        self._latest = LatestWork()
        self._latest.done.connect(self._show)
        self._latest.failed.connect(self._clear)
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        self._settle.timeout.connect(self._redraw)
        self._causes = canvas.renderStarting, state.style_changed, state.choices_changed
        for signal in self._causes:
            signal.connect(self._soon)
        self._redraw()

    def close(self) -> None:
        for signal in self._causes:
            signal.disconnect(self._soon)
        self._settle.stop()
        self._latest.close()
        self.picture.remove()

    def _soon(self) -> None:
        self._latest.cancel()
        self._settle.start()

    def _redraw(self) -> None:
        if not is_interactive(self._state.style):
            self._clear()
            return
        try:
            source = MapSource(self._state.recipe_of_view(), QgsProject.instance())
        except GeoToonError:
            self._clear()
        else:
            self._latest.request(
                partial(_draw, source, self._measured_for(source.recipe)), source.cancel
            )

    def _measured_for(self, recipe: Recipe) -> Measurements | None:
        """Keep the measurements while the view stays near, so that a pan does not flicker."""
        if self._measured is None:
            return None
        before, measured = self._measured
        keys = attrgetter("layers", "guidance", "guided")
        zoom = recipe.frame.pixel_size / before.frame.pixel_size
        near = 0.8 <= zoom <= 1.25 and before.frame.outline().intersects(recipe.frame.outline())
        return measured if near and keys(before) == keys(recipe) else None

    def _show(self, drawn: tuple[Recipe, Measurements, QImage]) -> None:
        recipe, measured, image = drawn
        if self._measured_for(recipe) is None:
            self._measured = recipe, measured
        self.picture.show_image(image, recipe.frame)

    def _clear(self) -> None:
        self.picture.show_image(QImage(), None)


def _draw(
    source: MapSource, measured: Measurements | None, report: Report
) -> tuple[Recipe, Measurements, QImage]:
    drawing = Drawing(source, request_for(source.recipe.style), open_engine, report, measured)
    return source.recipe, drawing.measured, to_image(draw_in_memory(drawing))
