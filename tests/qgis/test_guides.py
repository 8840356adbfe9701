"""Layers as guides: which get a role, and what a job is told of them."""

from dataclasses import replace

import numpy as np
import pytest
import shapely.wkb
from osgeo import ogr, osr
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeature,
    QgsFillSymbol,
    QgsGeometry,
    QgsGraduatedSymbolRenderer,
    QgsRectangle,
    QgsRendererCategory,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerUtils,
    QgsVectorTileLayer,
)
from qgis.PyQt.QtGui import QColor

from geotoon.mapping.jobs.job_queue import draw_map
from geotoon.mapping.jobs.plan import Choices, as_things_are, plan
from geotoon.mapping.jobs.swatch import Sampler
from geotoon.mapping.jobs.unfinished import Unfinished
from geotoon.mapping.render.guides.assignment import NO_ROLE, choose_role
from geotoon.mapping.render.map_source import MapSource
from geotoon.mapping.render.recipe import Recipe
from geotoon.stylize.progress import quiet
from geotoon.stylize.raster.canvas import Canvas
from geotoon.stylize.styles import load_style
from support.maps import UTM, add_features, add_raster, box, read, view_of, write
from support.pictures import noise

AREA = QgsRectangle(500000, 5999900, 500200, 6000000)
STREETS = [f"LineString(500000 {y}, 500200 {y})" for y in range(5999910, 6000000, 20)]


@pytest.fixture
def recipe_of(project):
    def make(*layers, style="storybook", crs=UTM, area=AREA, rotation=0, **choices):
        view = view_of(layers, area, (400, 200), crs, rotation)
        return plan(Choices(**choices), load_style(style), view, project)

    return make


@pytest.fixture
def ortho(tmp_path):
    return add_raster(write(tmp_path / "ortho.tif", noise(400, 200)))


def roles(recipe, project):
    return {project.mapLayer(r.layer).name(): r.role for r in recipe.guidance.roles}


def shapes(recipe, project):
    layers = MapSource(recipe, project).guides.layers
    return [(shapely.wkb.loads(wkb), tags) for layer in layers for wkb, tags in layer.records()]


def categorized(field, *values):
    symbol = QgsFillSymbol.createSimple({})
    categories = [QgsRendererCategory(value, symbol.clone(), value) for value in values]
    return QgsCategorizedSymbolRenderer(field, categories)


def outlined():
    return QgsSingleSymbolRenderer(QgsFillSymbol.createSimple({"style": "no"}))


@pytest.mark.parametrize(
    ("name", "features", "renderer", "role"),
    [
        ("Buildings", [box(10, 10)], None, "buildings"),
        ("Buildings", [box(10, 10)], outlined, "buildings"),
        ("Buildings", [box(10, 10)], lambda: categorized("type", "house"), "buildings"),
        ("Buildings", [box(10, 10)], lambda: categorized("energy", "A"), None),
        ("Buildings", [box(10, 10)], lambda: QgsGraduatedSymbolRenderer("year"), None),
        ("National park", [box(10, 10)], outlined, None),
        ("Streets", STREETS, None, "roads"),
        ("Marathon route", STREETS[:1], None, None),
        ("Places", ["Point(500010 5999990)"], None, None),
    ],
)
def test_a_layer_that_is_there_to_show_something_else_gets_no_role(
    project, recipe_of, name, features, renderer, role
):
    layer = add_features(name, *features)
    if renderer:
        layer.setRenderer(renderer())
    assert roles(recipe_of(layer), project).get(name) == role


def test_a_correction_is_saved_with_the_project_and_reaches_a_cartoon_drawn_again(
    project, recipe_of, tmp_path
):
    houses, blobs = add_features("houses", box(10, 10)), add_features("blobs", box(50, 10))
    before, ids = recipe_of(houses, blobs), (houses.id(), blobs.id())
    assert Recipe.from_json(before.to_json()) == before
    project.setDirty(False)
    choose_role(houses, NO_ROLE, project)
    choose_role(blobs, "water", project)
    assert project.isDirty()
    assert project.write(path := str(tmp_path / "p.qgs")) and project.read(path)
    assert roles(before, project) == {"houses": "buildings"}
    assert roles(as_things_are(before, project), project) == {"blobs": "water"}
    assert roles(recipe_of(*map(project.mapLayer, ids)), project) == {"blobs": "water"}
    old = as_things_are(replace(before, guidance=None), project)
    assert MapSource(old, project).guides is None


