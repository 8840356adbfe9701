"""Guides through Processing."""

import pytest
from osgeo import gdal, ogr
from qgis.core import QgsProcessingException, QgsVectorFileWriter

from geotoon.mapping.jobs import job_queue
from geotoon.mapping.render.guidance import LayerRole
from geotoon.mapping.render.guides.assignment import choose_role
from support.maps import add_features, add_raster, box, read, write
from support.pictures import noise

WATER, BUILDING = 3, 1


@pytest.fixture
def ortho(tmp_path):
    return str(write(tmp_path / "in.tif", noise(160, 120)))


@pytest.fixture
def package(project, tmp_path):
    """A file whose first table has no role."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    for name, shape in (
        ("notes", box(0, 0)),
        ("houses", box(5, 5, 20)),
        ("ponds", box(40, 10, 30)),
    ):
        options.layerName = name
        layer, path = add_features(name, shape), str(tmp_path / "town.gpkg")
        QgsVectorFileWriter.writeAsVectorFormatV3(layer, path, project.transformContext(), options)
        options.actionOnExistingFile = (
            QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        )
    project.clear()
    return path


def test_recognise_takes_every_table_of_a_file_or_the_roles_given(run, ortho, package, tmp_path):
    classes = read(run("recognise", INPUT=ortho, GUIDES=[package]))[..., 0]
    assert (classes[30, 30], classes[50, 110]) == (BUILDING, WATER)
    tables = [f"{package}|layername={name}" for name in ("houses", "ponds")]
    output = str(tmp_path / "scene.gpkg")
    scene = ogr.Open(
        run("recognise", INPUT=ortho, GUIDES=tables, ROLES=",buildings", OUTPUT=output)
    )
    areas = [f.GetGeometryRef().GetArea() for f in scene.GetLayer("buildings") if f["height_m"] > 0]
    assert sorted(areas)[-2:] == pytest.approx([400, 900], rel=0.02)


def test_an_ink_style_takes_the_guides_that_it_is_given(run, ortho, package):
    result = run("stylizelayer", INPUT=ortho, GUIDES=[package], STYLE="comic")
    assert gdal.Open(result).GetMetadataItem("GEOTOON_ENGINE") == "illustrator"
    red, _, blue, _ = read(result)[50, 110].astype(int)
    assert blue > red + 50


@pytest.mark.parametrize(
    ("table", "roles", "words"),
    [
        ("notes", "", "Nothing tells"),
        ("ponds", "watter", 'Did you mean "water"'),
        ("ponds", "railways", "cannot have the role"),
        ("ponds", "water,trees", "more roles than guides"),
    ],
)
def test_a_guide_that_cannot_be_used_is_refused(run, ortho, package, table, roles, words):
    with pytest.raises(QgsProcessingException, match=words):
        run("stylizelayer", INPUT=ortho, GUIDES=[f"{package}|layername={table}"], ROLES=roles)


def test_the_map_is_drawn_by_its_layers_roles(run, project):
    project.setCrs(add_features("ponds", box(10, 10, 60)).crs())
    result = run("stylizemap", EXTENT="500000,500080,5999920,6000000", PIXEL_SIZE=0.5)
    assert gdal.Open(result).GetMetadataItem("GEOTOON_ENGINE") == "illustrator"
    red, _, blue, _ = read(result)[80, 80].astype(int)
    assert blue > red + 50


def test_stylizemap_counts_heights_that_are_hidden(run, project, ortho, tmp_path, monkeypatch):
    photo, heights = add_raster(ortho), add_raster(write(tmp_path / "h.tif", noise(9, 9)[..., 0]))
    project.layerTreeRoot().findLayer(heights).setItemVisibilityChecked(False)
    choose_role(heights, "height", project)
    sources, draw_map = [], job_queue.draw_map
    monkeypatch.setattr(job_queue, "draw_map", lambda s, *a: sources.append(s) or draw_map(s, *a))
    run("stylizemap", EXTENT=photo.extent(), PIXEL_SIZE=2, STYLE="comic")
    assert sources.pop().recipe.guidance.roles == (LayerRole(heights.id(), "height"),)
