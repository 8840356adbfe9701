"""The samples that ship with the plugin, as layers."""

from __future__ import annotations

from pathlib import Path

from osgeo import gdal
from qgis.core import QgsMapLayer, QgsRasterLayer, QgsVectorLayer

from ..stylize.pipeline.destination import saving
from .gdal_io import gdal_faults
from .i18n import tr
from .settings import profile_folder

SAMPLES = Path(__file__).parents[1] / "sample"
TOWN_CRS, TOWN_CREDIT = "EPSG:3067", "© OpenStreetMap contributors"


def sample_photo() -> list[QgsMapLayer]:
    """An aerial photo."""
    return [QgsRasterLayer(str(SAMPLES / "amsterdam.tif"), "Amsterdam")]


def sample_town() -> list[QgsMapLayer]:
    """A city centre from OpenStreetMap, topmost first. QGIS is slow to read the extract itself."""
    tables = {"points": tr("points"), "lines": tr("lines"), "multipolygons": tr("areas")}
    package = profile_folder("samples") / "helsinki.gpkg"
    if not package.exists():
        draft = package.with_stem("draft")
        with saving(package), gdal_faults():
            package.parent.mkdir(parents=True, exist_ok=True)
            draft.unlink(missing_ok=True)
            extract = str(SAMPLES / "helsinki.osm.pbf")
            gdal.VectorTranslate(str(draft), extract, layers=list(tables), dstSRS=TOWN_CRS)
            draft.replace(package)
    layers = [
        QgsVectorLayer(f"{package}|layername={t}", f"Helsinki {n}") for t, n in tables.items()
    ]
    for layer in layers:
        (metadata := layer.metadata()).setRights([TOWN_CREDIT])
        layer.setMetadata(metadata)
    return layers
