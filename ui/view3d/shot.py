"""A picture of a 3D view, and its cartoon."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsLayout, QgsLayoutExporter, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QRectF, QSize, Qt
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QProgressDialog, QWidget

from ...mapping.i18n import tr
from ...mapping.install import host
from ...mapping.render.images import to_image, to_pixels
from ...stylize.errors import Cancelled, SourceError
from ...stylize.pipeline.loop import Drawing, draw_in_memory
from ...stylize.pipeline.provenance import provenance
from ...stylize.pipeline.source import ArraySource
from ...stylize.progress import Report
from ...stylize.styles import Style
from .views import View

DPI = 96
MILLIMETRES = 25.4 / DPI
HAIR = 0.01
"""QGIS rounds an item's size up, so a rounding error would add a pixel and blur the picture."""


def capture(view: View, size: QSize, parent: QWidget) -> QImage:
    """Render the view afresh, by way of a layout: a screen grab would show what lies over it."""
    from qgis._3d import Qgs3DMapSettings, QgsLayoutItem3DMap

    layout = QgsLayout(QgsProject.instance())
    item = QgsLayoutItem3DMap(layout)
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(_on_paper(size.width() - HAIR, size.height() - HAIR))
    item.setBackgroundColor(view.mapSettings().backgroundColor())
    item.setMapSettings(settings := Qgs3DMapSettings(view.mapSettings()))
    pose, target = view.cameraController().cameraPose(), view.cameraController().lookingAtMapPoint()

    def aim() -> None:
        """A pose is measured from the scene's origin, which QGIS moves about in a large scene."""
        pose.setCenterPoint(target - settings.origin())
        item.setCameraPose(pose)

    aim()
    settings.originChanged.connect(aim)
    with _input_held(parent):
        region = _on_paper(size.width(), size.height())
        image = QgsLayoutExporter(layout).renderRegionToImage(region, size, DPI)
    sip.delete(layout)
    if sip.isdeleted(view):
        raise Cancelled("Cancelled.")
    pixels = to_pixels(image)[1:-1, 1:-1]
    if (pixels == pixels[0, 0]).all():
        raise SourceError(
            tr("The 3D view shows nothing; tilt the camera from GeoToon's menu, or zoom out.")
        )
    return image.convertToFormat(QImage.Format.Format_RGB32)


def draw(image: QImage, style: Style, report: Report, credit: str = "") -> QImage:
    """The cartoon of a picture, with its provenance as text. Call it in a task."""
    # A plain sky and untextured walls would pass for flat artwork.
    style = style.but(treatment="photo") if style.treatment == "auto" else style
    style = style.but(view="oblique") if hasattr(style, "view") else style
    source = ArraySource(to_pixels(image))
    source.attribution = credit
    drawing = Drawing(source, host.request_for(style), host.open_engine, report)
    cartoon = to_image(draw_in_memory(drawing)).convertToFormat(QImage.Format.Format_RGB32)
    for name, value in provenance(drawing).items():
        cartoon.setText(name, value)
    return cartoon


def _on_paper(width: float, height: float) -> QRectF:
    return QRectF(0, 0, width * MILLIMETRES, height * MILLIMETRES)


@contextmanager
def _input_held(parent: QWidget) -> Iterator[None]:
    """Events flow while a layout renders, and a click could remove the layers under it."""
    notice = QProgressDialog(tr("Rendering the 3D scene…"), None, 0, 0, parent)
    notice.setWindowTitle("GeoToon")
    notice.setWindowModality(Qt.WindowModality.ApplicationModal)
    notice.show()
    try:
        yield
    finally:
        notice.hide()
        notice.deleteLater()
