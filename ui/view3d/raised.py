"""Layers that stand a cartoon's buildings and trees up in a 3D view, and are unseen on the map."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsNullSymbolRenderer,
    QgsProject,
    QgsProperty,
    QgsReadWriteContext,
    QgsVectorLayer,
    QgsXmlUtils,
)
from qgis.PyQt.QtGui import QColor, QMatrix4x4
from qgis.PyQt.QtXml import QDomDocument

from ...mapping.i18n import tr
from ...stylize.errors import SourceError

if TYPE_CHECKING:
    from qgis._3d import QgsPhongMaterialSettings, QgsPolygon3DSymbol, QgsRuleBased3DRenderer

INK, TRUNK = "#4a3848", "#7a5238"
WALLS = "#fbeed5", "#f6dfc0", "#fff7e8", "#efe3d6"
LEAVES = "#4fa354", "#79bd55", "#3c8f5c"
CROWNS = 1.5, 2.1, 3.0, 4.2, 6.0, 8.5, 12.0
"""Radii in metres. QGIS gives all the points of a rule one size."""

AMBIENT, DIFFUSE = 0.68, 0.4
FOOTING = 1.0
"""Walls begin this far below the ground, so that none floats on a slope."""


def add_raised_layers(project: QgsProject, scene: Path) -> list[QgsVectorLayer]:
    """Those that the project has already are turned on, and keep the user's changes."""
    from qgis._3d import QgsVectorLayer3DRenderer

    kinds = {
        "roofs": (tr("Roofs"), lambda: QgsVectorLayer3DRenderer(_roofs())),
        "buildings": (tr("Walls"), lambda: QgsVectorLayer3DRenderer(_walls())),
        "trees": (tr("Trees"), _trees),
    }
    root, layers = project.layerTreeRoot(), []
    present = {
        layer.source(): layer for layer in project.mapLayers().values() if layer.renderer3D()
    }
    for name, (title, renderer) in kinds.items():
        if (layer := present.get(source := f"{scene}|layername={name}")) is None:
            layer = QgsVectorLayer(source, title)
            if not layer.isValid():
                text = tr("{} is not the scene of this cartoon; rename or delete it.")
                raise SourceError(text.format(scene))
            layer.setRenderer(QgsNullSymbolRenderer())
            layer.setRenderer3D(renderer())
            group = root.findGroup(scene.stem) or root.insertGroup(0, scene.stem)
            group.addLayer(project.addMapLayer(layer, False))
        if node := root.findLayer(layer):
            node.setItemVisibilityCheckedParentRecursive(True)
        layers.append(layer)
    return layers


def _walls() -> QgsPolygon3DSymbol:
    colours = ", ".join(f"'{colour}'" for colour in WALLS)
    symbol = _faces(f"array({colours})[$id % {len(WALLS)}]")
    symbol.setOffset(-FOOTING)
    height = QgsProperty.fromExpression(f"coalesce(attribute('height_m'), 5) + {FOOTING}")
    symbol.dataDefinedProperties().setProperty(symbol.Property.ExtrusionHeight, height)
    return symbol


def _roofs() -> QgsPolygon3DSymbol:
    return _faces('"colour"')


def _faces(colour: str) -> QgsPolygon3DSymbol:
    """Inked faces that follow the terrain, in the colour that an expression gives."""
    from qgis._3d import QgsPolygon3DSymbol

    symbol = QgsPolygon3DSymbol()
    symbol.setMaterialSettings(_paint_by(colour))
    symbol.setAltitudeClamping(Qgis.AltitudeClamping.Relative)
    symbol.setAltitudeBinding(Qgis.AltitudeBinding.Vertex)
    symbol.setEdgesEnabled(True)
    symbol.setEdgeColor(QColor(INK))
    symbol.setEdgeWidth(1.5)
    return symbol


def _trees() -> QgsRuleBased3DRenderer:
    from qgis._3d import QgsPoint3DSymbol, QgsRuleBased3DRenderer

    root, Shape = QgsRuleBased3DRenderer.Rule(None), Qgis.Point3DShape

    def add(
        shape: Qgis.Point3DShape, size: dict[str, float], colour: str, z: float, where: str
    ) -> None:
        symbol, lift = QgsPoint3DSymbol(), QMatrix4x4()
        lift.translate(0, 0, z)
        symbol.setShape(shape)
        symbol.setShapeProperties(size)
        symbol.setTransform(lift)
        symbol.setMaterialSettings(_paint(colour))
        symbol.setAltitudeClamping(Qgis.AltitudeClamping.Terrain)
        root.appendChild(QgsRuleBased3DRenderer.Rule(symbol, where))

    limits = [0, *(1.19 * radius for radius in CROWNS[:-1]), 1e9]
    for radius, least, most in zip(CROWNS, limits, limits[1:]):
        sized = f'"radius_m" >= {least:g} AND "radius_m" < {most:g}'
        trunk = {"radius": 0.13 * radius, "length": 1.4 * radius}
        add(Shape.Cylinder, trunk, TRUNK, 0.4 * radius, sized)
        for kind, colour in enumerate(LEAVES):
            where = f"{sized} AND $id % {len(LEAVES)} = {kind}"
            add(Shape.Sphere, {"radius": 0.9 * radius}, colour, (1.4 + 0.1 * kind) * radius, where)
    return QgsRuleBased3DRenderer(root)


def _paint(colour: str) -> QgsPhongMaterialSettings:
    """Matt, and light enough in the shade to keep its hue."""
    from qgis._3d import QgsPhongMaterialSettings

    material = QgsPhongMaterialSettings()
    material.setAmbient(QColor(colour))
    material.setDiffuse(QColor(colour))
    material.setAmbientCoefficient(AMBIENT)
    material.setDiffuseCoefficient(DIFFUSE)
    material.setSpecular(QColor("black"))
    return material


def _paint_by(expression: str) -> QgsPhongMaterialSettings:
    """Python is not given a material's data-defined colours, but it is given their XML."""
    material, document, context = _paint(WALLS[0]), QDomDocument(), QgsReadWriteContext()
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
