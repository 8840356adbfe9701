"""Layers that stand a cartoon's buildings and trees up in a 3D view, and are unseen on the map."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsAbstract3DSymbol,
    QgsLayerTree,
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsMapThemeCollection,
    QgsNullSymbolRenderer,
    QgsProject,
    QgsProperty,
    QgsRasterLayer,
    QgsReadWriteContext,
    QgsVectorLayer,
    QgsXmlUtils,
)
from qgis.PyQt.QtGui import QColor, QMatrix4x4
from qgis.PyQt.QtXml import QDomDocument

from ...mapping.i18n import tr
from ...mapping.render.guides.assignment import NO_ROLE, choose_role
from ...stylize.errors import SourceError

if TYPE_CHECKING:
    from qgis._3d import (
        QgsPhongMaterialSettings,
        QgsPoint3DSymbol,
        QgsRuleBased3DRenderer,
    )

INK, TRUNK, GLASS = "#4a3848", "#7a5238", "#6f9cc4"
INK_PIXELS = 2
SHADES = 100, 120, 86
"""Of the style's green, as percentages of its lightness."""

CROWN_STEP = 1.3
"""QGIS gives all the points of a rule one size, so radii are rounded to powers of this."""

MARK = "geotoon/raised"
AMBIENT, DIFFUSE = 0.72, 0.36


def add_raised_layers(
    project: QgsProject, cartoon: QgsMapLayer, scene: Path, ground: Path | None, leaves: str
) -> list[QgsMapLayer]:
    """Houses and trees first, and any ground last. Those that the project has are kept."""
    from qgis._3d import QgsVectorLayer3DRenderer

    def things(source: str, title: str) -> QgsVectorLayer:
        layer, name = QgsVectorLayer(source, title), source.rpartition("=")[2]
        if not layer.isValid():
            text = tr("{} is not the scene of this cartoon; rename or delete it.")
            raise SourceError(text.format(scene))
        # By their names, they would guide the next cartoon.
        choose_role(layer, NO_ROLE, project)
        layer.setRenderer(QgsNullSymbolRenderer())
        layer.setRenderer3D(
            _trees(layer, QColor(leaves))
            if name == "trees"
            else QgsVectorLayer3DRenderer(_built(name))
        )
        return layer

    titles = {
        "houses": tr("Houses"),
        "trees": tr("Trees"),
        "windows": tr("Windows"),
        "ink": tr("Outlines"),
    }
    wanted = [(f"{scene}|layername={name}", title, things) for name, title in titles.items()]
    if ground is not None:
        wanted.append((str(ground), tr("Ground"), QgsRasterLayer))
    root, layers = project.layerTreeRoot(), []
    for group in root.findGroups(True):
        # The houses of an earlier drawing would stand inside these.
        if group.customProperty(MARK) and group.name() != scene.stem:
            group.setItemVisibilityChecked(False)
    present = {layer.source(): layer for layer in project.mapLayers().values()}
    for source, title, make in wanted:
        if (layer := present.get(source)) is None:
            layer = project.addMapLayer(make(source, title), False)
            group = root.findGroup(scene.stem) or _group_under(cartoon, scene.stem, root)
            group.addLayer(layer)
        if node := root.findLayer(layer):
            node.setItemVisibilityCheckedParentRecursive(True)
        layers.append(layer)
    return layers


def theme_of(project: QgsProject, ground: QgsMapLayer) -> str:
    """A map theme that shows only this ground, which on the map lies under its cartoon."""
    name, theme = Path(ground.source()).stem, QgsMapThemeCollection.MapThemeRecord()
    theme.addLayerRecord(QgsMapThemeCollection.MapThemeLayerRecord(ground))
    project.mapThemeCollection().insert(name, theme)
    return name


def _group_under(cartoon: QgsMapLayer, name: str, root: QgsLayerTree) -> QgsLayerTreeGroup:
    node = root.findLayer(cartoon)
    parent = node.parent() if node else root
    group = parent.insertGroup(parent.children().index(node) + 1 if node else 0, name)
    group.setCustomProperty(MARK, True)
    group.setExpanded(False)
    return group


