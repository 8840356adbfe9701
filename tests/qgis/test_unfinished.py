"""The records of unfinished jobs hold no secret, and a bad one stops nothing."""

import json
import shutil

import pytest
from qgis.core import QgsLayerDefinition, QgsRasterLayer, QgsReadWriteContext

from geotoon.mapping.jobs.job_queue import JobQueue
from geotoon.mapping.jobs.plan import Choices, plan
from geotoon.mapping.jobs.unfinished import Unfinished
from geotoon.mapping.settings import UNFINISHED, profile_folder
from geotoon.stylize.errors import EngineError, SourceError
from geotoon.stylize.styles import load_style
from support.maps import add_raster, add_vector, box, view_of, write
from support.pictures import noise
from support.tile_server import tile_server
from support.waiting import wait_until


@pytest.fixture
def folder(application):
    (folder := profile_folder(UNFINISHED)).mkdir(parents=True, exist_ok=True)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def stopped(project, plain_engine, tmp_path, folder):
    """A job of a local and an online layer that failed at its second tile."""

    def fail_later(tile):
        if len(plain_engine.tiles) > 1:
            raise EngineError("Broken.")
        return tile.pixels[..., :3]

    with tile_server() as server:
        uri = server.xyz("hunter2-in-path") + "?key%3Dhunter2&username=ada&password=hunter2"
        online = project.addMapLayer(QgsRasterLayer(uri, "Online", "wms"))
        local = add_raster(write(tmp_path / "in.tif", noise(200, 20)))
        local.setCustomProperty("plugin/login", "hunter2")
        plain_engine.function, queue = fail_later, JobQueue(project)
        queue.add(
            plan(Choices(), load_style("comic"), view_of([online, local], size=(2500, 99)), project)
        )
        wait_until(lambda: not queue.jobs)
        plain_engine.function = lambda tile: tile.pixels[..., :3]
        yield queue, online, local
        queue.close()


def test_no_secret_is_stored_and_the_job_continues_from_its_project(stopped, folder, project):
    queue, _, local = stopped
    (record,) = folder.iterdir()
    assert (b"hunter2" in record.read_bytes(), record.stat().st_mode & 0o77) == (False, 0)
    project.removeMapLayer(local)
    queue.resume(*queue.unfinished())
    wait_until(lambda: not queue.jobs)
    assert (project.count(), list(folder.iterdir())) == (2, [])


def test_without_its_project_an_online_layer_is_asked_for(stopped, project):
    project.clear()
    with pytest.raises(SourceError, match="Open the project"):
        stopped[0].resume(*stopped[0].unfinished())


@pytest.mark.parametrize("cut", [None, -9])
def test_an_old_record_is_cleaned(stopped, folder, cut):
    (file,), export = folder.iterdir(), QgsLayerDefinition.exportLayerDefinitionLayers
    old = {layer.id(): export([layer], QgsReadWriteContext()).toString() for layer in stopped[1:]}
    file.write_text(json.dumps({**json.loads(file.read_text()), "layers": old})[:cut])
    assert "hunter2" in file.read_text()
    Unfinished.tidy()
    assert not [file for file in folder.iterdir() if "hunter2" in file.read_text()]
    assert [list(job.definitions) for job in Unfinished.all()] == (
        [] if cut else [[stopped[2].id()]]
    )


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"recipe": "{}", "output": "/a", "layers": {}}'])
def test_a_bad_record_is_set_aside(folder, text):
    (folder / "a.json").write_text(text)
    assert Unfinished.all() == []
    assert [file.name for file in folder.iterdir()] == ["a.damaged"]


def test_a_layer_whose_definition_is_not_valid_xml_is_drawn(project, plain_engine, tmp_path):
    layer, queue = add_vector(box(0, 0), label="a\vb"), JobQueue(project)
    queue.add(plan(Choices(), load_style("comic"), view_of([layer]), project))
    wait_until(lambda: not queue.jobs)
    queue.close()
    assert project.count() == 2
