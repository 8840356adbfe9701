"""The settings that most users never need: their own Python, the device and a cluster."""

from __future__ import annotations

from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFileWidget
from qgis.PyQt.QtCore import QRegularExpression, pyqtSignal
from qgis.PyQt.QtGui import QRegularExpressionValidator
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QFormLayout, QLineEdit

from ...mapping import settings
from ...mapping.i18n import tr
from ...mapping.install import OWN_PYTHON
from ...mapping.install.home import FOUND
from ...stylize.engines.contract import DEVICES


class AdvancedBox(QgsCollapsibleGroupBoxBasic):
    """Device and cluster apply at once. A Python is only taken on once it has been verified."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__(tr("Advanced"))
        self.python = QgsFileWidget()
        # An environment's python is a link, and its target knows nothing of the environment.
        self.python.setOptions(QFileDialog.Option.DontResolveSymlinks)
        self.python.setFilePath(OWN_PYTHON.get())
        self.python.lineEdit().setPlaceholderText(tr("Path of its python program"))
        self.python.setToolTip(tr("Runs the engine in your environment, and installs nothing."))
        self.python.fileChanged.connect(self.changed)

        self.device = QComboBox(editable=True)
        numbered = [f"cuda:{index}" for index in range(len(FOUND.get().get("gpus", [])))]
        self.device.addItems(["auto", "cpu", "cuda", *numbered, "cuda:all", "mps"])
        self.device.setValidator(QRegularExpressionValidator(QRegularExpression(DEVICES.pattern)))
        self.device.setCurrentText(settings.DEVICE.get())
        self.device.setToolTip(tr("cuda:N is one NVIDIA card, cuda:all every one, mps Apple's."))
        self.device.currentTextChanged.connect(self._save)

        self.scheduler = QLineEdit(settings.SCHEDULER.get())
        self.scheduler.setPlaceholderText(tr("Dask scheduler, as tcp://host:8786"))
        self.scheduler.setToolTip(tr("The cluster draws the tiles, so no model is downloaded."))
        self.scheduler.textChanged.connect(self._save)

        form = QFormLayout(self)
        form.addRow(tr("Use my own Python environment"), self.python)
        form.addRow(tr("Device"), self.device)
        form.addRow(tr("Cluster"), self.scheduler)
        self.setCollapsed(not (OWN_PYTHON.get() or settings.SCHEDULER.get()))

    @property
    def own_python(self) -> str:
        return self.python.filePath().strip()

    def _save(self) -> None:
        if DEVICES.fullmatch(device := self.device.currentText()):
            settings.DEVICE.set(device)
        settings.SCHEDULER.set(self.scheduler.text().strip())
        self.changed.emit()
