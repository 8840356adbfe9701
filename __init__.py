"""GeoToon turns aerial imagery, maps and 3D views into georeferenced cartoons.

QGIS enters through `classFactory`; programs use `geotoon.api`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .plugin import Plugin


def classFactory(iface: QgisInterface) -> Plugin:
    """Make the plugin. The import is late so that the package loads without QGIS."""
    from .plugin import Plugin

    return Plugin(iface)
