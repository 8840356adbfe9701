"""What each layer is drawn as: GeoToon's guess, and the user's correction."""

from __future__ import annotations

import html
from functools import partial

from qgis.core import QgsIconUtils, QgsMapLayer, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QGridLayout, QLabel, QSizePolicy, QWidget

from ...mapping.i18n import tr
from ...mapping.render.guidance import Guidance
from ...mapping.render.guides.assignment import NO_ROLE, choose_role, chosen_role
from ...mapping.render.guides.guessing import possible_roles
from ...mapping.render.recipe import Recipe
from ...mapping.results.result_layers import is_result
from ...mapping.touch_up.corrections_layer import is_corrections
from ..state import State
from ..widgets import clear, column, note, options, select
from ..words import role_name
from .wheel import leave_wheel_to_scrolling

CRISP = "crisp"


class RolesPanel(QWidget):
    """`boxes` has a list for each layer of the job that can have a role, by the layer's id."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._project = state, QgsProject.instance()
        self.boxes: dict[str, QComboBox] = {}
        self._listed: list[tuple[str, str]] = []
        self.hint, self._grid = note(), QGridLayout()
        self._grid.setSpacing(2)
        self._grid.setColumnStretch(1, 1)
        self._grid.setColumnStretch(2, 1)
        self.setLayout(column(self.hint, self._grid, None))
        self.show_for(None)

    def show_for(self, recipe: Recipe | None) -> None:
        layers = self._layers(recipe) if recipe else []
        if (listed := [(layer.id(), layer.name()) for layer in layers]) != self._listed:
            self._listed = listed
            self._build(layers)
        for layer in layers:
            self._show_role(layer, recipe)  # type: ignore[arg-type]
        self.hint.setText(hint := _hint(recipe, bool(layers)))
        self.hint.setVisible(bool(hint))

    def _layers(self, recipe: Recipe) -> list[QgsMapLayer]:
        """Hidden rasters of one band come last, as they may hold heights."""
        others = self._project.layerTreeRoot().layerOrder()
        rasters = [r for r in others if isinstance(r, QgsRasterLayer) and not is_result(r)]
        layers = dict.fromkeys([*map(self._project.mapLayer, recipe.layers), *rasters])
        return [
            one
            for one in layers
            if one is not None and possible_roles(one) and not is_corrections(one)
        ]

    def _build(self, layers: list[QgsMapLayer]) -> None:
        clear(self._grid)
        self.boxes = {}
        for number, layer in enumerate(layers):
            labels = {"": "", NO_ROLE: role_name("")}
            if isinstance(layer, QgsVectorLayer):
                labels[CRISP] = tr("Crisp, on top")
            box = options({**labels, **{role: role_name(role) for role in possible_roles(layer)}})
            box.insertSeparator(len(labels))
            box.setAccessibleName(layer.name())
            box.activated.connect(partial(self._correct, layer.id()))
            self.boxes[layer.id()] = box
            icon = QLabel(pixmap=QgsIconUtils.iconForLayer(layer).pixmap(16))
            name = QLabel(layer.name(), textFormat=Qt.TextFormat.PlainText)
            name.setToolTip(f"<p>{html.escape(layer.name())}</p>")
            name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            for place, widget in enumerate((icon, name, box)):
                self._grid.addWidget(widget, number, place)
        leave_wheel_to_scrolling(self)

    def _show_role(self, layer: QgsMapLayer, recipe: Recipe) -> None:
        box, role = self.boxes[layer.id()], (recipe.guidance or Guidance()).role_of(layer.id())
        chosen = CRISP if layer.id() in recipe.crisp else chosen_role(layer)
        guess = tr("{} (guessed)").format(role_name(role.role if role else ""))
        box.setItemText(0, tr("Guess again") if chosen else guess)
        select(box, chosen)

    def _correct(self, name: str, index: int) -> None:
        role = self.boxes[name].itemData(index)
        if (layer := self._project.mapLayer(name)) is not None:
            choose_role(layer, "" if role == CRISP else role, self._project)
        others = tuple(other for other in self._state.choices.crisp if other != name)
        self._state.choose(crisp=(*others, name) if role == CRISP else others)


def _hint(recipe: Recipe | None, has_layers: bool) -> str:
    if recipe is None or not has_layers:
        return tr("Add layers of buildings, roads, water or trees, and they are drawn as such.")
    if not (recipe.guidance and recipe.guidance.roles) or recipe.guided:
        return ""
    if recipe.style.treatment == "map":
        return tr("Roles are off, as this style is set to treat everything as a map.")
    return tr("Over imagery, roles need a style with a recogniser, such as Storybook.")
