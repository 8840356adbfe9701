"""The wheel scrolls the dock, and changes no control that passes under the pointer."""

from __future__ import annotations

from qgis.PyQt.QtCore import QEvent, QObject
from qgis.PyQt.QtWidgets import QAbstractSpinBox, QComboBox, QSlider, QWidget


class _WheelFilter(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if wheel := event.type() == QEvent.Type.Wheel:
            # An event that is ignored goes on to the parent.
            event.ignore()
        return wheel


def leave_wheel_to_scrolling(panel: QWidget) -> None:
    """Guard the controls that a panel has now."""
    for control in panel.findChildren((QSlider, QComboBox, QAbstractSpinBox)):
        control.installEventFilter(_WheelFilter(control))
