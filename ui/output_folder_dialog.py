"""Asks where cartoons are saved."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QDialog, QLabel, QVBoxLayout, QWidget

from ..mapping import settings
from ..mapping.i18n import tr
from .widgets import folder_box, ok_or_cancel


def choose_output_folder(parent: QWidget) -> None:
    """An empty answer brings back the default."""
    dialog = QDialog(parent, windowTitle=tr("Save cartoons in"))
    folder = folder_box(settings.OUTPUT_FOLDER.get())
    hint = tr(
        "If this is empty, they go to a folder called GeoToon, beside the project or in Documents."
    )
    layout = QVBoxLayout(dialog)
    for widget in (folder, QLabel(hint), ok_or_cancel(dialog)):
        layout.addWidget(widget)
    if dialog.exec():
        settings.OUTPUT_FOLDER.set(folder.filePath())
    dialog.deleteLater()
