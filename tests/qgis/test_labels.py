"""Labels are placed once, and each tile replays only its own."""

import numpy as np
from qgis.core import QgsMapRendererSequentialJob, QgsTextBackgroundSettings
from qgis.PyQt.QtCore import QPointF, QRectF
from qgis.PyQt.QtGui import QColor, QPicture, QPolygonF

from geotoon.mapping.render.images import blank_image, painting, to_pixels
from geotoon.mapping.render.tiled_picture import TiledPicture
from geotoon.stylize.raster.grid import Window
from support.maps import add_raster, add_vector, read, view_of, write


def record(tiles):
    (stamp := blank_image(9, 9)).fill(QColor("green"))
    with painting(picture := QPicture()) as painter:
        painter.setBrush(QColor("red"))
        for x in range(0, 1024 * tiles, 128):
            painter.drawEllipse(QRectF(x - 20, 5, 40, 20))
            painter.drawRect(QRectF(x, 30, 20, 9))
            painter.drawPolyline(
                QPolygonF([QPointF(x, 45), QPointF(x + 50, 45), QPointF(x + 50, 60)])
            )
            painter.drawImage(QPointF(x - 4, 70), stamp)
    return picture


def test_a_tiles_work_does_not_grow_with_the_job(application):
    tile = Window(1024, 0, 1024, 99)
    assert len({len(TiledPicture(record(n)).strokes(tile)) for n in (3, 30)}) == 1
    picture, whole, part = record(3), blank_image(2048, 99), blank_image(1024, 99)
    with painting(part) as painter:
        TiledPicture(picture).replay(painter, tile)
    whole.setDotsPerMeterX(round(picture.logicalDpiX() / 0.0254))
    whole.setDotsPerMeterY(round(picture.logicalDpiY() / 0.0254))
    with painting(whole) as painter:
        picture.play(painter)
    assert (to_pixels(part) != to_pixels(whole)[:, 1024:]).mean() < 0.002


def test_a_label_with_a_shield_and_a_shadow_looks_as_on_the_canvas(copy, tmp_path):
    ortho = add_raster(write(tmp_path / "in.tif", np.full((200, 2048, 3), 99, np.uint8)))
    point = add_vector("Point(500490 5999950)", label="Main Street")
    settings = point.labeling().settings()
    text = settings.format()
    (shield := QgsTextBackgroundSettings()).setEnabled(True)
    (shadow := text.shadow()).setEnabled(True)
    text.setBackground(shield)
    text.setShadow(shadow)
    settings.setFormat(text)
    point.labeling().setSettings(settings)
    (job := QgsMapRendererSequentialJob(view := view_of([point, ortho], size=(2048, 200)))).start()
    job.waitForFinished()
    shown = to_pixels(job.renderedImage()).astype(int)
    wrong = np.abs(read(copy(view).path) - shown).max(axis=2) > 40
    assert wrong.sum() < 0.05 * (shown[..., 0] != 99).sum()
