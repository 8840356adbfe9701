"""The layer of touch-ups, and the jobs that it reaches."""

import shutil
from pathlib import Path

import pytest
from qgis.core import QgsGeometry, QgsPointXY, QgsVectorLayer

from geotoon.mapping import settings
from geotoon.mapping.jobs.plan import Choices, as_things_are, for_layer, plan
from geotoon.mapping.render.map_source import MapSource
from geotoon.mapping.results.result_layers import set_up_result_layer
from geotoon.mapping.touch_up import corrections_layer as edits
from geotoon.mapping.touch_up.corrections_layer import Meaning
from geotoon.mapping.touch_up.recipes import read_corrections
from geotoon.mapping.touch_up.workbench import recipe_to_touch_up
from geotoon.stylize.errors import OutputError, SourceError, StyleError
from geotoon.stylize.guides.correction_records import corrections_in, corrections_tag
from geotoon.stylize.styles import load_style
from support.maps import add_raster, marked, view_of, write


def square(x=500020, y=5999970):
    return QgsGeometry.fromPointXY(QgsPointXY(x, y)).buffer(5, 1)


@pytest.fixture
def photo(tmp_path):
    return add_raster(write(tmp_path / "photo.tif", marked()))


@pytest.fixture
def recipe(project, photo):
    choices = for_layer(Choices(), photo)
    return lambda style="comic": plan(choices, load_style(style), view_of([photo]), project)


def test_touch_ups_reach_a_job_only_while_they_are_ticked_and_in_its_area(project, photo, recipe):
    plain, layer = recipe(), edits.layer_to_edit(project, photo)
    edits.add(layer, square(x=700000), Meaning("water"))
    assert recipe() == plain
    edits.add(layer, square(), Meaning("water"))
    assert recipe().guided and as_things_are(plain, project) == (touched := recipe())
    assert not recipe("cute-cartoon").guided
    project.layerTreeRoot().findLayer(layer).setItemVisibilityChecked(False)
    assert recipe() == plain and not as_things_are(touched, project).guided
    assert edits.layer_to_edit(project, photo) is layer and recipe() == touched


def test_their_order_and_checksums_are_the_same_saved_or_not(project, photo, recipe):
    layer = edits.layer_to_edit(project, photo)
    edits.add(layer, square(), Meaning("water", name="Töölö's"))
    edits.save(layer, stop_editing=False)
    edits.add(layer, square(), Meaning("grass", highlight=True))
    last = edits.add(layer, square(500021), Meaning(colour="#ff0000"))
    assert edits.topmost_at(layer, QgsPointXY(500020, 5999970)).id() == last
    unsaved = read_corrections(recipe(), project)
    assert [fields.get("role") for _, fields in unsaved] == ["water", "grass", None]
    in_a_job = corrections_in(MapSource(recipe(), project).guides)
    edits.save(layer, stop_editing=True)
    saved = read_corrections(recipe(), project)
    assert corrections_tag(unsaved) == corrections_tag(in_a_job) == corrections_tag(saved)


def test_a_folder_that_cannot_be_written_and_a_lost_file_are_named(project, photo, tmp_path):
    settings.OUTPUT_FOLDER.set(str(tmp_path / "photo.tif" / "out"))
    with pytest.raises(OutputError, match=r"Touch-ups\.gpkg"):
        edits.layer_to_edit(project, photo)
    project.addMapLayer(QgsVectorLayer(f"{tmp_path}/gone.gpkg|layername=touch_ups", "Mine"))
    with pytest.raises(SourceError, match="Mine"):
        edits.layer_to_edit(project, photo)


def test_a_cartoon_of_pixels_alone_is_refused(photo, recipe):
    set_up_result_layer(photo, recipe("cute-cartoon"), has_labels=False)
    with pytest.raises(StyleError, match="underpainting"):
        recipe_to_touch_up(photo)


def test_a_stored_layer_opens_whole(project, photo, recipe, tmp_path):
    stored = shutil.copy(Path(__file__).parents[1] / "stored/touch-ups-1.gpkg", tmp_path)
    project.addMapLayer(QgsVectorLayer(stored, "Any name"))
    records = read_corrections(recipe(), project)
    assert [Meaning(*map(fields.get, Meaning._fields)) for _, fields in records] == [
        ("water", None, "Pond", False),
        (None, "#ff0000", None, True),
    ]
    assert corrections_tag(records) == "ca317fed 15a04829"
