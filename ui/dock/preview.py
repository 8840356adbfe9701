"""The middle of the map or of the 3D view in use, at the job's resolution, following sliders."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QRect, Qt, pyqtSignal
from qgis.PyQt.QtGui import QImage, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QPushButton, QVBoxLayout, QWidget

from ...mapping.i18n import tr
from ...mapping.jobs.swatch import Swatch, swatch_source
from ...mapping.render.images import to_image
from ...mapping.render.recipe import Recipe
from ...stylize.engines.registry import is_interactive
from ...stylize.errors import GeoToonError
from ..latest import Latest
from ..runner import Runner
from ..state import State
from ..view3d.in_use import ViewInUse

HEIGHT = 130


class Preview(QWidget):
    """Ink and baked styles draw at once. Diffusion takes seconds, so it waits for a click."""

    captured = pyqtSignal(Swatch)

    def __init__(self, iface: QgisInterface, state: State, runner: Runner) -> None:
        super().__init__()
        self.setFixedHeight(HEIGHT)
        self._state, self._runner = state, runner
        self._swatch: Swatch | None = None
        self.image, self._text = QImage(), ""
        self.button = QPushButton(tr("Preview"))
        self.button.clicked.connect(self._draw_slowly)
        self.button.hide()
        QVBoxLayout(self).addWidget(self.button, 0, Qt.AlignmentFlag.AlignCenter)
        self._capturing, self._drawing = Latest(), Latest()
        self._capturing.done.connect(self._take)
        self._drawing.done.connect(self._show)
        for work in (self._capturing, self._drawing):
            work.failed.connect(self._fail)
        state.style_changed.connect(self._follow_style)
        self.view_3d = ViewInUse(iface, self)
        self.view_3d.changed.connect(self.capture)

    def capture(self) -> None:
        try:
            if (view := self.view_3d.view) is not None:
                self._capturing.request(self.view_3d.swatch(view))
                return
            source = swatch_source(self._recipe(), self._state.view(), QgsProject.instance())
        except GeoToonError as error:
            self._swatch = None
            self._fail(error)
        else:
            self._capturing.request(partial(Swatch.capture, source), source.cancel)

    def shut_down(self) -> None:
        self.view_3d.close()
        self._capturing.close()
        self._drawing.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), self.palette().base())
        target = QRect(self.image.rect())
        target.moveCenter(self.rect().center())
        painter.drawImage(target, self.image)
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.rect().adjusted(8, 8, -8, -8), int(flags), self._text)
        painter.end()

    def _recipe(self) -> Recipe:
        try:
            return self._state.recipe()
        except GeoToonError:
            return self._state.recipe_of_view()

    def _take(self, swatch: Swatch) -> None:
        if not swatch.same_as(self._swatch) or self.image.isNull():
            self._swatch = swatch
            self._follow_style()
            self.captured.emit(swatch)

    def _follow_style(self) -> None:
        if self._swatch is None:
            return
        if not is_interactive(self._state.style):
            self._drawing.cancel()
            self._show(to_image(self._swatch.pixels))
            self.button.setText(tr("Preview"))
            self.button.show()
        else:
            self._draw(self._swatch.middle(self.width(), HEIGHT))

    def _draw_slowly(self) -> None:
        if self._swatch is not None and self._runner.ready_for(self._state.style):
            self.button.setText(tr("Drawing…"))
            self._draw(self._swatch)

    def _draw(self, swatch: Swatch) -> None:
        self._drawing.request(partial(swatch.draw, self._state.style))

    def _show(self, image: QImage, text: str = "") -> None:
        self.image, self._text = image, text
        self.button.hide()
        self.update()

    def _fail(self, error: GeoToonError) -> None:
        self._show(QImage(), str(error))
