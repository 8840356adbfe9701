"""The styles, each with a thumbnail of the user's own view."""

from __future__ import annotations

import html
from contextlib import suppress
from functools import partial
from pathlib import Path

from qgis.PyQt.QtCore import QRect, QSize, Qt, QTimer
from qgis.PyQt.QtGui import QColor, QIcon, QImage, QPainter, QPixmap, QResizeEvent
from qgis.PyQt.QtWidgets import QListWidget, QListWidgetItem

from ...mapping.jobs.swatch import Swatch
from ...mapping.library import library
from ...mapping.render.images import blank_image, to_image
from ...stylize.engines.registry import is_interactive
from ...stylize.errors import EngineError, ModelError, StyleError
from ...stylize.progress import Report
from ...stylize.styles import Style
from ..latest import Latest
from ..runner import Runner
from ..state import State
from ..style_edits import plain_name, with_edits
from ..words import engine_name

THUMBNAIL = QSize(82, 42)


class Gallery(QListWidget):
    """Diffusion is too slow for thumbnails, so its styles show the view itself."""

    def __init__(self, state: State, runner: Runner) -> None:
        super().__init__()
        self._state, self._runner = state, runner
        self._swatch: Swatch | None = None
        self.styles: dict[Path, Style] = {}
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.85)
        self.setFont(font)
        self.setIconSize(THUMBNAIL)
        self.setGridSize(THUMBNAIL + QSize(6, self.fontMetrics().height() + 6))
        self._drawing = Latest()
        self._drawing.done.connect(self._show)
        self.currentRowChanged.connect(self._choose)
        state.library_changed.connect(self._fill)
        state.style_changed.connect(self._select)
        self._fill()

    def illustrate(self, swatch: Swatch) -> None:
        self._swatch = swatch
        piece = swatch.middle(2 * THUMBNAIL.width(), 2 * THUMBNAIL.height(), margin=0)
        self._drawing.request(partial(_thumbnails, piece, list(self.styles.values())))

    def shut_down(self) -> None:
        self._drawing.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """Show every style, since the dock scrolls already."""
        columns = max((self.maximumViewportSize().width() - 1) // self.gridSize().width(), 1)
        rows = -(-self.count() // columns)
        self.setFixedHeight(rows * self.gridSize().height() + 2 * self.frameWidth() + 2)

    def _fill(self) -> None:
        self.styles = library()
        self.clear()
        for style in self.styles.values():
            item = QListWidgetItem(style.name, self)
            item.setToolTip(f"<p>{html.escape(style.description or style.name)}</p>")
        self._show([blank_image(1, 1)] * len(self.styles))
        self._select()
        self._fit()
        if self._swatch is not None:
            self.illustrate(self._swatch)

    def _select(self) -> None:
        names = [style.name for style in self.styles.values()]
        current = self._state.style
        name = current.name if current.name in names else plain_name(current)
        for row, style in enumerate(self.styles.values()):
            shown = current if style.name == name else with_edits(style)
            self.item(row).setText(style.name if shown.name == style.name else f"✎ {style.name}")
        self.blockSignals(True)
        self.setCurrentRow(names.index(name) if name in names else -1)
        self.blockSignals(False)

    def _choose(self, row: int) -> None:
        if 0 <= row < len(self.styles):
            # After the click is over, as a dialog inside it would leave the list dragging.
            QTimer.singleShot(0, partial(self._use, list(self.styles.values())[row]))

    def _use(self, style: Style) -> None:
        if self._runner.ready_for(style):
            self._state.set_style(with_edits(style))
        self._select()

    def _show(self, images: list[QImage]) -> None:
        for row, (image, style) in enumerate(zip(images, self.styles.values())):
            self.item(row).setIcon(_icon(image, engine_name(style.engine)))


def _thumbnails(swatch: Swatch, styles: list[Style], report: Report) -> list[QImage]:
    images = [to_image(swatch.pixels)] * len(styles)
    for index, style in enumerate(styles):
        if is_interactive(style):
            # A style whose weights or libraries are missing says so when it is chosen.
            with suppress(EngineError, ModelError, StyleError):
                images[index] = swatch.draw(style, report)
    return images


def _icon(image: QImage, engine: str) -> QIcon:
    pixmap = QPixmap(THUMBNAIL * 2)
    pixmap.fill(QColor("#9aa5ad"))
    painter = QPainter(pixmap)
    painter.drawImage(pixmap.rect(), image)
    font = painter.font()
    font.setPixelSize(19)
    painter.setFont(font)
    badge = QRect(0, pixmap.height() - 26, painter.fontMetrics().horizontalAdvance(engine) + 12, 26)
    painter.fillRect(badge, QColor(0, 0, 0, 170))
    painter.setPen(QColor("white"))
    painter.drawText(badge, int(Qt.AlignmentFlag.AlignCenter), engine)
    painter.end()
    icon = QIcon(pixmap)
    # Qt would tint the chosen thumbnail, which hides the very colours being chosen.
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
