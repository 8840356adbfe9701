"""The styles, each with a thumbnail of the user's own view."""

from __future__ import annotations

import html
from contextlib import suppress
from functools import partial
from pathlib import Path

from qgis.PyQt.QtCore import QRect, QSignalBlocker, QSize, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QColor, QIcon, QImage, QPixmap, QResizeEvent
from qgis.PyQt.QtWidgets import QFrame, QListWidget, QListWidgetItem

from ...mapping.i18n import tr
from ...mapping.jobs.swatch import Swatch
from ...mapping.render.images import painting
from ...stylize.engines.registry import is_interactive
from ...stylize.errors import EngineError, ModelError, StyleError
from ...stylize.progress import Report
from ...stylize.styles import Style
from ..latest_work import LatestWork
from ..runner import Runner
from ..state import State
from ..style_edits import plain_name, with_edits
from ..words import engine_name

THUMBNAIL = QSize(76, 32)
"""The least size. Thumbnails grow to fill their row."""

COLUMNS, ROWS, GAP = 4, 3, 4
PIECE = 228, 114
"""The pixels of the job that a thumbnail shows."""


class Gallery(QListWidget):
    """A style that has not drawn this view shows a plain card with the name of its engine."""

    _drawn = pyqtSignal(Swatch, str, QImage)

    def __init__(self, state: State, runner: Runner) -> None:
        super().__init__()
        self._state, self._runner = state, runner
        self._swatch: Swatch | None = None
        self.styles: dict[Path, Style] = {}
        self.thumbnails: dict[str, QImage] = {}
        """By the name of the style."""
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(QFrame.Shape.NoFrame)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.8)
        self.setFont(font)
        self._least = self._cell(THUMBNAIL)
        self.setMinimumSize(
            COLUMNS * self._least.width() + 2, ROWS * self._least.height() + 2 * GAP
        )
        self._drawing = LatestWork()
        self._drawn.connect(self.keep_thumbnail)
        self.currentRowChanged.connect(self._choose)
        state.library_changed.connect(self._fill)
        state.style_changed.connect(self._select)
        self._fill()

    def draw_thumbnails(self, swatch: Swatch | None) -> None:
        """Draw the thumbnails of a view. Without one, none is left."""
        self._swatch, styles = swatch, list(self.styles.values())
        quick = [style for style in styles if swatch and is_interactive(style)]
        # Those that are about to be drawn again stay until then, so that a pan does not blink.
        self.thumbnails = {
            s.name: self.thumbnails[s.name] for s in quick if s.name in self.thumbnails
        }
        self._show()
        self._drawing.cancel()
        if swatch is not None:
            self._drawing.request(partial(self._draw_all, swatch, quick))

    def keep_thumbnail(self, swatch: Swatch, name: str, image: QImage) -> None:
        """Show what a style made of a swatch, unless the view has moved on."""
        if swatch is self._swatch:
            (part := QRect(0, 0, *PIECE)).moveCenter(image.rect().center())
            self.thumbnails[name] = image.copy(part.intersected(image.rect()))
            self._show()

    def shut_down(self) -> None:
        self._drawing.close()

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        room, least = self.viewport().size() - QSize(2, 0), self._least.height()
        columns = max((self.width() - 2 * GAP) // (self._least.width() + 16), COLUMNS)
        rows, policy = max(-(-self.count() // columns), 1), Qt.ScrollBarPolicy
        # Left to itself, Qt keeps room for a scroll bar that it does not need.
        fits = rows * least <= room.height()
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOff if fits else policy.ScrollBarAlwaysOn
        )
        width, spare = room.width() // columns - GAP, max(room.height() // rows - least, 0)
        size = QSize(width, min(THUMBNAIL.height() + spare, width * 3 // 4))
        if size != self.iconSize():
            self.setIconSize(size)
            self.setGridSize(self._cell(size))
            self._show()

    def _cell(self, thumbnail: QSize) -> QSize:
        return thumbnail + QSize(GAP, self.fontMetrics().height() + GAP)

    def _fill(self) -> None:
        self.styles = self._state.styles
        self.clear()
        for style in self.styles.values():
            engine = tr("Drawn by the {} engine.").format(engine_name(style.engine))
            about = f"<b>{html.escape(style.name)}</b><br>{html.escape(style.description)} {engine}"
            QListWidgetItem(style.name, self).setToolTip(about)
        self._select()
        self._fit()
        self.draw_thumbnails(self._swatch)

    def _select(self) -> None:
        names = [style.name for style in self.styles.values()]
        current = self._state.style
        name = current.name if current.name in names else plain_name(current)
        for row, style in enumerate(self.styles.values()):
            shown = current if style.name == name else with_edits(style)
            self.item(row).setText(style.name if shown.name == style.name else f"✎ {style.name}")
        with QSignalBlocker(self):
            self.setCurrentRow(names.index(name) if name in names else -1)

    def _choose(self, row: int) -> None:
        if 0 <= row < len(self.styles):
            # After the click is over, as a dialog inside it would leave the list dragging.
            QTimer.singleShot(0, partial(self._use, list(self.styles.values())[row]))

    def _use(self, style: Style) -> None:
        if self._runner.ready_for(style):
            self._state.set_style(with_edits(style))
        self._select()

    def _draw_all(self, swatch: Swatch, styles: list[Style], report: Report) -> None:
        for style in styles:
            # A style whose weights or libraries are missing says so when it is chosen.
            with suppress(EngineError, ModelError, StyleError):
                self._drawn.emit(swatch, style.name, swatch.middle(*PIECE, 0).draw(style, report))

    def _show(self) -> None:
        for row, style in enumerate(self.styles.values()):
            pixmap = self._pixmap(self.thumbnails.get(style.name), engine_name(style.engine))
            icon = QIcon(pixmap)
            # Qt would tint the chosen thumbnail, which hides the very colours being chosen.
            icon.addPixmap(pixmap, QIcon.Mode.Selected)
            self.item(row).setIcon(icon)
            self.item(row).setSizeHint(self.gridSize())

    def _pixmap(self, image: QImage | None, engine: str) -> QPixmap:
        ratio = self.devicePixelRatioF()
        pixmap = QPixmap(self.iconSize().expandedTo(THUMBNAIL / 2) * ratio)
        pixmap.fill(QColor(128, 128, 128, 50))
        with painting(pixmap) as painter:
            if image is None:
                (font := self.font()).setPixelSize(round(self.fontInfo().pixelSize() * ratio))
                painter.setFont(font)
                painter.setPen(QColor(135, 135, 135))
                painter.drawText(pixmap.rect(), int(Qt.AlignmentFlag.AlignCenter), engine)
            else:
                fill = Qt.AspectRatioMode.KeepAspectRatioByExpanding
                image = image.scaled(
                    pixmap.size(), fill, Qt.TransformationMode.SmoothTransformation
                )
                painter.drawImage(pixmap.rect().center() - image.rect().center(), image)
        pixmap.setDevicePixelRatio(ratio)
        return pixmap
