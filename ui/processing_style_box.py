"""Processing's widget for a style: a list of the gallery that also takes a name or a file.

QGIS's own list for text cannot be typed in, and would swap a stored file for its first entry.
"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingParameterDefinition
from qgis.gui import QgsAbstractProcessingParameterWidgetWrapper, QgsGui, QgsProcessingGui
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QWidget

from ..mapping.i18n import tr
from ..mapping.library import library


class StyleBox(QgsAbstractProcessingParameterWidgetWrapper):
    """Processing makes one for a parameter that names this class in its metadata."""

    def __new__(cls, parameter: QgsProcessingParameterDefinition, dialog: Any, *_: int) -> Any:
        if not hasattr(dialog, "childId"):
            return super().__new__(cls)
        # In a model, the style may come from an input or an expression, as in QGIS's own widget.
        return QgsGui.processingGuiRegistry().createModelerParameterWidget(
            dialog.model, dialog.childId, parameter, dialog.context
        )

    def __init__(
        self, parameter: QgsProcessingParameterDefinition, dialog: QWidget, *_: int
    ) -> None:
        kinds = QgsProcessingGui.WidgetType
        in_batch = "Batch" in type(dialog).__name__
        super().__init__(parameter, kinds.Batch if in_batch else kinds.Standard)

    def createWidget(self) -> QWidget:
        """QGIS takes the widget over, so it is reached through `wrappedWidget` from here on."""
        box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        box.addItems([*(style.name for style in library().values()), tr("From a file…")])
        box.activated.connect(self._browse_if_asked)
        box.editTextChanged.connect(lambda _: self.widgetValueHasChanged.emit(self))
        return box

    def setWidgetValue(self, value: object, context: QgsProcessingContext) -> None:
        self.wrappedWidget().setEditText(value if isinstance(value, str) else "")

    def widgetValue(self) -> str:
        return self.wrappedWidget().currentText()

    def _browse_if_asked(self, index: int) -> None:
        box = self.wrappedWidget()
        if index == box.count() - 1:
            path, _ = QFileDialog.getOpenFileName(box, tr("Style"), "", "GeoToon (*.json)")
            box.setCurrentIndex(0)
            box.setEditText(path or box.currentText())