def test_other_layers_go_on_top_or_into_the_picture(project, recipe_of, ortho):
    pins, zone = add_features("Shops", "Point(500010 5999990)"), add_features("Plan", box(90, 10))
    houses, wards = add_features("houses", box(10, 10)), add_features("Wards", box(0, 0, 200))

    def sorted_out(*layers, **choices):
        source = MapSource(recipe_of(*layers, **choices), project)
        source.layers()
        guides = [copy.layer for copy in source.copies.guides]
        groups = source.copies.crisp, guides, source.copies.drawn
        return source.has_imagery, *(" ".join(layer.name() for layer in g) for g in groups)

    assert sorted_out(zone, houses, pins, style="comic") == (False, "Plan Shops", "houses", "")
    assert sorted_out(pins, houses, wards) == (True, "Shops", "houses", "Wards")
    assert sorted_out(pins, ortho, houses, zone) == (True, "Shops", "houses", "Ortho Plan")
    assert sorted_out(pins, houses, ortho, style="comic") == (True, "", "", "Shops houses Ortho")
    assert sorted_out(houses, ortho, crisp=(houses.id(),)) == (True, "houses", "", "Ortho")
    elsewhere = QgsRectangle(600000, 5999900, 600200, 6000000)
    assert sorted_out(houses, ortho, area=elsewhere)[0] is False
    inked = load_style("storybook").but(treatment="map")
    assert sorted_out(houses, style=inked) == (True, "", "", "houses")


def test_only_the_features_that_the_map_shows_are_guides(project, recipe_of):
    kinds = ("house", "shed", "barn", "ruin")
    layer = add_features("houses", *(box(20 * n, 10) for n in range(4)), box(900, 10), type=kinds)
    layer.setRenderer(categorized("type", *kinds))
    layer.renderer().updateCategoryRenderState(1, False)
    layer.setSubsetString("coalesce(type, '') <> 'ruin'")

    def shown():
        return [tags["type"] for _, tags in shapes(recipe_of(layer), project)]

    assert shown() == ["house", "barn"]
    (root := QgsRuleBasedRenderer.Rule(None)).appendChild(
        QgsRuleBasedRenderer.Rule(QgsFillSymbol.createSimple({}), filterExp="type <> 'barn'")
    )
    layer.setRenderer(QgsRuleBasedRenderer(root))
    layer.startEditing()
    (added := QgsFeature(layer.fields())).setGeometry(QgsGeometry.fromWkt(box(100, 50)))
    added["type"] = "unsaved"
    layer.addFeature(added)
    assert sorted(shown()) == ["house", "shed", "unsaved"]
    layer.rollBack()


@pytest.mark.parametrize(
    ("wkt", "area"),
    [
        ("CurvePolygon(CircularString(10 10, 30 10, 10 10))", np.pi * 100),
        ("MultiSurfaceZ(PolygonZ((0 0 5, 9 0 5, 9 9 5, 0 9 5, 0 0 5)))", 81),
        ("PolygonZM((0 0 1 2, 9 0 1 2, 9 9 1 2, 0 0 1 2))", 40.5),
        ("MultiPolygon(((0 0, 9 0, 9 9, 0 9, 0 0), (1 1, 2 1, 2 2, 1 2, 1 1)))", 80),
        ("Polygon((0 0, 9 9, 9 0, 0 9, 0 0))", 0),
    ],
)
def test_any_geometry_in_any_crs_arrives_plain_and_in_place(project, recipe_of, wkt, area):
    (geometry := QgsGeometry.fromWkt(wkt)).translate(500050, 5999950)
    layer = add_features("houses", geometry.asWkt(), "", name=["é", None])
    centre = view_of([layer], crs="EPSG:25833").layerToMapCoordinates(layer, AREA.center())
    crs = "PROJ:+proj=tmerc +lon_0=15 +k=0.9996 +x_0=501000 +datum=WGS84"
    moved = QgsRectangle.fromCenterAndSize(centre, 3000, 1000)
    ((shape, tags),) = shapes(recipe_of(layer, crs=crs, area=moved), project)
    assert (shape.has_z, tags) == (False, {"name": "é"})
    assert shape.area == pytest.approx(area, rel=0.01, abs=1e-3)
    assert shape.bounds[0] == pytest.approx(geometry.boundingBox().xMinimum() + 1000, abs=0.01)