def _built(name: str) -> QgsAbstract3DSymbol:
    """The parts of a house follow the terrain corner by corner, so that they stay together."""
    from qgis._3d import QgsLine3DSymbol, QgsPolygon3DSymbol, QgsSimpleLineMaterialSettings

    if name == "ink":
        symbol, material = QgsLine3DSymbol(), QgsSimpleLineMaterialSettings()
        material.setAmbient(QColor(INK))
        symbol.setRenderAsSimpleLines(True)
        symbol.setWidth(INK_PIXELS)
    else:
        symbol = QgsPolygon3DSymbol()
        material = _paint_by('"colour"') if name == "houses" else _paint(QColor(GLASS))
    symbol.setMaterialSettings(material)
    symbol.setAltitudeClamping(Qgis.AltitudeClamping.Relative)
    symbol.setAltitudeBinding(Qgis.AltitudeBinding.Vertex)
    return symbol


def _trees(layer: QgsVectorLayer, leaves: QColor) -> QgsRuleBased3DRenderer:
    from qgis._3d import QgsRuleBased3DRenderer

    root, Shape = QgsRuleBased3DRenderer.Rule(None), Qgis.Point3DShape
    radii = layer.uniqueValues(layer.fields().indexOf("radius"))
    for power in sorted({round(math.log(radius, CROWN_STEP)) for radius in radii if radius}):
        radius, sized = CROWN_STEP**power, f'round(log({CROWN_STEP}, "radius")) = {power}'
        # A trunk hangs from its crown, and is long enough to reach into the ground.
        trunk = {"radius": 0.13 * radius, "length": 4 * radius}
        rules = [(_solid(Shape.Cylinder, trunk, QColor(TRUNK), -2 * radius), sized)]
        for kind, shade in enumerate(SHADES):
            crown = _solid(Shape.Sphere, {"radius": 0.9 * radius}, leaves.lighter(shade), 0)
            rules.append((crown, f"{sized} AND $id % {len(SHADES)} = {kind}"))
        for symbol, where in rules:
            root.appendChild(QgsRuleBased3DRenderer.Rule(symbol, where))
    return QgsRuleBased3DRenderer(root)


def _solid(
    shape: Qgis.Point3DShape, size: dict[str, float], colour: QColor, z: float
) -> QgsPoint3DSymbol:
    from qgis._3d import QgsPoint3DSymbol

    symbol, lift = QgsPoint3DSymbol(), QMatrix4x4()
    lift.translate(0, 0, z)
    symbol.setShape(shape)
    symbol.setShapeProperties(size)
    symbol.setTransform(lift)
    symbol.setMaterialSettings(_paint(colour))
    symbol.setAltitudeClamping(Qgis.AltitudeClamping.Relative)
    return symbol


def _paint(colour: QColor) -> QgsPhongMaterialSettings:
    """Matt, and light enough in the shade to keep its hue."""
    from qgis._3d import QgsPhongMaterialSettings

    material = QgsPhongMaterialSettings()
    material.setAmbient(colour)
    material.setDiffuse(colour)
    material.setAmbientCoefficient(AMBIENT)
    material.setDiffuseCoefficient(DIFFUSE)
    material.setSpecular(QColor("black"))
    return material


def _paint_by(expression: str) -> QgsPhongMaterialSettings:
    """Python is not given a material's data-defined colours, but it is given their XML."""
    material, document, context = _paint(QColor("white")), QDomDocument(), QgsReadWriteContext()
    material.writeXml(element := document.createElement("material"), context)
    colours = dict.fromkeys(
        ("ambient", "diffuse"), QgsProperty.fromExpression(expression).toVariant()
    )
    holder = element.firstChildElement("data-defined-properties")
    holder.replaceChild(
        QgsXmlUtils.writeVariant({"properties": colours}, document), holder.firstChild()
    )
    material.readXml(element, context)
    return material
