"""Sources and sinks for files, on rasterio and Pillow. Never imported inside QGIS."""

from .opening import open_guided, open_source, read_measurements, read_picture
from .sink import FileSink, check_format

__all__ = [
    "FileSink",
    "check_format",
    "open_guided",
    "open_source",
    "read_measurements",
    "read_picture",
]
