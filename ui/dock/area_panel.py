"""Which area? Where to draw, from which layers, and what those were taken for."""

from __future__ import annotations

import html

from qgis.core import QgsProject
from qgis.gui import QgisInterface, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QLabel, QPushButton, QWidget

from ...mapping.i18n import tr
from ...mapping.render.recipe import Recipe
from ..draw_tool import outline_band
from ..state import State
from ..widgets import column, options, question, row, select
from ..words import role_name


class AreaPanel(QWidget):
    """Edits `State.choices`. Each widget is named after the choice that it holds."""

    draw_requested = pyqtSignal()
    roles_requested = pyqtSignal()

    def __init__(self, iface: QgisInterface, state: State) -> None:
        super().__init__()
        self._state, self._canvas, self._project = state, iface.mapCanvas(), QgsProject.instance()
        self._active_layer = iface.activeLayer
        self._outline = outline_band(self._canvas)
        self._build()
        self.setLayout(
            column(
                row(question(tr("1. Which area?")), self.area, self.draw),
                self.area_layer,
                row(QLabel(tr("From")), self.source, self.source_layer, self.theme, self.labels),
                self.roles,
            )
        )
        self._causes = (
            self._project.layersAdded,
            self._project.layersRemoved,
            self._project.mapThemeCollectionChanged,
            self._canvas.mapCanvasRefreshed,
            state.choices_changed,
        )
        for signal in self._causes:
            signal.connect(self._follow)
        self._follow()
        self.show_roles(None)

    def show_roles(self, recipe: Recipe | None) -> None:
        """Say what the job's layers are drawn as."""
        roles = recipe.guidance.roles if recipe and recipe.guidance and recipe.guided else ()
        names = ", ".join(dict.fromkeys(role_name(role.role).lower() for role in roles))
        link = f'<a href="roles">{html.escape(names)}</a>'
        self.roles.setText(html.escape(tr("Roles: {}")).format(link))
        self.roles.setVisible(bool(roles))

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
        self.area = options(
            {
                "canvas": tr("What the map shows"),
                "layer": tr("A whole layer"),
                "rectangle": tr("A rectangle"),
                "polygon": tr("A polygon"),
                "selection": tr("Selected polygons"),
            }
        )
        self.source = options(
            {"visible": tr("The visible layers"), "layer": tr("One layer"), "theme": tr("A theme")}
        )
        self.area_layer, self.source_layer = QgsMapLayerComboBox(), QgsMapLayerComboBox()
        self.theme = options({})
        for box in (self.area, self.source, self.area_layer, self.source_layer, self.theme):
            box.setSizeAdjustPolicy(self.area.sizeAdjustPolicy())
            box.setSizePolicy(self.area.sizePolicy())
            box.activated.connect(self._store)
        self.area.activated.connect(self._draw_if_needed)
        self.draw = QPushButton(tr("Mark it"), toolTip=tr("Mark the area on the map again."))
        self.draw.clicked.connect(self.draw_requested)
        self.labels = QCheckBox(tr("Labels"), toolTip=tr("Draw labels and names on the cartoon."))
        self.labels.clicked.connect(self._store)
        self.roles = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.roles.setToolTip(tr("The roles of your layers. Click to correct them."))
        self.roles.linkActivated.connect(self.roles_requested)

    def _store(self) -> None:
        layers = {
            key: layer.id()
            for key in ("area_layer", "source_layer")
            if (layer := getattr(self, key).currentLayer() or self._active_layer()) is not None
        }
        self._state.choose(
            area=self.area.currentData(),
            source=self.source.currentData(),
            theme=self.theme.currentText(),
            labels=self.labels.isChecked(),
            **layers,
        )

    def _draw_if_needed(self) -> None:
        if self._state.choices.area in ("rectangle", "polygon"):
            self.draw_requested.emit()

    def _follow(self) -> None:
        choices = self._state.choices
        select(self.area, choices.area)
        select(self.source, choices.source)
        for box, name in (
            (self.area_layer, choices.area_layer),
            (self.source_layer, choices.source_layer),
        ):
            # One of another project leaves the list blank.
            box.setLayer(self._project.mapLayer(name))
        self.theme.clear()
        self.theme.addItems(self._project.mapThemeCollection().mapThemes())
        self.theme.setCurrentText(choices.theme)
        self.labels.setChecked(choices.labels)
        self.area_layer.setVisible(choices.area in ("layer", "selection"))
        self.draw.setVisible(choices.area in ("rectangle", "polygon"))
        self.source_layer.setVisible(choices.source == "layer")
        self.theme.setVisible(choices.source == "theme")
