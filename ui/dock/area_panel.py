"""Where to draw, from which layers, how finely, and where to save."""

from __future__ import annotations

from qgis.core import QgsProject, QgsUnitTypes, QgsVectorLayer
from qgis.gui import (
    QgisInterface,
    QgsCheckableComboBox,
    QgsCollapsibleGroupBoxBasic,
    QgsDoubleSpinBox,
    QgsFileWidget,
    QgsMapLayerComboBox,
)
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QFormLayout, QPushButton, QVBoxLayout, QWidget

from ...mapping import settings
from ...mapping.i18n import tr
from ...mapping.results.result_layers import output_folder
from ..draw_tool import outline_band
from ..state import State


class AreaPanel(QWidget):
    """Edits `State.choices`. Each widget is named after the choice that it holds."""

    draw_requested = pyqtSignal()

    def __init__(self, iface: QgisInterface, state: State) -> None:
        super().__init__()
        self._state, self._canvas, self._project = state, iface.mapCanvas(), QgsProject.instance()
        self._outline = outline_band(self._canvas)
        self._build()
        self._lay_out()
        self._causes = (
            self._project.layersAdded,
            self._project.layersRemoved,
            self._project.crsChanged,
            self._project.homePathChanged,
            self._canvas.mapCanvasRefreshed,
            state.choices_changed,
        )
        for signal in self._causes:
            signal.connect(self._follow)
        self._follow()

    def show_outline(self) -> None:
        self.hide_outline()
        drawn = self._state.drawn
        if drawn is not None and self._state.choices.area in ("rectangle", "polygon"):
            self._outline.setToGeometry(drawn.geometry, drawn.crs)
            self._outline.show()

    def hide_outline(self) -> None:
        self._outline.hide()

    def shut_down(self) -> None:
        for signal in self._causes:
            signal.disconnect(self._follow)
        self._canvas.scene().removeItem(self._outline)

    def _build(self) -> None:
        self.area = self._options(
            canvas=tr("Map canvas"),
            layer=tr("A layer's extent"),
            rectangle=tr("Drawn rectangle"),
            polygon=tr("Drawn polygon"),
            selection=tr("Selected features"),
        )
        self.source = self._options(
            visible=tr("Visible layers"), layer=tr("One layer"), theme=tr("A map theme")
        )
        self.resolution = self._options(
            screen=tr("As on screen"), native=tr("Native"), custom=tr("Ground units per pixel")
        )
        self.area_layer, self.source_layer = QgsMapLayerComboBox(), QgsMapLayerComboBox()
        self.theme = self._options()
        for box in (
            self.area,
            self.source,
            self.resolution,
            self.area_layer,
            self.source_layer,
            self.theme,
        ):
            box.activated.connect(self._store)
        self.area.activated.connect(self._draw_if_needed)
        self.draw = QPushButton(tr("Draw on the map"))
        self.draw.clicked.connect(self.draw_requested)
        self.pixel_size = QgsDoubleSpinBox()
        self.pixel_size.setShowClearButton(False)
        self.pixel_size.setKeyboardTracking(False)
        self.pixel_size.valueChanged.connect(self._store)
        self.labels = QCheckBox(tr("Draw labels on top"))
        self.labels.clicked.connect(self._store)
        self.crisp = QgsCheckableComboBox()
        self.crisp.setDefaultText(tr("None"))
        self.crisp.setToolTip(tr("These vector layers are drawn unchanged over the cartoon."))
        self.crisp.checkedItemsChanged.connect(self._store)
        self.folder = QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.setFilePath(settings.OUTPUT_FOLDER.get())
        self.folder.fileChanged.connect(settings.OUTPUT_FOLDER.set)

    def _lay_out(self) -> None:
        form, more = QFormLayout(), QFormLayout()
        for label, widgets in (
            (tr("Area"), (self.area, self.area_layer, self.draw)),
            (tr("Source"), (self.source, self.source_layer, self.theme)),
            (tr("Resolution"), (self.resolution, self.pixel_size)),
        ):
            stack = QVBoxLayout()
            stack.setSpacing(2)
            for widget in widgets:
                stack.addWidget(widget)
            form.addRow(label, stack)
        more.addRow(self.labels)
        more.addRow(tr("Keep crisp"), self.crisp)
        more.addRow(tr("Save in"), self.folder)
        group = QgsCollapsibleGroupBoxBasic(tr("Labels and output"))
        group.setLayout(more)
        group.setCollapsed(True)
        form.addRow(group)
        form.setContentsMargins(0, 0, 0, 0)
        self.setLayout(form)

    @staticmethod
    def _options(**labels: str) -> QComboBox:
        box = QComboBox()
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for value, label in labels.items():
            box.addItem(label, value)
        return box

    def _store(self) -> None:
        layers = {"area_layer": self.area_layer, "source_layer": self.source_layer}
        self._state.choose(
            area=self.area.currentData(),
            source=self.source.currentData(),
            resolution=self.resolution.currentData(),
            theme=self.theme.currentText(),
            pixel_size=self.pixel_size.value(),
            labels=self.labels.isChecked(),
            crisp=tuple(self.crisp.checkedItemsData()),
            **{key: box.currentLayer().id() for key, box in layers.items() if box.currentLayer()},
        )

    def _draw_if_needed(self) -> None:
        if self._state.choices.area in ("rectangle", "polygon"):
            self.draw_requested.emit()

    def _follow(self) -> None:
        choices = self._state.choices
        for box, value in (
            (self.area, choices.area),
            (self.source, choices.source),
            (self.resolution, choices.resolution),
        ):
            box.setCurrentIndex(box.findData(value))
        for box, name in (
            (self.area_layer, choices.area_layer),
            (self.source_layer, choices.source_layer),
        ):
            if layer := self._project.mapLayer(name):
                box.setLayer(layer)
        self.theme.clear()
        self.theme.addItems(self._project.mapThemeCollection().mapThemes())
        self.theme.setCurrentText(choices.theme)
        self.labels.setChecked(choices.labels)
        self._follow_pixel_size(choices.pixel_size)
        self._follow_crisp(choices.crisp)
        self.folder.lineEdit().setPlaceholderText(str(output_folder(self._project)))
        self.area_layer.setVisible(choices.area in ("layer", "selection"))
        self.draw.setVisible(choices.area in ("rectangle", "polygon"))
        self.source_layer.setVisible(choices.source == "layer")
        self.theme.setVisible(choices.source == "theme")
        self.pixel_size.setVisible(choices.resolution == "custom")

    def _follow_pixel_size(self, size: float) -> None:
        crs, box = self._project.crs(), self.pixel_size
        box.blockSignals(True)
        box.setDecimals(8 if crs.isGeographic() else 3)
        box.setRange(10 ** -box.decimals(), 1e6)
        box.setSuffix(" " + QgsUnitTypes.toAbbreviatedString(crs.mapUnits()))
        box.setValue(size)
        box.blockSignals(False)

    def _follow_crisp(self, chosen: tuple[str, ...]) -> None:
        vectors = [v for v in self._project.mapLayers().values() if isinstance(v, QgsVectorLayer)]
        listed = [self.crisp.itemData(index) for index in range(self.crisp.count())]
        if listed == [layer.id() for layer in vectors]:
            return
        self.crisp.blockSignals(True)
        self.crisp.clear()
        for layer in vectors:
            state = Qt.CheckState.Checked if layer.id() in chosen else Qt.CheckState.Unchecked
            self.crisp.addItemWithCheckState(layer.name(), state, layer.id())
        self.crisp.blockSignals(False)
