"""The engine gets the map as the user sees it; labels and chosen layers stay crisp."""

import shutil

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsFeature, QgsGeometry, QgsMapThemeCollection, QgsRasterMinMaxOrigin

from geotoon.mapping.jobs.plan import Choices, for_layer
from geotoon.stylize.errors import SourceError
from support.maps import add_raster, add_vector, read, view_of, write
from support.pictures import SAMPLE, noise

ACROSS_THE_BORDER = (
    "Polygon((500312 5999990,500712 5999990,500712 5999910,500312 5999910,500312 5999990))"
)


def where(pixels, colour):
    return (pixels[..., :3] == colour).all(axis=-1) & (pixels[..., 3] == 255)


@pytest.fixture
def ortho(tmp_path):
    return add_raster(write(tmp_path / "grey.tif", np.full((200, 2048, 3), 99, np.uint8)))


@pytest.fixture
def whole(copy):
    return lambda layer: read(copy(view_of([layer]), for_layer(Choices(), layer)).path)


def test_a_second_click_does_not_cartoon_the_cartoon(copy, ortho, plain_engine):
    plain_engine.function = lambda tile: 255 - tile.pixels[..., :3]
    first = copy(view_of([ortho])).path
    cartoon = add_raster(first)
    assert np.array_equal(read(copy(view_of([cartoon, ortho])).path), read(first))
    with pytest.raises(SourceError, match="show a layer that is not a cartoon"):
        copy(view_of([cartoon]))


def test_a_label_is_drawn_once_whole_and_not_through_the_engine(copy, ortho, plain_engine):
    shapes = add_vector(ACROSS_THE_BORDER, label="HHHHHHHH")
    plain_engine.function = lambda tile: np.zeros_like(tile.pixels[..., :3])
    view = view_of([shapes, ortho], size=(2048, 200))
    result = read(copy(view).path)
    assert not any(where(tile.pixels, (0, 0, 255)).any() for tile in plain_engine.tiles)
    assert not where(result, (255, 0, 0)).any()
    columns = np.flatnonzero(where(result, (0, 0, 255)).any(axis=0))
    assert columns[0] < 1024 < columns[-1] < columns[0] + 300
    assert np.count_nonzero(np.diff(columns) > 1) == 7
    assert where(result, (255, 255, 255)).any(), "The label has no halo."
    assert not where(read(copy(view, labels=False).path), (0, 0, 255)).any()


def test_a_crisp_layer_is_drawn_over_the_cartoon(copy, ortho, plain_engine):
    shapes = add_vector(ACROSS_THE_BORDER)
    plain_engine.function = lambda tile: np.zeros_like(tile.pixels[..., :3])
    result = read(copy(view_of([shapes, ortho], size=(2048, 200)), crisp=(shapes.id(),)).path)
    assert not any(where(tile.pixels, (255, 0, 0)).any() for tile in plain_engine.tiles)
    assert where(result, (255, 0, 0))[100, 630:1420].all()


def test_a_symbol_is_not_cut_at_a_tile_border(copy, ortho):
    point = add_vector("Point(500510 5999950)")
    point.renderer().symbol().setSize(20)
    red = where(read(copy(view_of([point, ortho], size=(2048, 200))).path), (255, 0, 0))
    assert red[100, 990:1050].all()


def test_vectors_alone_lie_on_the_maps_background(copy):
    result = read(copy(view_of([add_vector(ACROSS_THE_BORDER)])).path)
    assert (tuple(result[0, 0]), tuple(result[150, 200])) == ((255,) * 4, (255, 0, 0, 255))


def test_edits_that_are_not_saved_yet_are_drawn(copy, ortho):
    shapes = add_vector("Polygon((0 0,0 9,9 9,0 0))")
    shapes.startEditing()
    (feature := QgsFeature()).setGeometry(QgsGeometry.fromWkt(ACROSS_THE_BORDER))
    shapes.addFeature(feature)
    assert where(read(copy(view_of([shapes, ortho])).path), (255, 0, 0)).any()


