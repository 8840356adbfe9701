"""With an engine that changes nothing, the toolbar's result is the canvas."""

import time

import numpy as np
import pytest
from qgis.core import (
    QgsDateTimeRange,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsGeometry,
    QgsHeatmapRenderer,
    QgsHillshadeRenderer,
    QgsPointClusterRenderer,
    QgsProperty,
    QgsRasterLayer,
    QgsRasterRange,
    QgsRasterTransparency,
    QgsRectangle,
    QgsSymbolLayer,
)
from qgis.PyQt.QtCore import QDateTime, QTimer
from qgis.PyQt.QtGui import QPainter

from support.maps import add_vector, read, write
from support.waiting import pause

CHANGES = []
"""Each changes a raster, some points or the canvas, in a way that shows."""


def change(function):
    CHANGES.append(function)


def year(number):
    return QgsDateTimeRange(QDateTime(number, 1, 1, 0, 0), QDateTime(number, 12, 1, 0, 0))


def size_by(points, expression):
    symbol = points.renderer().symbol().symbolLayer(0)
    symbol.setDataDefinedProperty(
        QgsSymbolLayer.PropertySize, QgsProperty.fromExpression(expression)
    )


@change
def users_nodata(raster, points, canvas):
    for band in (1, 2, 3):
        raster.dataProvider().setUserNoDataValue(band, [QgsRasterRange(77, 77)])


@change
def files_nodata_unticked(raster, points, canvas):
    for band in (1, 2, 3):
        raster.dataProvider().setUseSourceNoDataValue(band, False)


@change
def transparent_colour(raster, points, canvas):
    colour = QgsRasterTransparency.TransparentThreeValuePixel()
    colour.red = colour.green = colour.blue = 77
    colour.percentTransparent, colour.opacity = 100, 0
    (listed := QgsRasterTransparency()).setTransparentThreeValuePixelList([colour])
    raster.renderer().setRasterTransparency(listed)


@change
def bands_and_filters(raster, points, canvas):
    raster.renderer().setRedBand(3)
    raster.brightnessFilter().setBrightness(30)
    raster.hueSaturationFilter().setSaturation(-50)


@change
def opacity_and_blending(raster, points, canvas):
    raster.setOpacity(0.6)
    points.setBlendMode(QPainter.CompositionMode.CompositionMode_Multiply)


@change
def hillshade(raster, points, canvas):
    raster.setRenderer(QgsHillshadeRenderer(raster.dataProvider(), 1, 315, 45))


@change
def raster_out_of_its_time(raster, points, canvas):
    raster.temporalProperties().setFixedTemporalRange(year(2001))
    raster.temporalProperties().setIsActive(True)
    canvas.setTemporalRange(year(2020))


@change
def points_out_of_their_time(raster, points, canvas):
    points.temporalProperties().setFixedTemporalRange(year(2001))
    points.temporalProperties().setIsActive(True)
    canvas.setTemporalRange(year(2020))


@change
def scale_limit(raster, points, canvas):
    points.setScaleBasedVisibility(True)
    points.setMinimumScale(canvas.scale() / 2)


@change
def filter_and_variable(raster, points, canvas):
    points.setSubsetString("$id > 4")
    QgsExpressionContextUtils.setLayerVariable(points, "big", 9)
    size_by(points, "@big")


@change
def ids_with_unsaved_edits(raster, points, canvas):
    size_by(points, "abs($id) % 9 + 2")
    points.startEditing()
    points.deleteFeatures([1, 2])
    (feature := QgsFeature()).setGeometry(QgsGeometry.fromWkt("Point(500100.1 5999900.1)"))
    points.addFeature(feature)
    points.selectByIds([])


@change
def heatmap(raster, points, canvas):
    points.setRenderer(QgsHeatmapRenderer())
    points.setOpacity(0.8)


@change
def clusters(raster, points, canvas):
    (renderer := QgsPointClusterRenderer()).setTolerance(40)
    points.setRenderer(renderer)


