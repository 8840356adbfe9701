"""Layers, views and results, through QGIS and its GDAL."""

import numpy as np
from osgeo import gdal, osr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsMapSettings,
    QgsPalLayerSettings,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor

# Any plugin may turn these on, so the two versions of QGIS test the two ways.
if gdal.VersionInfo() >= "3070000":
    gdal.UseExceptions()

UTM, ORIGIN = "EPSG:32633", (500000, 0.5, 0, 6000000, 0, -0.5)
TYPES = {"uint8": gdal.GDT_Byte, "uint16": gdal.GDT_UInt16, "float32": gdal.GDT_Float32}


def write(path, pixels, crs=UTM, transform=ORIGIN, nodata=None):
    pixels = np.atleast_3d(pixels)
    height, width, count = pixels.shape
    dataset = gdal.GetDriverByName("GTiff").Create(
        str(path), width, height, count, TYPES[pixels.dtype.name]
    )
    dataset.WriteRaster(0, 0, width, height, np.moveaxis(pixels, 2, 0).tobytes())
    dataset.SetGeoTransform(transform)
    (reference := osr.SpatialReference()).SetFromUserInput(crs)
    dataset.SetProjection(reference.ExportToWkt())
    for band in range(count if nodata is not None else 0):
        dataset.GetRasterBand(band + 1).SetNoDataValue(nodata)
    return path


def read(path):
    dataset = gdal.Open(str(path))
    shape = dataset.RasterCount, dataset.RasterYSize, dataset.RasterXSize
    return np.moveaxis(np.frombuffer(dataset.ReadRaster(), np.uint8).reshape(shape), 0, 2)


def add_raster(path, name="Ortho"):
    return QgsProject.instance().addMapLayer(QgsRasterLayer(str(path), name))


def add_vector(*shapes, colour="#ff0000", label=None, crs=UTM, name="Shapes"):
    layer = QgsVectorLayer(f"{shapes[0].partition('(')[0]}?crs={crs}", name, "memory")
    for shape in shapes:
        (feature := QgsFeature()).setGeometry(QgsGeometry.fromWkt(shape))
        layer.dataProvider().addFeature(feature)
    layer.updateExtents()
    layer.renderer().symbol().setColor(QColor(colour))
    if label:
        settings = QgsPalLayerSettings()
        settings.fieldName, settings.isExpression = f"'{label}'", True
        text = settings.format()
        text.setColor(QColor("#0000ff"))
        text.setSize(30)
        settings.setFormat(text)
        layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
        layer.setLabelsEnabled(True)
    return QgsProject.instance().addMapLayer(layer)


def view_of(layers, extent=None, size=(400, 300), crs=None, rotation=0):
    view = QgsMapSettings()
    view.setLayers(layers)
    view.setDestinationCrs(QgsCoordinateReferenceSystem(crs) if crs else layers[-1].crs())
    view.setOutputSize(QSize(*size))
    view.setOutputDpi(96)
    view.setExtent(extent or view.layerExtentToOutputExtent(layers[-1], layers[-1].extent()))
    view.setRotation(rotation)
    return view


def marked(width=200, height=160):
    """Grey with one white disc, whose centre is at column 60, row 40."""
    pixels = np.full((height, width, 3), 60, np.uint8)
    rows, columns = np.ogrid[:height, :width]
    pixels[np.hypot(rows - 39.5, columns - 59.5) < 9] = 255
    return pixels


def marker_offset(path, x=500030, y=5999980, crs=UTM):
    """How far the white disc is from where it belongs, in pixels along either axis."""
    dataset, pixels = gdal.Open(str(path)), read(path)
    white = pixels[..., 0] > 157
    if pixels.shape[2] == 4:
        white &= pixels[..., 3] > 127
    rows, columns = np.nonzero(white)
    (given := osr.SpatialReference()).SetFromUserInput(crs)
    target = dataset.GetSpatialRef().Clone()
    for reference in (given, target):
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    place = osr.CoordinateTransformation(given, target).TransformPoint(x, y)[:2]
    column, row = gdal.ApplyGeoTransform(gdal.InvGeoTransform(dataset.GetGeoTransform()), *place)
    return max(abs(columns.mean() + 0.5 - column), abs(rows.mean() + 0.5 - row))


def box(east, south, side=10):
    """A square, in metres from the corner of `ORIGIN`."""
    x, y = 500000 + east, 6000000 - south
    return f"Polygon(({x} {y}, {x + side} {y}, {x + side} {y - side}, {x} {y - side}, {x} {y}))"


def add_features(title, /, *shapes, **columns):
    """A scratch layer with fields of text. A column may be shorter than the shapes."""
    fields = "".join(f"&field={name}:string" for name in columns)
    kind = shapes[0].partition("(")[0].strip()
    layer = QgsVectorLayer(f"{kind}?crs={UTM}{fields}", title, "memory")
    for number, shape in enumerate(shapes):
        (feature := QgsFeature(layer.fields())).setGeometry(QgsGeometry.fromWkt(shape))
        feature.setAttributes(
            [[*values, *[None] * len(shapes)][number] for values in columns.values()]
        )
        layer.dataProvider().addFeature(feature)
    layer.updateExtents()
    return QgsProject.instance().addMapLayer(layer)