def test_a_theme_brings_its_layers_and_their_styles(copy, ortho, project):
    shapes = add_vector(ACROSS_THE_BORDER, colour="#00ff00")
    shapes.styleManager().addStyleFromLayer("green")
    shapes.renderer().symbol().setOpacity(0)
    record = QgsMapThemeCollection.MapThemeLayerRecord(shapes)
    record.usingCurrentStyle, record.currentStyle = True, "green"
    (theme := QgsMapThemeCollection.MapThemeRecord()).addLayerRecord(record)
    project.mapThemeCollection().insert("Plan", theme)
    result = read(copy(view_of([ortho]), source="theme", theme="Plan").path)
    assert where(result, (0, 255, 0)).any()
    assert not where(result, (99, 99, 99)).any()


def test_a_stretch_that_follows_the_canvas_is_one_stretch_for_the_job(whole, tmp_path):
    layer = add_raster(
        write(tmp_path / "in.tif", np.tile(np.arange(3000, dtype=np.uint16), (9, 1)))
    )
    origin = layer.renderer().minMaxOrigin()
    origin.setExtent(QgsRasterMinMaxOrigin.Extent.UpdatedCanvas)
    layer.renderer().setMinMaxOrigin(origin)
    assert set(np.diff(whole(layer)[4, :, 0].astype(int))) == {0, 1}
    assert layer.renderer().minMaxOrigin().extent() == QgsRasterMinMaxOrigin.Extent.UpdatedCanvas


def test_a_magnified_photo_reaches_the_engine_without_squares(copy, tmp_path):
    ramp = np.tile(np.arange(0, 250, 10, dtype=np.uint8)[:, None], (20, 1, 3))
    row = read(copy(view_of([add_raster(write(tmp_path / "in.tif", ramp))])).path)[150, 50:350, 0]
    assert set(np.diff(row.astype(int))) == {0, 1}


def test_near_infrared_tagged_as_alpha_is_not_transparency(whole, tmp_path):
    rgb = read(SAMPLE)[:200, :300]
    result = whole(add_raster(write(tmp_path / "in.tif", rgb[..., [0, 1, 2, 1]])))
    assert np.array_equal(result[..., :3], rgb)
    assert result[..., 3].min() == 255


def test_a_nan_collar_is_transparent_and_true_black_is_not(whole, plain_engine, tmp_path):
    values = np.full((50, 4000), np.nan, np.float32)
    values[:, :500] = np.arange(500)
    result = whole(add_raster(write(tmp_path / "in.tif", values, nodata=np.nan)))
    assert (tuple(result[9, 0]), result[:, 500:].any(), len(plain_engine.tiles)) == (
        (0, 0, 0, 255),
        False,
        1,
    )


def test_a_truncated_raster_is_not_passed_off_as_a_hole(whole, tmp_path):
    path = tmp_path / "cut.tif"
    gdal.Translate(str(path), str(write(tmp_path / "in.tif", noise(300, 900)[..., :3])))
    layer = add_raster(path)
    path.write_bytes(path.read_bytes()[:400_000])
    with pytest.raises(SourceError, match="damaged or cannot be read"):
        whole(layer)


def test_the_result_credits_its_sources(copy):
    sample, shapes = add_raster(SAMPLE), add_vector(ACROSS_THE_BORDER)
    metadata = shapes.metadata()
    metadata.setRights(["© <Ana> & Co"])
    shapes.setMetadata(metadata)
    dataset = gdal.Open(str(copy(view_of([shapes, sample], size=(700, 600))).path))
    assert dataset.GetMetadataItem("TIFFTAG_COPYRIGHT").startswith("© <Ana> & Co; National Eco")
    assert dataset.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "DEFLATE"
    assert dataset.GetRasterBand(1).GetOverviewCount() == 2
    assert dataset.GetRasterBand(4).GetColorInterpretation() == gdal.GCI_AlphaBand


def test_every_public_example_is_drawn_where_qgis_shows_it(whole, data, tmp_path):
    # QGIS writes statistics beside what it opens.
    for path in sorted(shutil.copytree(data / "awkward", tmp_path / "awkward").iterdir()):
        layer = add_raster(path, path.name)
        result = whole(layer)
        assert result[..., 3].any(), path
        assert min(result.shape[1] / layer.width(), result.shape[0] / layer.height()) == 1, path
