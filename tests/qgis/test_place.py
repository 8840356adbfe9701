"""The cartoon lands exactly where its source is."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from osgeo import gdal, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsRasterLayer, QgsRectangle

from geotoon.mapping.jobs.plan import Choices, for_layer
from geotoon.mapping.render.area import Shape
from geotoon.mapping.render.frame import Frame
from geotoon.stylize.errors import SourceError
from support.maps import ORIGIN, add_raster, add_vector, marked, marker_offset, read, view_of, write
from support.pictures import WIDTHS, disc, noise, span

AROUND_THE_MARKER = QgsRectangle(500019, 5999970, 500041, 5999989)
CUSTOM = "PROJ:+proj=tmerc +lat_0=54.1 +lon_0=14.9 +k=0.9991 +x_0=789 +ellps=GRS80 +units=m"


@pytest.fixture
def ortho(tmp_path):
    return add_raster(write(tmp_path / "marked.tif", marked()))


@pytest.mark.parametrize("width", WIDTHS)
def test_an_engine_that_changes_nothing_copies_the_layer(copy, tmp_path, width):
    layer = add_raster(write(tmp_path / "in.tif", pixels := noise(width, 1030)))
    result = copy(view_of([layer], crs="EPSG:3857"), for_layer(Choices(), layer)).path
    assert np.array_equal(read(result), pixels)
    assert gdal.Open(str(result)).GetGeoTransform() == ORIGIN
    assert QgsRasterLayer(str(result)).crs() == layer.crs()


@pytest.mark.parametrize("rotation", [0, 30, -135])
def test_runs_in_a_row_in_different_crss_each_land_in_place(copy, ortho, rotation):
    for crs in ("EPSG:32633", "EPSG:3857", "EPSG:4326", "EPSG:3413", CUSTOM):
        view = view_of([ortho], size=(330, 300), crs=crs, rotation=rotation)
        view.setExtent(view.layerExtentToOutputExtent(ortho, AROUND_THE_MARKER))
        result = copy(view).path
        assert read(result).shape == (300, 330, 4)
        # QGIS reprojects by approximation. The view is magnified 7 times, so 1 is a tight bound.
        assert marker_offset(result) < (0.5 if crs == "EPSG:32633" else 1), crs
        expected = osr.SpatialReference(view.destinationCrs().toWkt()).ExportToProj4()
        assert gdal.Open(str(result)).GetSpatialRef().ExportToProj4() == expected


@pytest.mark.parametrize(
    "transform",
    [
        (500000, 0.5, 0, 5999900, 0, 0.5),
        (500000, 0.4, 0.3, 6000000, 0.3, -0.4),
        (500000, 0.5, 0, 6000000, 0, -1),
    ],
    ids=["south-up", "rotated", "non-square"],
)
def test_a_layer_with_awkward_pixels_lands_in_place(copy, tmp_path, transform):
    layer = add_raster(write(tmp_path / "in.tif", marked(), transform=transform))
    result = copy(view_of([layer]), for_layer(Choices(), layer)).path
    assert marker_offset(result, *gdal.ApplyGeoTransform(transform, 60, 40)) < 0.5


def test_a_rotated_map_has_no_jog_at_a_tile_border(copy, tmp_path):
    ramp = np.tile(np.arange(2600) * 4 % 256, (2600, 1)).astype(np.uint8)
    layer = add_raster(write(tmp_path / "in.tif", np.dstack([ramp] * 3)))
    extent = QgsRectangle(500300, 5999345, 501000, 5999355)
    row = read(copy(view_of([layer], extent, (1400, 20), rotation=20)).path)[10, :, 0]
    assert np.abs(np.diff(row[1022:1028].astype(int)) - 4).max() <= 1


def test_a_layer_across_the_antimeridian(copy, tmp_path):
    layer = add_raster(
        write(tmp_path / "in.tif", marked(), "EPSG:32660", (820000, 200, 0, 20000, 0, -200))
    )
    for choices in (for_layer(Choices(), layer), Choices()):
        assert (
            marker_offset(copy(view_of([layer]), choices).path, 832000, 12000, "EPSG:32660") < 0.5
        )


def test_a_circle_at_60_degrees_north_reaches_the_engine_round(copy, plain_engine, tmp_path):
    layer = add_raster(
        write(
            tmp_path / "in.tif", disc(600, 300, 200, 100), "EPSG:4326", (10, 1e-5, 0, 60, 0, -1e-5)
        )
    )
    assert read(copy(view_of([layer]), for_layer(Choices(), layer)).path).shape == (300, 600, 4)
    assert span(plain_engine.tiles[0].pixels) == pytest.approx((400, 400), abs=3)


def test_screen_scaling_changes_nothing(ortho):
    view = view_of([ortho])
    frame = Frame.of_view(view)
    view.setDevicePixelRatio(2)
    assert Frame.of_view(view) == frame


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(-180, 180), st.floats(1e-3, 1e3), st.integers(1, 3000), st.integers(1, 3000))
def test_a_frame_agrees_with_qgis_about_every_pixel(ortho, rotation, pixel_size, width, height):
    frame = Frame(ortho.crs().toWkt(), 500000, 6000000, pixel_size, width, height, rotation)
    corner = frame.aim(view_of([ortho])).mapToPixel().toMapCoordinates(width, 0)
    assert frame.to_pixel(corner.x(), corner.y()) == pytest.approx((width, 0), abs=0.01)
    assert (frame.covering(frame.outline()).width, frame.covering(frame.outline()).height) == (
        width,
        height,
    )


def test_a_rectangle_at_native_resolution_snaps_to_the_sources_pixels(copy, tmp_path):
    layer = add_raster(write(tmp_path / "in.tif", pixels := noise(200, 160)))
    drawn = Shape(
        QgsGeometry.fromRect(QgsRectangle(500010.2, 5999950.3, 500039.9, 5999989.6)), layer.crs()
    )
    result = copy(view_of([layer]), drawn=drawn, area="rectangle", resolution="native")
    assert np.array_equal(read(result.path), pixels[20:100, 20:80])


def test_a_chosen_pixel_size(copy, ortho):
    result = copy(
        view_of([ortho]), area="layer", area_layer=ortho.id(), resolution="custom", pixel_size=2
    )
    assert gdal.Open(str(result.path)).GetGeoTransform() == (500000, 2, 0, 6000000, 0, -2)
    assert read(result.path).shape == (40, 50, 4)


def test_the_result_is_transparent_outside_the_selected_polygons(copy, ortho):
    ring = "500000 6000000,500100 6000000,500100 5999920,500000 6000000"
    hole = "500080 5999990,500090 5999990,500090 5999980,500080 5999980,500080 5999990"
    shapes = add_vector(f"Polygon(({ring}),({hole}))", "Polygon((0 0,0 9,9 9,0 0))")
    choices = Choices(area="selection", area_layer=shapes.id(), resolution="native")
    with pytest.raises(SourceError, match="Select some polygons"):
        copy(view_of([ortho]), choices)
    shapes.selectByIds([1])
    alpha = read(copy(view_of([ortho]), choices).path)[..., 3]
    assert (alpha.shape, alpha[10, 190], alpha[150, 10], alpha[30, 170]) == ((160, 200), 255, 0, 0)


def test_the_spike_of_a_selected_polygon_is_no_part_of_the_area(copy, ortho):
    top = "500000 6000000,500020 6000000,500090 6000000,500020 6000000"
    shapes = add_vector(f"Polygon(({top},500020 5999990,500000 5999990,500000 6000000))")
    shapes.selectAll()
    choices = Choices(area="selection", area_layer=shapes.id(), resolution="native")
    alpha = read(copy(view_of([ortho]), choices).path)[..., 3]
    assert (alpha.shape, alpha.min()) == ((20, 40), 255)


def test_an_area_with_nothing_in_it_is_refused(copy, ortho, tmp_path):
    with pytest.raises(SourceError, match="every pixel in the area is nodata"):
        copy(view_of([ortho], QgsRectangle(0, 0, 100, 100)))
    with pytest.raises(SourceError, match="The area is empty"):
        Shape(QgsGeometry(), QgsCoordinateReferenceSystem())
    assert not list(tmp_path.glob("copy*"))


@pytest.mark.parametrize(("size", "top"), [(0.5, 6e6), (0.05, 4.8e6), (0.021, 8123456.123)])
def test_a_view_on_the_rasters_own_grid_is_exact_whatever_the_rounding(copy, tmp_path, size, top):
    pixels, place = noise(1400, 600)[..., :3], (500000, size, 0, top, 0, -size)
    layer = add_raster(write(tmp_path / "in.tif", pixels, transform=place))
    extent = QgsRectangle(500000, top - 531 * size, 500000 + 1297 * size, top)
    result = read(copy(view_of([layer], extent, (1297, 531))).path)
    assert np.array_equal(result[..., :3], pixels[:531, :1297])
