"""Sheets of paper, and the pixels that fill one."""

from __future__ import annotations

from qgis.core import QgsApplication

from ...stylize.errors import SourceError
from ...stylize.pipeline.line_weight import MILLIMETRES_PER_INCH
from ..i18n import tr
from ..render.area import Shape
from ..render.frame import Frame

PAPERS = ("A5", "A4", "A3", "A2", "A1", "A0", "Letter", "Legal", "ANSI B", "Arch D")
"""Names in QGIS's own list of page sizes."""

DPIS = (150, 300, 600)
LINE_DPI = 150
"""At a boldness of 1, lines have a good weight on paper at this resolution."""


def grid_for_paper(shape: Shape, rotation: float, paper: str, dpi: int) -> Frame:
    """The finest grid on which a shape fits a sheet, upright or on its side."""
    if not (found := QgsApplication.pageSizeRegistry().find(paper)):
        raise SourceError(tr('There is no paper size "{}".').format(paper))
    sheet = sorted((found[0].size.width(), found[0].size.height()))
    unit = shape.grid(1, rotation)
    columns, rows = zip(*(unit.to_pixel(v.x(), v.y()) for v in shape.geometry.vertices()))
    sides = sorted((max(columns) - min(columns), max(rows) - min(rows)))
    size = max(
        side / int(length / MILLIMETRES_PER_INCH * dpi) for side, length in zip(sides, sheet)
    )
    return shape.grid(size, rotation)
