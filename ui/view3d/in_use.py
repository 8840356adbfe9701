"""Which 3D view the user is working in, if any, and a swatch of it for the dock."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, cast

from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, QSize, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QWidget

from ...mapping.install.host import open_engine, request_for
from ...mapping.jobs.swatch import SIDE, Swatch
from ...mapping.render.images import to_image
from ...stylize.film.shot import Shot
from ...stylize.film.shot_artist import ShotArtist, measure_shots
from ...stylize.film.sky import under_sky
from ...stylize.progress import Report
from ...stylize.raster.grid import Window
from ...stylize.raster.ground import Ground
from ...stylize.styles import Style
from .camera import Camera
from .offscreen_scene import OffscreenScene
from .views import View, visible_views

POLL_MILLISECONDS = 300


@dataclass(frozen=True, eq=False)
class ShotSwatch(Swatch):
    """A swatch that is drawn as the view's cartoon would be, sky and all."""

    shot: Shot | None = None
    """All of the view. The swatch's ground says which part of it this is."""

    def draw(self, style: Style, report: Report) -> QImage:
        window = Window(self.ground.x, self.ground.y, *self.pixels.shape[1::-1])
        artist = ShotArtist(request_for(style), open_engine, self.measured)
        return to_image(artist.draw(cast(Shot, self.shot).cropped(window), report)[0])


class ViewInUse(QObject):
    """A view is in use from when it opens or moves, until it closes or the map moves alone.

    QGIS does not say when a view opens, so this looks for itself while `shown_in` is visible.
    """

    changed = pyqtSignal()
    """Another view, or none, is in use; or the one in use has changed and come to rest."""

    def __init__(self, iface: QgisInterface, shown_in: QWidget) -> None:
        super().__init__(shown_in)
        self._iface, self._shown_in = iface, shown_in
        self._view: View | None = None
        self._offscreen: OffscreenScene | None = None
        self._seen: dict[View, tuple[Camera, QSize]] = {}
        self._extent, self._moving = iface.mapCanvas().extent(), False
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._look)
        self._timer.start(POLL_MILLISECONDS)

    @property
    def view(self) -> View | None:
        return self._view if self._view in visible_views(self._iface) else None

    def swatch(self, view: View) -> Callable[[Report], Swatch]:
        """Work for another thread, which renders the middle of the view in use."""
        if self._offscreen is None or self._offscreen.closed:
            self._offscreen = OffscreenScene(view, view.size())
            view.mapSettings().settingsChanged.connect(self._offscreen.close)
        offscreen, camera = self._offscreen, Camera.of(view)

        def render(report: Report) -> Swatch:
            shot = offscreen.shot(camera, report)
            whole = ShotSwatch(under_sky(shot), measure_shots([shot]), Ground(), shot=shot)
            return whole.middle(SIDE, SIDE, 0)

        return render

    def close(self) -> None:
        self._timer.stop()
        self._use(None)

    def _look(self) -> None:
        if not self._shown_in.isVisible():
            self._close_offscreen()
            return
        seen = {view: (Camera.of(view), view.size()) for view in visible_views(self._iface)}
        extent = self._iface.mapCanvas().extent()
        moved = [view for view, state in seen.items() if state != self._seen.get(view)]
        if moved:
            if self._seen.get(moved[-1], (None, None))[1] != moved[-1].size():
                self._close_offscreen()
            self._use(moved[-1])
        elif self._view is not None and (self._view not in seen or extent != self._extent):
            self._use(None)
            self.changed.emit()
        elif self._offscreen is not None and self._offscreen.closed:
            self._close_offscreen()
            self.changed.emit()
        elif self._moving:
            self.changed.emit()
        self._seen, self._extent, self._moving = seen, extent, bool(moved)

    def _use(self, view: View | None) -> None:
        if view is not self._view:
            self._close_offscreen()
            self._view = view

    def _close_offscreen(self) -> None:
        if self._offscreen is not None:
            self._offscreen.close()
        self._offscreen = None
