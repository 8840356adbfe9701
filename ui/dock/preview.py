"""A telling part of the map or of the 3D view in use, drawn at the job's own resolution."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QSize, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QColor, QImage, QPaintEvent, QResizeEvent
from qgis.PyQt.QtWidgets import QMenu, QPushButton, QVBoxLayout, QWidget

from ...mapping.i18n import tr
from ...mapping.jobs.swatch import Sampler, Swatch
from ...mapping.render.images import painting, to_image
from ...mapping.render.recipe import Recipe
from ...stylize.engines.registry import is_interactive
from ...stylize.errors import GeoToonError
from ..latest_work import LatestWork
from ..runner import Runner
from ..state import State
from ..style_edits import plain_name
from ..view3d.in_use import ViewInUse
from ..view3d.views import View
from ..widgets import note
from .purpose_panel import purpose_of

LEAST_HEIGHT, MOST_HEIGHT = 52, 300
RESIZE_MILLISECONDS = 150


class Preview(QWidget):
    """Ink and baked styles draw at once. Diffusion takes seconds, so it waits for a click."""

    captured = pyqtSignal(object)
    """Carries the `Swatch`, or None if there is nothing to show."""
    drawn_slowly = pyqtSignal(Swatch, str, QImage)
    """With the name of the style that drew it."""

    def __init__(self, iface: QgisInterface, state: State, runner: Runner) -> None:
        super().__init__(minimumHeight=LEAST_HEIGHT, maximumHeight=MOST_HEIGHT)
        self._state, self._runner = state, runner
        self._swatch: Swatch | None = None
        self.image, self.text = QImage(), note()
        self.text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.button = QPushButton(clicked=self._draw_slowly)
        self.sample = QPushButton(tr("Open a sample"))
        self.sample.setMenu(QMenu(self))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 2, 4, 2)
        layout.setSpacing(2)
        layout.addWidget(self.text)
        for button in (self.button, self.sample):
            layout.addWidget(button, 0, Qt.AlignmentFlag.AlignCenter)
        self._show(QImage())
        self._capturing, self._drawing = LatestWork(), LatestWork()
        self._capturing.done.connect(self._take)
        self._capturing.failed.connect(self.forget)
        self._drawing.done.connect(self._finish)
        self._drawing.failed.connect(lambda error: self._show(QImage(), str(error)))
        self._resized = QTimer(self, singleShot=True, interval=RESIZE_MILLISECONDS)
        self._resized.timeout.connect(self._fill_new_size)
        state.style_changed.connect(self._follow_style)
        self.view_3d = ViewInUse(iface, self)
        self.view_3d.changed.connect(self.capture)

    @property
    def view(self) -> View | None:
        """The 3D view that is shown, if the main button would draw one."""
        return self.view_3d.view if purpose_of(self._state).in_3d else None

    def capture(self) -> None:
        if self._swatch is None:
            self._show(QImage(), tr("Drawing…"))
        try:
            if (view := self.view) is not None:
                self._capturing.request(self.view_3d.swatch(view))
                return
            sampler = Sampler(self._recipe(), self._state.view(), QgsProject.instance())
        except GeoToonError as error:
            self.forget(error)
        else:
            self._capturing.request(sampler.capture, sampler.cancel)

    def forget(self, why: GeoToonError | None = None) -> None:
        """Show nothing of the last view."""
        self._swatch = None
        for work in (self._capturing, self._drawing):
            work.cancel()
        is_empty = not QgsProject.instance().count()
        self._show(QImage(), tr("Add imagery or map layers.") if is_empty else str(why or ""))
        self.sample.setVisible(is_empty)
        self.captured.emit(None)

    def shut_down(self) -> None:
        self._resized.stop()
        self.view_3d.close()
        self._capturing.close()
        self._drawing.close()

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resized.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        (target := self.image.rect()).moveCenter(self.rect().center())
        with painting(self) as painter:
            painter.fillRect(self.rect(), QColor(128, 128, 128, 50))
            # What waits for a click is the source, which must not pass for the style.
            painter.setOpacity(0.35 if self.button.isVisible() else 1)
            painter.drawImage(target, self.image)

    def _recipe(self) -> Recipe:
        try:
            return self._state.recipe()
        except GeoToonError:
            return self._state.recipe_of_view()

    def _take(self, swatch: Swatch) -> None:
        if not swatch.same_as(self._swatch):
            self._swatch = swatch
            self._follow_style()
            self.captured.emit(swatch)

    def _fill_new_size(self) -> None:
        if is_interactive(self._state.style):
            self._follow_style()

    def _follow_style(self) -> None:
        if self._swatch is None:
            return
        if is_interactive(self._state.style):
            self._draw(self._swatch.middle(self.width(), self.height()))
        else:
            self._drawing.cancel()
            self._show(to_image(self._swatch.pixels))
            self.button.setText(tr("Preview this style"))
            self.button.show()

    def _draw_slowly(self) -> None:
        if self._runner.ready_for(self._state.style) and self._swatch is not None:
            self.button.setText(tr("Drawing…"))
            self._draw(self._swatch)

    def _draw(self, swatch: Swatch) -> None:
        self._drawing.request(partial(swatch.draw, self._state.style))

    def _finish(self, image: QImage) -> None:
        self._show(image)
        if not is_interactive(style := self._state.style):
            self.drawn_slowly.emit(self._swatch, plain_name(style), image)

    def _show(self, image: QImage, text: str = "") -> None:
        self.image = image
        self.text.setText(text)
        self.text.setVisible(bool(text))
        for button in (self.button, self.sample):
            button.hide()
        self.update()
