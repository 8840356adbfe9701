"""Saves the cartoon of a 3D view as a picture that records its camera and has no georeference."""

from __future__ import annotations

from pathlib import Path

from qgis.gui import QgsDoubleSpinBox, QgsRatioLockButton
from qgis.PyQt.QtCore import QIODevice, QSaveFile, QSize
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QWidget,
)

from ...mapping.i18n import tr
from ...stylize.errors import OutputError
from ...stylize.pipeline.sidecars import Sidecars
from ..widgets import may_replace, save_box

Button = QDialogButtonBox.StandardButton
FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
JPEG_QUALITY = 92
LEAST_SIDE, MOST_SIDE = 64, 8192


class PictureDialog(QDialog):
    """Asks for a size and a file."""

    def __init__(self, parent: QWidget, size: QSize, path: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Export a cartoon of the 3D view"))
        self.columns, self.rows = _side(size.width()), _side(size.height())
        self.lock = QgsRatioLockButton()
        self.lock.setWidthSpinBox(self.columns)
        self.lock.setHeightSpinBox(self.rows)
        self.lock.setLocked(True)
        self.file = save_box(path, "PNG (*.png);;JPEG (*.jpg *.jpeg)")
        buttons = QDialogButtonBox(Button.Save | Button.Cancel)
        buttons.accepted.connect(self._confirm)
        buttons.rejected.connect(self.reject)
        self.file.fileChanged.connect(
            lambda name: buttons.button(Button.Save).setEnabled(Path(name).is_absolute())
        )

        grid = QGridLayout(self)
        for row, label in enumerate((tr("Width"), tr("Height"), tr("File"))):
            grid.addWidget(QLabel(label), row, 0)
        grid.addWidget(self.columns, 0, 1)
        grid.addWidget(self.rows, 1, 1)
        grid.addWidget(self.lock, 0, 2, 2, 1)
        grid.addWidget(self.file, 2, 1, 1, 2)
        note = tr("A perspective has no place on a map, so the picture records its camera instead.")
        grid.addWidget(QLabel(note), 3, 0, 1, 3)
        grid.addWidget(buttons, 4, 0, 1, 3)
        grid.setColumnStretch(1, 1)
        self.resize(self.minimumSizeHint())

    @property
    def picture_size(self) -> QSize:
        return QSize(round(self.columns.value()), round(self.rows.value()))

    @property
    def path(self) -> Path:
        path = Path(self.file.filePath())
        return path if path.suffix.lower() in FORMATS else Path(f"{path}.png")

    def _confirm(self) -> None:
        if may_replace(self, self.path):
            self.accept()


def save_picture(image: QImage, path: Path) -> None:
    """Write the file whole or not at all."""
    kind, file = FORMATS[path.suffix.lower()], QSaveFile(str(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        sidecars = Sidecars(path)
        if not (
            file.open(QIODevice.OpenModeFlag.WriteOnly)
            and image.save(file, kind, JPEG_QUALITY if kind == "JPEG" else -1)
            and file.commit()
        ):
            raise OSError(0, file.errorString())
        # Left by a map that had this name, a world file would place the picture on the ground.
        sidecars.clear(placed=False)
    except OSError as error:
        raise OutputError(tr("Cannot save {} ({}).").format(path, error.strerror)) from error


def _side(pixels: int) -> QgsDoubleSpinBox:
    """The ratio lock works only with boxes of fractions."""
    box = QgsDoubleSpinBox()
    box.setDecimals(0)
    box.setRange(LEAST_SIDE, MOST_SIDE)
    box.setSuffix(tr(" px"))
    box.setShowClearButton(False)
    box.setValue(pixels)
    return box
