"""Asks where cartoons are saved."""

from __future__ import annotations

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QLabel, QVBoxLayout, QWidget

from ..mapping import settings
from ..mapping.i18n import tr


def choose_output_folder(parent: QWidget) -> None:
    """An empty answer brings back the default."""
    dialog, folder = QDialog(parent, windowTitle=tr("Save cartoons in")), QgsFileWidget()
    folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
    folder.setFilePath(settings.OUTPUT_FOLDER.get())
    kinds = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(
        kinds.Ok | kinds.Cancel, accepted=dialog.accept, rejected=dialog.reject
    )
    hint = tr(
        "If this is empty, they go to a folder called GeoToon, beside the project or in Documents."
    )
    layout = QVBoxLayout(dialog)
    for widget in (folder, QLabel(hint), buttons):
        layout.addWidget(widget)
    if dialog.exec():
        settings.OUTPUT_FOLDER.set(folder.filePath())
    dialog.deleteLater()
