"""What layers are read from, and whom they credit."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProviderRegistry

from ...stylize.pipeline.input_files import files_behind
from ..compat import server_attribution
from .gdal_file import GdalFile, list_files

LOCAL_PROVIDERS = ("gdal", "ogr", "memory", "delimitedtext", "spatialite", "gpx", "mdal")


def may_be_online(layer: QgsMapLayer) -> bool:
    """Whether QGIS may fetch the layer's data. GDAL fetches its own, and reports its faults."""
    return layer.providerType() not in LOCAL_PROVIDERS


def attribution(layers: Iterable[QgsMapLayer]) -> str:
    """The credits of some layers, each once, from QGIS's metadata and the files' own tags."""
    credits = []
    for layer in layers:
        credits += [*layer.metadata().rights(), server_attribution(layer)]
        if layer.providerType() == "gdal" and (file := GdalFile.open(layer.source())):
            credits.append(file.credit)
    return "; ".join(dict.fromkeys(credit.strip() for credit in credits if credit.strip()))


def files_of(layers: Iterable[QgsMapLayer]) -> tuple[Path, ...]:
    """The local files that some layers read, with the members of their VRTs."""
    registry = QgsProviderRegistry.instance()
    parts = (registry.decodeUri(layer.providerType(), layer.source()) for layer in layers)
    return tuple(files_behind((part["path"] for part in parts if part.get("path")), list_files))