@pytest.mark.parametrize("rotation", [0, 30])
def test_heights_lie_on_the_jobs_pixels_and_count_while_hidden(
    project, recipe_of, ortho, tmp_path, rotation
):
    metres = np.tile(np.arange(200, dtype=np.float32), (100, 1))
    metres[:, :80] = -9
    place = 500000, 1, 0, 6000000, 0, -1
    heights = add_raster(write(tmp_path / "h.tif", metres, UTM, place, nodata=-9), "nDSM")
    assert roles(recipe_of(heights), project) == roles(recipe_of(ortho), project) == {}
    assert roles(recipe_of(heights, ortho), project) == {"nDSM": "height"}
    choose_role(heights, "height", project)
    recipe = recipe_of(ortho, rotation=rotation)
    canvas = Canvas(120, 90, 320, 40, 2, 2)
    found = MapSource(recipe, project).guides.heights(canvas)
    east = recipe.frame.to_map(canvas.columns[300], canvas.rows[10]).x() - 500000
    assert np.isnan(found[10, 0]) and found[10, 300] == pytest.approx(east, abs=1.1)
    comic = MapSource(replace(recipe, style=load_style("comic")), project)
    assert [layer.name() for layer in comic.layers()] == ["Ortho"]


def test_drawing_again_follows_the_role_of_a_hidden_raster(project, recipe_of, ortho, tmp_path):
    heights = add_raster(write(tmp_path / "h.tif", np.ones((9, 9), np.float32)), "Hidden")
    project.layerTreeRoot().findLayer(heights).setItemVisibilityChecked(False)
    flat = recipe_of(ortho)
    choose_role(heights, "height", project)
    assert roles(raised := as_things_are(flat, project), project) == {"Hidden": "height"}
    choose_role(heights, "none", project)
    assert as_things_are(raised, project) == flat


def write_tiles(path, **layers):
    """Each layer is a list of shapes with their classes. The tiles are 45 m wide."""
    (crs := osr.SpatialReference()).SetFromUserInput(UTM)
    tiles = ogr.GetDriverByName("MBTiles").CreateDataSource(str(path), ["MINZOOM=19", "MAXZOOM=19"])
    for name, features in layers.items():
        (layer := tiles.CreateLayer(name, crs)).CreateField(ogr.FieldDefn("class"))
        for shape, kind in features:
            (feature := ogr.Feature(layer.GetLayerDefn())).SetField(0, kind)
            feature.SetGeometry(ogr.CreateGeometryFromWkt(shape))
            layer.CreateFeature(feature)
    return f"type=mbtiles&url={path}"


def test_vector_tiles_are_joined_and_get_a_role_for_each_sub_layer(project, recipe_of, tmp_path):
    uri = write_tiles(
        tmp_path / "t.mbtiles",
        building=[*((box(20 * n, 40, 20), "house") for n in range(10)), (box(0, 70, 25), "shed")],
        transportation=[("LineString(500000 5999910, 500200 5999990)", "minor")],
        boundary=[(STREETS[0], "town")],
    )
    tiles = project.addMapLayer(QgsVectorTileLayer(uri, "Basemap"))
    styles = tiles.renderer().styles()
    styles[0].setFilterExpression("class = 'house'")
    styles[1].setFilterExpression("class <> 'shed'")
    tiles.renderer().setStyles(styles)

    recipe = recipe_of(tiles)
    source = MapSource(recipe, project)
    found = [(layer.name, layer.role) for layer in source.guides.layers]
    assert (found, source.has_imagery) == (
        [("building", "buildings"), ("transportation", "roads")],
        False,
    )
    *houses, (street, tags) = shapes(recipe, project)
    assert [house.area for house, _ in houses] == pytest.approx([400] * 10, rel=0.01)
    assert {house.geom_type for house, _ in houses} == {"Polygon"}
    assert (street.length, tags) == (pytest.approx(np.hypot(200, 80), rel=0.01), {"class": "minor"})


