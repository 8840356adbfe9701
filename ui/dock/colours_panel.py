"""Colours by role, a palette to take them from, and the features to highlight."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Callable

from qgis.gui import QgsColorButton, QgsMessageBar
from qgis.PyQt.QtCore import QSignalBlocker
from qgis.PyQt.QtGui import QColor, QImage
from qgis.PyQt.QtWidgets import QFileDialog, QGridLayout, QLabel, QMenu, QPushButton, QWidget

from ...mapping.i18n import tr
from ...mapping.palettes import colour_schemes, gpl_palette, scheme_palette
from ...mapping.render.images import to_pixels
from ...stylize.engines.ink import palette_from
from ...stylize.errors import SourceError
from ...stylize.styles import InkStyle
from ...stylize.styles.role_colours import USUAL, role_colours
from ..actions import icon
from ..message_bar import faults_shown
from ..state import State
from ..widgets import SPACING, column, row
from .highlight_box import HighlightBox
from .situation import Situation

PICTURE_SIDE = 512
Palette = tuple[str, ...]


class ColoursPanel(QWidget):
    """`buttons` has the colour buttons of each key of the style. Roofs have several."""

    def __init__(self, state: State, bar: QgsMessageBar) -> None:
        super().__init__()
        self._state, self._bar, self._situation = state, bar, Situation()
        self._labels = {
            "water": QLabel(tr("Water")),
            "trees": QLabel(tr("Trees")),
            "grass": QLabel(tr("Grass")),
            "roads": QLabel(tr("Roads")),
            "ground": QLabel(tr("Ground")),
            "ink": QLabel(tr("Ink")),
            "paper": QLabel(tr("Paper")),
            "roofs": QLabel(tr("Roofs")),
        }
        self.buttons = {
            key: [self._button(key, n) for n in range(len(USUAL.get(key, [key])))]
            for key in self._labels
        }
        self.palette_button = QPushButton(icon("/mIconColorSwatches.svg"), tr("Palette"))
        self.palette_button.setMenu(QMenu(self))
        self.palette_button.menu().aboutToShow.connect(self._fill_menu)
        self.highlight, self._highlight_label = HighlightBox(state), QLabel(tr("Highlight"))
        self._lay_out()
        state.style_changed.connect(self._follow)
        self._follow()

    def show_for(self, situation: Situation) -> None:
        self._situation, self.highlight.guidance = situation, situation.guidance
        self._follow()

    def _button(self, key: str, number: int) -> QgsColorButton:
        button = QgsColorButton(self, self._labels[key].text())
        button.setAccessibleName(self._labels[key].text())
        button.setMinimumWidth(36)
        button.colorChanged.connect(partial(self._recolour, key, number))
        return button

    def _lay_out(self) -> None:
        grid = QGridLayout()
        grid.setSpacing(SPACING - 1)
        places = (0, 0), (0, 2), (0, 4), (1, 0), (1, 2), (3, 0), (3, 2)
        for (key, label), (down, across) in zip(self._labels.items(), places):
            grid.addWidget(label, down, across)
            grid.addWidget(self.buttons[key][0], down, across + 1)
            grid.setColumnStretch(across + 1, 1)
        grid.addWidget(self._labels["roofs"], 2, 0)
        grid.addLayout(row(*self.buttons["roofs"]), 2, 1, 1, 5)
        grid.addWidget(self.palette_button, 3, 4, 1, 2)
        self.setLayout(column(grid, row(self._highlight_label, self.highlight), None))

    def _follow(self) -> None:
        style = self._state.style
        if not isinstance(style, InkStyle):
            return
        colours = self._swatches(style)
        for key, buttons in self.buttons.items():
            codes = colours[key] if self._situation.is_affected_by(key, style) else ()
            self._labels[key].setVisible(bool(codes))
            for number, button in enumerate(buttons):
                button.setVisible(number < len(codes))
                if number < len(codes):
                    with QSignalBlocker(button):
                        button.setColor(QColor(codes[number]))
        self.highlight.show_names(style.highlight)
        for widget in (self._highlight_label, self.highlight):
            widget.setVisible(self._situation.is_affected_by("highlight", style))

    def _swatches(self, style: InkStyle) -> dict[str, Palette]:
        roles = role_colours(style, self._situation.has_imagery_for(style))
        return {**roles, "ink": (style.ink,), "paper": (style.paper,)}

    def _recolour(self, key: str, number: int, colour: QColor) -> None:
        codes = list(self._swatches(self._state.style)[key])  # type: ignore[arg-type]
        codes[number] = colour.name()
        self._state.edit_style(**{key: codes if key == "roofs" else codes[0]})

    def _fill_menu(self) -> None:
        menu = self.palette_button.menu()
        menu.clear()
        for scheme in colour_schemes():
            take = partial(self._take, partial(scheme_palette, scheme), True)
            menu.addAction(scheme.schemeName().replace("&", "&&"), take)
        menu.addSeparator()
        menu.addAction(tr("From a palette file…"), partial(self._take, self._from_file, True))
        menu.addAction(tr("From a picture…"), partial(self._take, self._from_picture, False))
        menu.addSeparator()
        keys = (*self.buttons, "palette", "palette_snap")
        menu.addAction(tr("The style's own colours"), partial(self._state.reset_style, *keys))

    def _take(self, find: Callable[[], Palette], exactly: bool) -> None:
        """A brand's colours are kept exactly, while a picture's may blend."""
        with faults_shown(self._bar):
            if palette := find():
                unset = {key: () if key == "roofs" else "" for key in USUAL}
                snap = {"palette_snap": 1.0} if exactly else {}
                self._state.edit_style(palette=palette, **unset, **snap)

    def _from_file(self) -> Palette:
        path, _ = QFileDialog.getOpenFileName(self, tr("A palette"), "", "GIMP (*.gpl)")
        return gpl_palette(Path(path)) if path else ()

    def _from_picture(self) -> Palette:
        kinds = tr("Pictures (*.png *.jpg *.jpeg *.webp)")
        path, _ = QFileDialog.getOpenFileName(self, tr("Take colours from"), "", kinds)
        if not path:
            return ()
        if (picture := QImage(path)).isNull():
            raise SourceError(tr("Cannot read {} as a picture.").format(path))
        return palette_from(to_pixels(picture.scaled(PICTURE_SIDE, PICTURE_SIDE)))
