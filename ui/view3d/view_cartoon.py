"""One cartoon in place in a 3D view, from the choice of a region until the camera moves."""

from __future__ import annotations

from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QObject, QPoint, QRect, Qt, pyqtSignal
from qgis.PyQt.QtGui import QImage, QKeyEvent, QMouseEvent

from ...mapping.i18n import tr
from ...mapping.task import Task
from ...stylize.errors import GeoToonError
from ...stylize.styles import Style
from ..divider import GRIP
from ..words import engine_name
from .camera import Camera
from .overlay import Overlay
from .qt3d import Capture, Nodes
from .still_task import picture_task
from .views import View

Cursor, Type = Qt.CursorShape, QEvent.Type
LEAST_SIDE = 16


class ViewCartoon(QObject):
    """Takes from the view only the input that it needs, so the rest still moves the camera."""

    failed = pyqtSignal(object)

    def __init__(self, view: View, style: Style) -> None:
        super().__init__()
        self._view, self._style = view, style
        self._camera, self._cursor = Camera.of(view), view.cursor()
        self._choosing, self._closed = False, False
        self._pressed: QPoint | None = None
        self._task: Task | None = None
        self.overlay = Overlay(view)
        self._still = Capture(Nodes(view.scene()).colour)
        self._still.completed.connect(self._cover)
        view.installEventFilter(self)
        view.destroyed.connect(self.close)
        view.cameraController().cameraChanged.connect(self._close_if_moved)
        view.mapSettings().settingsChanged.connect(self.close)

    def choose_region(self) -> None:
        self._choosing = True
        self._view.setCursor(Cursor.CrossCursor)
        self._say(tr("Drag over the region to cartoon"))

    def stylize(self, region: QRect) -> None:
        """The cartoon has the screen's own pixels, and lines as wide as on a plain screen."""
        self._choosing, self.overlay.region = False, region
        ratio = self._view.devicePixelRatio()
        part = QRect(region.topLeft() * ratio, region.size() * ratio)
        size, density = self._view.size() * ratio, round(4 * ratio) / 4
        self._task = picture_task(self._view, size, self._style, lambda image: image, density, part)
        self._task.progressed.connect(self._show_progress)
        self._task.succeeded.connect(self._show)
        self._task.failed.connect(self._fail)
        self._show_progress("Rendering", 0.0)
        self._task.start()

    def close(self) -> None:
        """Deleting it ends its connections and its filter."""
        if self._closed:
            return
        self._closed = True
        if self._task is not None and not sip.isdeleted(self._task):
            self._task.cancel()
        if not sip.isdeleted(self.overlay):
            self.overlay.hide()
            self.overlay.deleteLater()
        if not sip.isdeleted(self._view):
            self._view.setCursor(self._cursor)
        self.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self._closed:
            return False
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            # Accepting the key keeps it from QGIS's own shortcut.
            event.accept()
            if event.type() == Type.KeyPress:
                self.close()
            return True
        if event.type() == Type.Resize and self._view.size() != self.overlay.size():
            self.close()
        return isinstance(event, QMouseEvent) and self._take(event)

    def _take(self, event: QMouseEvent) -> bool:
        point, left = event.pos(), event.button() == Qt.MouseButton.LeftButton
        cursor = self._cursor_at(point)
        if self._pressed is None:
            self._view.setCursor(self._cursor if cursor is None else cursor)
            if cursor is None or not left or event.type() == Type.MouseButtonRelease:
                return False
            self._pressed = point
        released = left and event.type() == Type.MouseButtonRelease
        if self.overlay.close_button.contains(self._pressed):
            if released:
                self.close()
        else:
            self._drag(self._pressed, point, released)
        if released:
            self._pressed = None
        return True

    def _cursor_at(self, point: QPoint) -> Qt.CursorShape | None:
        """None where a click is the view's own."""
        overlay = self.overlay
        if overlay.close_button.contains(point):
            return Cursor.PointingHandCursor
        if self._choosing:
            return Cursor.CrossCursor
        grip = QRect(overlay.divider - GRIP, overlay.region.y(), 2 * GRIP, overlay.region.height())
        return (
            Cursor.SplitHCursor if grip.contains(point) and not overlay.cartoon.isNull() else None
        )

    def _drag(self, start: QPoint, point: QPoint, released: bool) -> None:
        overlay, region = self.overlay, self.overlay.region
        if self._choosing:
            region = QRect(start, start).united(QRect(point, point)).intersected(overlay.whole)
            overlay.region = region
            if released and min(region.width(), region.height()) >= LEAST_SIDE:
                self.stylize(region)
        else:
            overlay.divider = min(max(point.x(), region.left()), region.right() + 1)
        overlay.update()

    def _cover(self) -> None:
        if not self._closed:
            self.overlay.still = self._still.take()
            self.overlay.show()

    def _close_if_moved(self) -> None:
        if Camera.of(self._view) != self._camera:
            self.close()

    def _show_progress(self, stage: str, fraction: float) -> None:
        self._say(f"{tr(stage)} {fraction:.0%}" if fraction else f"{tr(stage)}…")

    def _show(self, cartoon: QImage) -> None:
        self._task = None
        self.overlay.cartoon, self.overlay.divider = cartoon, self.overlay.region.center().x()
        engine = engine_name(cartoon.text("GEOTOON_ENGINE"))
        self._say(f"{cartoon.text('GEOTOON_STYLE')} ({engine})")

    def _fail(self, error: GeoToonError) -> None:
        self._task = None
        self.failed.emit(error)
        self.close()

    def _say(self, caption: str) -> None:
        if not self._closed:
            self.overlay.caption = caption
            self.overlay.update()