def test_a_stopped_job_continues_with_its_roles_in_a_project_that_lacks_its_layers(
    project, recipe_of, tmp_path
):
    path = str(tmp_path / "shapes.gpkg")
    options = QgsVectorFileWriter.SaveVectorOptions()
    scratch = add_features("x", box(20, 20, 60))
    QgsVectorFileWriter.writeAsVectorFormatV3(scratch, path, project.transformContext(), options)
    choose_role(pond := project.addMapLayer(QgsVectorLayer(path, "shapes")), "water", project)
    record = Unfinished(recipe_of(pond), tmp_path / "map.tif")
    record.remember(pond.id(), pond)
    record.save()
    project.clear()
    ((job, _),) = Unfinished._recorded()
    draw_map(MapSource(job.recipe, project, job.missing_layers(project)), job.output, quiet)
    job.end()
    red, _, blue, _ = read(job.output)[100, 100].astype(int)
    assert blue > red + 50


def test_features_of_another_time_or_scale_are_left_out(project, recipe_of):
    layer = add_features("houses", box(10, 10), box(50, 10), built=["1900-01-01", "2000-01-01"])
    times = layer.temporalProperties()
    times.setMode(times.ModeFeatureDateTimeStartAndEndFromExpressions)
    times.setStartExpression("to_date(built)")
    times.setEndExpression("to_date('2100-01-01')")
    times.setIsActive(True)
    recipe = replace(recipe_of(layer), period=("1950-01-01T00:00:00", "1951-01-01T00:00:00"))
    assert [tags["built"] for _, tags in shapes(recipe, project)] == ["1900-01-01"]
    layer.setScaleBasedVisibility(True)
    layer.setMinimumScale(10)
    assert shapes(replace(recipe, scale=0), project) == []


def test_a_swatch_shows_the_varied_part_and_gives_guides_only_to_styles_that_take_them(
    project, recipe_of, tmp_path
):
    mud = np.full((600, 1200, 3), (110, 100, 90), np.uint8) + noise(1200, 600)[..., :1] // 4
    mud[20:140, 900:1150] = noise(25, 12)[..., :3].repeat(10, 0).repeat(10, 1)
    ortho = add_raster(write(tmp_path / "mud.tif", mud))
    pond = add_features("ponds", box(500, 25, 30))
    pond.renderer().symbol().setColor(QColor("red"))
    recipe = recipe_of(pond, ortho, area=ortho.extent(), resolution="native")
    swatch = Sampler(recipe, recipe.frame, project).capture(quiet).middle(256, 128, 0)
    x, y = swatch.ground.x - recipe.frame.ground.x, swatch.ground.y - recipe.frame.ground.y
    assert abs(x - 897) < 50 and abs(y - 16) < 50
    inked, guided = (
        swatch.draw(load_style(name), quiet).pixelColor(1030 - x, 80 - y)
        for name in ("comic", "storybook")
    )
    assert inked.red() > inked.blue() + 80 and guided.blue() > guided.red() + 50


def test_a_feature_that_has_no_key_until_it_is_saved_is_a_guide_too(project, recipe_of, tmp_path):
    path, options = str(tmp_path / "town.gpkg"), QgsVectorFileWriter.SaveVectorOptions()
    saved = add_features("x", box(10, 10), name=["Inn"])
    QgsVectorFileWriter.writeAsVectorFormatV3(saved, path, project.transformContext(), options)
    (layer := project.addMapLayer(QgsVectorLayer(path, "houses"))).startEditing()
    shape = QgsGeometry.fromWkt(box(50, 10))
    layer.addFeature(QgsVectorLayerUtils.createFeature(layer, shape, {1: "School"}))
    assert {tags["name"] for _, tags in shapes(recipe_of(layer), project)} == {"Inn", "School"}
    layer.rollBack()
