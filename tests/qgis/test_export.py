import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsLayoutExporter,
    QgsLayoutItemMap,
    QgsPrintLayout,
    QgsRasterLayer,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QRectF

from geotoon.mapping.render.images import to_pixels
from geotoon.mapping.results.export import FORMATS, export
from geotoon.stylize.errors import Cancelled, OutputError
from support.maps import UTM, add_raster, marked, marker_offset, read, view_of, write


@pytest.fixture
def ortho(tmp_path):
    return add_raster(write(tmp_path / "marked.tif", marked()))


@pytest.mark.parametrize("rotation", [0, 25])
@pytest.mark.parametrize("kind", FORMATS, ids=lambda kind: kind.driver)
def test_an_export_reopens_in_place(copy, ortho, tmp_path, kind, rotation, monkeypatch):
    # JPEG makes nodata white, like the marker, so the view stays inside the layer.
    extent = QgsRectangle(500018, 5999970, 500042, 5999990)
    result = copy(view_of([ortho], extent, (600, 480), rotation=rotation)).path
    # Reading MBTiles leaves statistics in the current folder; exporting must not.
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    path = export(result, tmp_path / f"export é{kind.suffix}", kind)
    assert not list(here.iterdir())
    assert marker_offset(path) < 1
    assert QgsRasterLayer(str(path)).crs().isValid()
    worlds = {"PNG": [".pgw"], "JPEG": [".jgw"]}.get(kind.driver, [])
    assert [file.suffix for file in tmp_path.glob("export*w")] == worlds
    if kind.driver == "COG":
        assert gdal.Open(str(path)).GetMetadata("IMAGE_STRUCTURE")["LAYOUT"] == "COG"
    if kind.tiled:
        assert gdal.Open(str(path)).GetRasterBand(1).GetOverviewCount() > 0


def test_nodata_is_white_in_a_jpeg(copy, ortho, tmp_path):
    result = copy(view_of([ortho], ortho.extent().buffered(20))).path
    pixels = read(export(result, tmp_path / "o.jpg", FORMATS[2]))
    assert (pixels.shape, pixels[:9, :9].min()) == ((300, 400, 3), 255)
    assert pixels[200, 250] == pytest.approx(60, abs=2)


def test_an_export_replaces_no_layers_file_and_a_cancelled_one_leaves_nothing(
    copy, ortho, tmp_path
):
    def cancel(stage, fraction):
        raise Cancelled("Cancelled.")

    result, before = copy(view_of([ortho])).path, tmp_path / "marked.tif"
    files = set(tmp_path.iterdir())
    for target in (result, before):
        with pytest.raises(OutputError, match="is an input"):
            export(result, target, FORMATS[0], [before])
    with pytest.raises(Cancelled):
        export(result, tmp_path / "o.png", FORMATS[1], report=cancel)
    assert set(tmp_path.iterdir()) == files


def test_a_result_prints_in_a_layout(copy, ortho, project):
    cartoon = add_raster(copy(view_of([ortho])).path)
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    item = QgsLayoutItemMap(layout)
    item.attemptSetSceneRect(QRectF(0, 0, 200, 160))
    item.setLayers([cartoon])
    item.setCrs(ortho.crs())
    item.setExtent(ortho.extent())
    layout.addLayoutItem(item)
    page = to_pixels(QgsLayoutExporter(layout).renderPageToImage(0, dpi=25.4))
    assert np.array_equal(page[[40, 100], [60, 100], 0], [255, 60])


@pytest.mark.parametrize(
    ("size", "crs", "cause"),
    [(0.004, UTM, "finer than"), (0.01, UTM, "finer than"), (1, "", "a CRS")],
)
def test_mbtiles_names_what_it_cannot_hold(tmp_path, size, crs, cause):
    place = 500000, size, 0, 6000000, 0, -size
    source = write(tmp_path / "r.tif", np.full((64, 64, 4), 255, np.uint8), transform=place)
    gdal.Open(str(source), gdal.GA_Update).SetProjection(
        gdal.Open(str(source)).GetProjection() if crs else ""
    )
    with pytest.raises(OutputError, match=cause):
        export(source, tmp_path / "o.mbtiles", FORMATS[-1])
