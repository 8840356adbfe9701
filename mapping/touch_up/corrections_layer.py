"""The ordinary vector layer that holds a project's touch-ups, and the edits that the tool makes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDefaultValue,
    QgsEditorWidgetSetup,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMapLayer,
    QgsPointXY,
    QgsProject,
    QgsSimpleLineSymbolLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...stylize.errors import OutputError
from ...stylize.guides.correction_records import STEP
from ...stylize.guides.roles import CORRECTIONS
from ...stylize.pipeline.destination import free_name, saving
from ..compat import POLYGON
from ..i18n import tr
from ..render.area import valid_polygons
from ..render.guides.assignment import chosen_role
from ..render.guides.guessing import role_by_name
from ..render.snapshot import check_readable
from ..results.result_layers import output_folder

TABLE = "touch_ups"
FIELDS = {
    "role": "string",
    "colour": "string",
    "name": "string",
    "highlight": "boolean",
    STEP: "integer",
}
OUTLINE = {"line_color": "#ffd23f", "line_width": "0.4", "offset": "0.5"}
"""It lies inside its shape, so that it does not show around the cartoon."""


class Meaning(NamedTuple):
    """What a touch-up says. With no role, what is there stays."""

    role: str = ""
    colour: str = ""
    name: str = ""
    highlight: bool = False


def role_labels() -> dict[str, str]:
    """The roles that a shape can be given."""
    return {
        "buildings": tr("Building"),
        "water": tr("Water"),
        "trees": tr("Trees"),
        "grass": tr("Grass"),
        "crop": tr("Field"),
        "bare": tr("Bare ground"),
        "paved": tr("Paving"),
        "roads": tr("Road"),
    }


def is_corrections(layer: QgsMapLayer | None) -> bool:
    """Whether a layer holds touch-ups, whoever made it."""
    if not isinstance(layer, QgsVectorLayer) or layer.geometryType() != POLYGON:
        return False
    return (chosen_role(layer) or role_by_name(layer)) == CORRECTIONS


def ticked_corrections(project: QgsProject) -> list[QgsVectorLayer]:
    """The layers of touch-ups that count, topmost first."""
    return list(filter(is_corrections, project.layerTreeRoot().checkedLayers()))


def layer_to_edit(project: QgsProject, cartoon: QgsMapLayer) -> QgsVectorLayer:
    """The project's layer of touch-ups, ticked. The first is made beside the results."""
    root = project.layerTreeRoot()
    for lost in (layer for layer in project.mapLayers().values() if layer.source().endswith(TABLE)):
        check_readable(lost)
    layers = [*ticked_corrections(project), *filter(is_corrections, root.layerOrder())]
    if (layer := next((own for own in layers if own.supportsEditing()), None)) is None:
        layer = project.addMapLayer(_new_layer(project, cartoon.crs()), False)
        # Under the cartoon its outlines hide nothing, and they show over the imagery.
        node = root.findLayer(cartoon)
        group = node.parent() if node else root
        group.insertLayer(group.children().index(node) + 1 if node else 0, layer)
    root.findLayer(layer).setItemVisibilityCheckedParentRecursive(True)
    return layer


def add(layer: QgsVectorLayer, shape: QgsGeometry, meaning: Meaning) -> int:
    """Add a touch-up over all others, as one step of QGIS's undo. Returns its id."""
    values = {**meaning._asdict(), STEP: max(map(_step, layer.getFeatures()), default=0) + 1}
    feature, ids = QgsFeature(layer.fields()), list[int]()
    # As the file will give it back, so that saving changes no drawing.
    feature.setGeometry(valid_polygons(shape))
    for name, value in values.items():
        if value != "" and (column := layer.fields().lookupField(name)) >= 0:
            feature[column] = value
    with _command(layer, tr("Touch up")):
        layer.featureAdded.connect(ids.append)
        layer.addFeature(feature)
        layer.featureAdded.disconnect(ids.append)
    if not ids:
        raise OutputError(tr('"{}" takes no new features.').format(layer.name()))
    return ids[0]


def reshape(layer: QgsVectorLayer, feature: int, shape: QgsGeometry) -> None:
    """Give a touch-up another shape."""
    with _command(layer, tr("Reshape a touch-up")):
        layer.changeGeometry(feature, valid_polygons(shape))


def erase(layer: QgsVectorLayer, feature: int) -> None:
    """Delete a touch-up."""
    with _command(layer, tr("Erase a touch-up")):
        layer.deleteFeature(feature)


def topmost_at(layer: QgsVectorLayer, point: QgsPointXY) -> QgsFeature | None:
    """The touch-up that wins at a point of the layer's CRS."""
    near = layer.getFeatures(QgsFeatureRequest(QgsGeometry.fromPointXY(point).boundingBox()))
    return max(
        (found for found in near if found.geometry().contains(point)), key=_step, default=None
    )


def save(layer: QgsVectorLayer, stop_editing: bool) -> None:
    """Write the edits to the layer's file. If that fails, they stay in the layer."""
    if layer.isEditable() and not layer.commitChanges(stop_editing):
        text = tr('The touch-ups in "{}" could not be saved: {}')
        raise OutputError(text.format(layer.name(), " ".join(layer.commitErrors())))


def start_editing(layer: QgsVectorLayer) -> None:
    """QGIS keeps an undo only for a layer that is being edited."""
    if not layer.isEditable() and not layer.startEditing():
        raise OutputError(tr('"{}" cannot be edited.').format(layer.name()))


@contextmanager
def _command(layer: QgsVectorLayer, text: str) -> Iterator[None]:
    start_editing(layer)
    layer.beginEditCommand(text)
    try:
        yield
    finally:
        layer.endEditCommand()
    layer.triggerRepaint()


def _step(feature: QgsFeature) -> float:
    step = feature[STEP] if feature.fieldNameIndex(STEP) >= 0 else 0
    return step if isinstance(step, (int, float)) else 0


def _new_layer(project: QgsProject, crs: QgsCoordinateReferenceSystem) -> QgsVectorLayer:
    # The way to name a field's type differs between versions, except in a URI.
    fields = "&".join(f"field={name}:{kind}" for name, kind in FIELDS.items())
    (template := QgsVectorLayer(f"MultiPolygon?crs=EPSG:4326&{fields}", "", "memory")).setCrs(crs)
    path, options = (
        output_folder(project) / "Touch-ups.gpkg",
        QgsVectorFileWriter.SaveVectorOptions(),
    )
    options.layerName = TABLE
    with saving(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        name, context = str(free_name(path).absolute()), project.transformContext()
        failed, why, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
            template, name, context, options
        )
        if failed:
            raise OSError(why)
    check_readable(layer := QgsVectorLayer(f"{name}|layername={TABLE}", tr("Touch-ups"), "ogr"))
    layer.renderer().symbol().changeSymbolLayer(0, QgsSimpleLineSymbolLayer.create(OUTLINE))
    column, roles = layer.fields().lookupField, {"": tr("As it is"), **role_labels()}
    choices = [{label: role} for role, label in roles.items()]
    layer.setEditorWidgetSetup(column("role"), QgsEditorWidgetSetup("ValueMap", {"map": choices}))
    layer.setEditorWidgetSetup(column("colour"), QgsEditorWidgetSetup("Color", {}))
    layer.setDefaultValueDefinition(
        column(STEP), QgsDefaultValue(f'coalesce(maximum("{STEP}"), 0) + 1')
    )
    return layer
