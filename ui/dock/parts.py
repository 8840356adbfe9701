"""Small widgets and layouts that the dock's panels share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.gui import QgsScrollArea
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QAction,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

SPACING = 4


def question(text: str) -> QLabel:
    """One of the dock's three headings."""
    label = QLabel(text)
    label.setStyleSheet("font-weight: bold")
    label.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
    return label


def note(text: str = "") -> QLabel:
    """A sentence that wraps. It is plain text, as it may hold a layer's name."""
    return QLabel(text, wordWrap=True, textFormat=Qt.TextFormat.PlainText)


def options(labels: Mapping[Any, str]) -> QComboBox:
    """A list of values by their labels, which never widens the dock."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    for value, label in labels.items():
        box.addItem(label, value)
    return box


def select(box: QComboBox, value: object) -> None:
    """Show a value in a list of `options`."""
    box.setCurrentIndex(box.findData(value))


def labelled_button(action: QAction | None = None) -> QToolButton:
    """A flat button with its icon and its short text. Without an action, it is for a menu."""
    button = QToolButton(autoRaise=True)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    if action is not None:
        button.setDefaultAction(action)
    return button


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
