"""The try-out sheet: the user's own view in some styles, at a few strengths. A click chooses."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QIcon, QImage, QPixmap
from qgis.PyQt.QtWidgets import (
    QDialog,
    QGridLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..mapping.i18n import tr
from ..mapping.jobs.swatch import Sampler, Swatch
from ..stylize.errors import GeoToonError
from ..stylize.progress import Report
from ..stylize.styles import Style
from .latest_work import LatestWork
from .runner import Runner
from .setup import is_ready
from .state import State
from .widgets import note

PICTURE = QSize(240, 240)
STRENGTHS, BOLDNESSES = (0.6, 1.0, 1.4), ("auto", 2, 3)


def variants(style: Style) -> dict[str, Style]:
    """A style at a few strengths, by their captions. Boldness stands in where it has none."""
    if hasattr(style, "strength"):
        return {tr("Strength {}").format(value): style.but(strength=value) for value in STRENGTHS}
    return {tr("Boldness {}").format(value): style.but(boldness=value) for value in BOLDNESSES}


class TryOutSheet(QDialog):
    """A row for each style. One whose models are missing waits until the user asks for them."""

    _drawn = pyqtSignal(int, QImage)

    def __init__(
        self, parent: QWidget, state: State, runner: Runner, styles: Sequence[Style]
    ) -> None:
        sampler = Sampler(state.recipe_of_view(), state.view(), QgsProject.instance())
        super().__init__(parent)
        self.setWindowTitle(tr("Try out styles"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._state, self._runner, self._sampler = state, runner, sampler
        self._swatch: Swatch | None = None
        self.cells: list[tuple[QToolButton, Style]] = []
        self.status = note()
        sheet, scroll = QWidget(), QScrollArea(widgetResizable=True)
        grid = QGridLayout(sheet)
        for row, style in enumerate(styles):
            self._add_row(grid, 2 * row, style)
        scroll.setWidget(sheet)
        column = QVBoxLayout(self)
        column.addWidget(self.status)
        column.addWidget(scroll)
        self.resize(
            (sheet.sizeHint() + QSize(50, 70)).boundedTo(self.screen().availableSize() * 0.9)
        )

        self._work = LatestWork()
        self._work.done.connect(
            lambda _: self.status.setText(tr("Click a picture to make it your style."))
        )
        self._work.failed.connect(self._fail)
        self._drawn.connect(self._show)
        self.finished.connect(self._stop)
        self._draw()

    def _add_row(self, grid: QGridLayout, row: int, style: Style) -> None:
        grid.addWidget(QLabel(style.name, textFormat=Qt.TextFormat.PlainText), row, 0)
        if not is_ready(style):
            fetch = QPushButton(tr("Download its models…"), autoDefault=False)
            fetch.clicked.connect(partial(self._fetch, fetch, style))
            grid.addWidget(fetch, row, len(STRENGTHS) - 1)
        for column, (caption, variant) in enumerate(variants(style).items()):
            button = QToolButton(text=caption, enabled=False, iconSize=PICTURE)
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            button.setMinimumSize(PICTURE + QSize(10, 30))
            button.clicked.connect(partial(self._choose, variant))
            grid.addWidget(button, row + 1, column)
            self.cells.append((button, variant))

    def _fetch(self, button: QPushButton, style: Style) -> None:
        self._work.cancel()
        button.setVisible(not self._runner.ready_for(style))
        self._draw()

    def _draw(self) -> None:
        wanted = {
            n: style
            for n, (cell, style) in enumerate(self.cells)
            if not cell.isEnabled() and is_ready(style)
        }
        self.status.setText(tr("Drawing…"))
        self._work.request(partial(self._draw_all, wanted))

    def _draw_all(self, wanted: dict[int, Style], report: Report) -> None:
        self._swatch = self._swatch or self._sampler.capture(report)
        for index, style in wanted.items():
            self._drawn.emit(index, self._swatch.draw(style, report))

    def _stop(self) -> None:
        # The capture may be waiting for this very thread to copy layers.
        self._sampler.cancel()
        self._work.close()

    def _show(self, index: int, image: QImage) -> None:
        self.cells[index][0].setIcon(QIcon(QPixmap.fromImage(image)))
        self.cells[index][0].setEnabled(True)

    def _fail(self, error: GeoToonError) -> None:
        self.status.setText(f"⚠ {error}")

    def _choose(self, style: Style) -> None:
        self._state.set_style(style)
        self.accept()
