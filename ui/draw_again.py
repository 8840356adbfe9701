"""Asks how to draw a cartoon again: in which style, and whether in its place."""

from __future__ import annotations

from typing import NamedTuple

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QCheckBox, QMessageBox, QWidget

from ..mapping.i18n import tr
from ..stylize.styles import Style


class Answer(NamedTuple):
    """`in_place` replaces the cartoon's file, and keeps its layer."""

    style: Style
    in_place: bool


def ask_how(parent: QWidget, name: str, own: Style, chosen: Style) -> Answer | None:
    """`own` is the cartoon's style, and `chosen` the dock's."""
    box = QMessageBox(parent, windowTitle=tr("Draw again"), textFormat=Qt.TextFormat.PlainText)
    text = tr('Draw "{}" again, from the layers as they are now?')
    box.setText(text.format(name))
    restyle = QCheckBox(tr("In the style now chosen: {}").format(chosen.name.replace("&", "&&")))
    if chosen != own:
        restyle.setChecked(True)
        box.setCheckBox(restyle)
    keep = box.addButton(tr("Keep both"), QMessageBox.ButtonRole.AcceptRole)
    replace = box.addButton(tr("Replace it"), QMessageBox.ButtonRole.DestructiveRole)
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(keep)
    box.exec()
    clicked, style = box.clickedButton(), chosen if restyle.isChecked() else own
    box.deleteLater()
    return Answer(style, clicked is replace) if clicked in (keep, replace) else None