def ground(folder):
    """Smooth colours, with one block of the nodata value and one of 77."""
    rows, columns = np.mgrid[:600, :1400]
    waves = [np.sin(columns / 40 + rows / 90 + shift) * 40 + 150 for shift in (0, 2, 4)]
    pixels = np.dstack(waves).astype(np.uint8)
    pixels[50:150, 900:1100], pixels[200:300, 900:1100] = 9, 77
    return write(folder / "ground.tif", pixels, nodata=9)


def on_white(pixels):
    return 255 - (255 - pixels[..., :3].astype(float)) * pixels[..., 3:] / 255


@pytest.mark.screen(size=(1600, 700))
def test_every_kind_of_layer_property(desktop):
    desktop.use_plain_engine()
    canvas, differing = desktop.canvas, {}
    path = ground(desktop.home)
    places = [f"Point({500020.13 + 41 * n} {5999950.17 - n * n % 90})" for n in range(15)]
    plain = None
    for alter in [lambda *_: None, *CHANGES]:
        desktop.project.removeAllMapLayers()
        desktop.iface.messageBar().clearWidgets()
        canvas.setTemporalRange(QgsDateTimeRange(QDateTime(), QDateTime()))
        desktop.add_raster(write(desktop.home / "under.tif", read(path) * 0 + 222))
        raster = desktop.add_raster(path)
        points = add_vector(*places, *places[:1] * 5)
        desktop.redraw()
        size = canvas.mapSettings().outputSize()
        canvas.setExtent(
            QgsRectangle(500000, 6000000 - size.height() / 2, 500000 + size.width() / 2, 6000000)
        )
        alter(raster, points, canvas)
        canvas.clearCache()
        shown = desktop.canvas_pixels().astype(int)
        assert plain is None or (shown != plain).any(), f"{alter.__name__} changes nothing."
        plain = shown if plain is None else plain
        desktop.click("run")
        result = on_white(read(desktop.finish().source()))
        # At its very edge the canvas shades a hill without the neighbours that the job has.
        if wrong := np.count_nonzero(np.abs(result - shown)[:-1, :-1].max(axis=2) > 5):
            differing[alter.__name__] = wrong
        points.rollBack()
    assert not differing


def test_a_label_shows_once_after_a_zoom(desktop):
    def label_width():
        blue = (np.abs(desktop.canvas_pixels().astype(int) - (0, 0, 255)) < 9).all(axis=2)
        return np.ptp(np.flatnonzero(blue.any(axis=0)))

    desktop.use_plain_engine()
    desktop.add_raster(write(desktop.home / "in.tif", np.full((400, 400, 3), 99, np.uint8)))
    middle = "Polygon((500090 5999890,500110 5999890,500110 5999910,500090 5999890))"
    add_vector(middle, label="HHHHHH")
    live = label_width()
    desktop.click("run")
    desktop.finish()
    desktop.canvas.zoomByFactor(2)
    assert label_width() == pytest.approx(live / 2, abs=4)
    above = add_vector("Point(0 0)")
    desktop.project.layerTreeRoot().insertLayer(0, above)
    desktop.redraw()
    assert not desktop.results()[0].customProperty("rendering/renderAboveLabels")


def test_the_layers_of_a_large_project_are_copied_between_events(desktop):
    from geotoon.mapping.render import layer_copies

    desktop.use_plain_engine()
    first = desktop.add_raster(write(desktop.home / "in.tif", np.full((64, 64, 3), 99, np.uint8)))
    desktop.project.addMapLayers([QgsRasterLayer(first.source(), str(n)) for n in range(30)])
    desktop.redraw()
    copy, turns, copied_in = layer_copies.snapshot, [], []
    layer_copies.snapshot = lambda *a: (time.sleep(0.01), copied_in.append(len(turns)), copy(*a))[2]
    (timer := QTimer()).timeout.connect(lambda: turns.append(None))
    timer.start()
    desktop.click("run")
    pause(50)
    desktop.project.removeMapLayer(first)
    assert (read(desktop.finish().source())[200, 500] == (99, 99, 99, 255)).all()
    assert len(copied_in) == 31 and copied_in.count(0) < 16
