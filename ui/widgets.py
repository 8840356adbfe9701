"""Small widgets and layouts that the panels and dialogs share."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.gui import QgsFileWidget, QgsScrollArea
from qgis.PyQt.QtCore import QFile, Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import (
    QAction,
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..mapping.i18n import tr

SPACING = 4


def question(text: str) -> QLabel:
    """A heading."""
    label = QLabel(text)
    label.setStyleSheet("font-weight: bold")
    label.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
    return label


def note(text: str = "") -> QLabel:
    """A sentence that wraps. It is plain text, as it may hold a layer's name."""
    return QLabel(text, wordWrap=True, textFormat=Qt.TextFormat.PlainText)


def options(labels: Mapping[Any, str]) -> QComboBox:
    """A list of values by their labels, which never widens its window."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    for value, label in labels.items():
        box.addItem(label, value)
    return box


def select(box: QComboBox, value: object) -> None:
    """Show a value in a list of `options`."""
    box.setCurrentIndex(box.findData(value))


def flat_button(text: str = "", picture: QIcon | None = None) -> QToolButton:
    """Its text is beside its icon, and any menu opens at a click."""
    button = QToolButton(text=text, icon=picture or QIcon(), autoRaise=True)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button


def action_button(action: QAction) -> QToolButton:
    """A flat button with an action's icon and short text."""
    (button := flat_button()).setDefaultAction(action)
    return button


def folder_box(folder: Path | str) -> QgsFileWidget:
    """Asks for a folder."""
    (box := QgsFileWidget()).setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
    box.setFilePath(str(folder))
    return box


def save_box(file: Path | str, kinds: str) -> QgsFileWidget:
    """Asks for a file to write. A typed name gets no question, so the caller asks `may_replace`."""
    (box := QgsFileWidget()).setStorageMode(QgsFileWidget.StorageMode.SaveFile)
    box.setFilter(kinds)
    box.setConfirmOverwrite(False)
    box.setFilePath(str(file))
    return box


def may_replace(dialog: QDialog, path: Path) -> bool:
    """Whether a path is free, or the user gives up the file that is there."""
    text = tr("A file of that name exists. Replace it?")
    return not QFile.exists(str(path)) or confirm(dialog, dialog.windowTitle(), text)


def confirm(parent: QWidget, title: str, text: str) -> bool:
    """Ask a question of yes or no."""
    return QMessageBox.question(parent, title, text) == QMessageBox.StandardButton.Yes


def ok_or_cancel(dialog: QDialog, ok: str = "") -> QDialogButtonBox:
    """The buttons that close a dialog. `ok` renames the first."""
    kinds = QDialogButtonBox.StandardButton
    box = QDialogButtonBox(kinds.Ok | kinds.Cancel, accepted=dialog.accept, rejected=dialog.reject)
    if ok:
        box.button(kinds.Ok).setText(ok)
    return box


def row(*parts: QWidget | QLayout | None) -> QHBoxLayout:
    """Side by side. None stands for a stretch."""
    return _filled(QHBoxLayout(), parts)


def column(*parts: QWidget | QLayout | None) -> QVBoxLayout:
    """One above the other. None stands for a stretch."""
    return _filled(QVBoxLayout(), parts)


def clear(layout: QLayout) -> None:
    """Delete the widgets of a layout."""
    while (item := layout.takeAt(0)) is not None:
        item.widget().setParent(None)


def scrolling(page: QWidget) -> QgsScrollArea:
    """A page of the tabs, which may be longer than they are."""
    page.layout().setContentsMargins(SPACING, SPACING, SPACING, SPACING)
    scroll = QgsScrollArea()
    scroll.setWidgetResizable(True)
    scroll.setFrameShape(QFrame.Shape.NoFrame)
    scroll.setVerticalOnly(True)
    scroll.setWidget(page)
    return scroll


def _filled(layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(SPACING)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
