"""A way out for maps in degrees, which QGIS shows wider than the ground is."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsProject

from .frame import Frame

NOTICEABLE = 1.15
ZONE_DEGREES, LAST_LATITUDE = 6, 80


def straighter_crs(frame: Frame, project: QgsProject) -> QgsCoordinateReferenceSystem | None:
    """The UTM zone of a frame, if the project stretches it and one zone would hold it."""
    if frame.crs != project.crs() or not frame.crs.isGeographic() or frame.aspect < NOTICEABLE:
        return None
    longitude, latitude = frame.to_map(frame.width / 2, frame.height / 2)
    if frame.width * frame.pixel_size > ZONE_DEGREES or abs(latitude) > LAST_LATITUDE:
        return None
    zone = int((longitude + 180) % 360 // ZONE_DEGREES) + 1
    return QgsCoordinateReferenceSystem(f"EPSG:{(32600 if latitude >= 0 else 32700) + zone}")
