"""Processing's widget for a style: a list of the gallery that also takes a name or a file.

QGIS's own list for text cannot be typed in, and would swap a stored file for its first entry.
"""

from __future__ import annotations

from qgis.core import QgsProcessingContext, QgsProcessingParameterDefinition
from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsProcessingGui,
    QgsProcessingParameterWidgetFactoryInterface,
)
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QWidget

from ..mapping.i18n import tr
from ..mapping.processing.algorithm import STYLE_WIDGET


class StyleBoxFactory(QgsProcessingParameterWidgetFactoryInterface):
    """For `QgsGui.processingGuiRegistry()`."""

    def parameterType(self) -> str:
        return STYLE_WIDGET

    def createWidgetWrapper(
        self, parameter: QgsProcessingParameterDefinition, kind: QgsProcessingGui.WidgetType
    ) -> _StyleBox:
        return _StyleBox(parameter, kind)

    def compatibleParameterTypes(self) -> list[str]:
        return ["string", "file", "enum"]

    def compatibleOutputTypes(self) -> list[str]:
        return ["outputString", "outputFile"]


class _StyleBox(QgsAbstractProcessingParameterWidgetWrapper):
    def createWidget(self) -> QWidget:
        from ..mapping.library import library

        self._box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self._box.addItems([*(style.name for style in library().values()), tr("From a file…")])
        self._box.activated.connect(self._browse_if_asked)
        self._box.editTextChanged.connect(lambda _: self.widgetValueHasChanged.emit(self))
        return self._box

    def setWidgetValue(self, value: object, context: QgsProcessingContext) -> None:
        self._box.setEditText(value if isinstance(value, str) else "")

    def widgetValue(self) -> str:
        return self._box.currentText()

    def _browse_if_asked(self, index: int) -> None:
        if index == self._box.count() - 1:
            path, _ = QFileDialog.getOpenFileName(self._box, tr("Style"), "", "GeoToon (*.json)")
            self._box.setCurrentIndex(0)
            self._box.setEditText(path or self._box.currentText())
