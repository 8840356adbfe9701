"""Jobs in real tasks: queued, cancelled, continued, and robbed of their layers."""

import gc
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt

from geotoon.mapping import settings
from geotoon.mapping.jobs.estimate import estimate, learn_speed
from geotoon.mapping.jobs.job_queue import JobQueue
from geotoon.mapping.jobs.plan import Choices, for_layer, plan
from geotoon.mapping.jobs.swatch import Sampler
from geotoon.mapping.jobs.unfinished import Unfinished
from geotoon.mapping.render import layer_copies
from geotoon.mapping.render.map_source import MapSource
from geotoon.mapping.results.result_layers import (
    measurements_of,
    output_folder,
    point_at,
    recipe_of,
)
from geotoon.stylize.engines.baked import BakedEngine
from geotoon.stylize.engines.contract import Tile
from geotoon.stylize.errors import Cancelled, EngineError, GeoToonError, OutputError, SourceError
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import DiffusionStyle, load_style
from geotoon.tests.baked.helpers import write_baked_style
from support.disks import fill, open_files, small_disk
from support.maps import add_raster, add_vector, box, read, view_of, write
from support.pictures import Plain, noise
from support.waiting import wait_until

PIXELS = noise(20000, 20)


@pytest.fixture
def recipe(project, tmp_path):
    layer = add_raster(write(tmp_path / "in.tif", PIXELS), "<b>a/b: é 地図")
    return plan(for_layer(Choices(), layer), load_style("comic"), view_of([layer]), project)


@pytest.fixture
def queue(project):
    queue = JobQueue(project)
    queue.outcomes = []
    queue.finished.connect(lambda job, outcome: queue.outcomes.append(outcome))
    queue.drain = lambda: wait_until(lambda: not queue.jobs) and queue.outcomes[-1]
    yield queue
    for job in queue.unfinished():
        job.discard()
    queue.close()


@pytest.fixture
def gate(plain_engine):
    """Holds the engine at its third tile until `gate.set()`."""
    gate = threading.Event()
    gate.reached = lambda: wait_until(lambda: len(plain_engine.tiles) >= 3)
    plain_engine.function = lambda tile: (
        (len(plain_engine.tiles) < 3 or gate.wait()) and tile.pixels[..., :3]
    )
    yield gate
    gate.set()


def test_jobs_queue_and_never_share_a_name(queue, recipe, project, plain_engine):
    queue.add(recipe)
    queue.add(recipe)
    assert QgsApplication.taskManager().countActiveTasks() == 1
    queue.drain()
    names = [result.path.name for result in queue.outcomes]
    assert names == ["_b_a_b_ é 地図 Comic.tif", "_b_a_b_ é 地図 Comic 2.tif"]
    assert [layer.name() for layer in project.layerTreeRoot().layerOrder()[:2]] == [
        "<b>a/b: é 地図 · Comic (ink) 2",
        "<b>a/b: é 地図 · Comic (ink)",
    ]


def test_a_result_remembers_its_recipe_in_a_saved_project(
    queue, recipe, project, plain_engine, tmp_path
):
    queue.add(recipe)
    queue.drain()
    assert project.write(str(tmp_path / "p.qgz")) and project.read(str(tmp_path / "p.qgz"))
    assert recipe_of(project.layerTreeRoot().layerOrder()[0]) == recipe


def test_a_finished_job_lets_go_of_its_files(queue, recipe, project, plain_engine, tmp_path):
    queue.add(recipe)
    queue.drain()
    project.removeAllMapLayers()
    assert wait_until(lambda: not open_files(tmp_path), 10)


def test_a_cancelled_job_continues_at_the_next_click(queue, recipe, gate):
    queue.add(recipe)
    gate.reached()
    queue.jobs[0].task.cancel()
    gate.set()
    assert isinstance(queue.drain(), Cancelled)
    queue.add(recipe)
    assert queue.drain().reused_tiles >= 2
    assert np.array_equal(read(queue.outcomes[-1].path), PIXELS)
    assert queue.unfinished() == []


def test_a_job_continues_without_its_project(queue, recipe, gate, project):
    queue.add(recipe)
    gate.reached()
    queue.jobs[0].task.cancel()
    gate.set()
    queue.drain()
    project.clear()
    queue.resume(*queue.unfinished())
    assert queue.drain().reused_tiles >= 2
    assert np.array_equal(read(queue.outcomes[-1].path), PIXELS)


@pytest.mark.parametrize(("closed", "layers"), [(False, 1), (True, 0)])
def test_a_job_outlives_its_layer_and_its_project(queue, recipe, gate, project, closed, layers):
    queue.add(recipe)
    gate.reached()
    project.clear() if closed else project.removeAllMapLayers()
    gc.collect()
    gate.set()
    assert np.array_equal(read(queue.drain().path), PIXELS)
    assert project.count() == layers


@pytest.mark.parametrize("when", ["Drawing", "Saving"])
def test_a_disk_that_fills_fails_the_job_and_loses_nothing(
    queue, recipe, plain_engine, tmp_path, when
):
    def fill_up(stage, fraction):
        if stage == when and (fraction > 0.3 or when == "Saving"):
            fill(disk)

    with small_disk(tmp_path / "disk", "size=20m") as disk:
        settings.OUTPUT_FOLDER.set(str(disk))
        queue.started.connect(
            lambda job: job.task.progressed.connect(fill_up, Qt.ConnectionType.DirectConnection)
        )
        queue.add(recipe)
        assert isinstance(queue.drain(), OutputError)
        assert not list(disk.glob("*.tif"))
        queue.started.disconnect()
        (disk / "filler").unlink()
        queue.add(recipe)
        assert queue.drain().reused_tiles
        assert np.array_equal(read(queue.outcomes[-1].path), PIXELS)


def test_a_baked_style_needs_nothing_installed(queue, recipe, tmp_path):
    style = load_style(write_baked_style(tmp_path / "baked.json"))
    queue.add(replace(recipe, style=style, frame=replace(recipe.frame, width=300)))
    expected = BakedEngine(style).paint(Tile(PIXELS[:, :300]))
    assert np.abs(read(queue.drain().path)[..., :3].astype(int) - expected).max() <= 1


def test_diffusion_without_its_engine_says_so_and_draws_nothing_else(queue, recipe, project):
    queue.add(replace(recipe, style=DiffusionStyle(name="Mine")))
    assert isinstance(queue.drain(), EngineError)
    assert ("Engine set-up" in str(queue.outcomes[0]), project.count()) == (True, 1)


def test_results_are_not_saved_in_the_temp_folder(project, tmp_path):
    settings.OUTPUT_FOLDER.set("")
    for name, folder in (
        (tmp_path / "p.qgz", "Documents"),
        ("", "Documents"),
        ("/maps/p.qgz", "maps"),
    ):
        project.setFileName(str(name))
        assert output_folder(project).parts[-2:] == (folder, "GeoToon")


def test_the_estimate_follows_this_machines_speed(recipe):
    slow = replace(recipe, style=DiffusionStyle(steps=20))
    assert (estimate(slow).tiles, estimate(slow).seconds, estimate(slow).long) == (20, None, True)
    learn_speed(DiffusionStyle(steps=10), 5.0, 1_000_000)
    assert (estimate(slow).seconds, estimate(slow).long) == (pytest.approx(4.0), False)
    assert estimate(recipe).seconds > 0


def test_trying_out_a_style_closes_its_engine(recipe, monkeypatch):
    monkeypatch.setattr("geotoon.mapping.jobs.estimate.open_engine", (engine := Plain()).open)
    estimate(recipe)
    assert engine.closed


def test_a_cartoon_is_replaced_in_its_file_and_its_layer_once_the_new_one_is_whole(
    queue, recipe, project, plain_engine, gate
):
    small = replace(recipe, frame=replace(recipe.frame, width=50))
    queue.add(small)
    path = queue.drain().path
    layer = project.layerTreeRoot().layerOrder()[0]
    layer.setOpacity(0.5)
    again = replace(recipe, style=load_style("poster"))
    queue.add(again, replaces=layer)
    gate.reached()
    assert (read(path).shape[1], recipe_of(layer)) == (50, small)
    gate.set()
    assert queue.drain().path == path
    assert (layer.isValid(), layer.width(), layer.opacity()) == (True, PIXELS.shape[1], 0.5)
    assert (recipe_of(layer), project.count(), "Poster" in layer.name()) == (again, 2, True)
    assert [file.name for file in path.parent.iterdir()] == [path.name]


@pytest.fixture
def half_replaced(queue, recipe, project, gate):
    """A cartoon 50 pixels wide, after a job to replace it was cancelled."""
    queue.add(replace(recipe, frame=replace(recipe.frame, width=50)))
    queue.drain()
    queue.add(recipe, replaces=(layer := project.layerTreeRoot().layerOrder()[0]))
    gate.reached()
    queue.jobs[0].task.cancel()
    gate.set()
    assert isinstance(queue.drain(), Cancelled)
    return layer


def test_a_replacement_that_is_continued_in_the_reopened_project_replaces(
    queue, half_replaced, project, tmp_path
):
    name, path = half_replaced.id(), Path(half_replaced.source())
    assert project.write(str(tmp_path / "p.qgz")) and project.read(str(tmp_path / "p.qgz"))
    Unfinished.tidy()
    queue.resume(*queue.unfinished())
    assert (queue.drain().path, list(path.parent.iterdir())) == (path, [path])
    assert (project.count(), project.mapLayer(name).width()) == (2, PIXELS.shape[1])


@pytest.mark.parametrize("meanwhile", ["keep both", "another file"])
def test_a_replacement_that_is_continued_spares_what_was_not_agreed_to(
    queue, recipe, half_replaced, project, tmp_path, meanwhile
):
    if meanwhile == "keep both":
        queue.add(recipe)
    else:
        point_at(half_replaced, str(write(tmp_path / "mine.tif", noise(50, 20))))
        queue.resume(*queue.unfinished())
    assert queue.drain().reused_tiles
    assert (project.count(), read(half_replaced.source()).shape[1]) == (3, 50)


def test_a_job_that_is_added_as_another_ends_starts_once(queue, recipe, plain_engine):
    small, started = replace(recipe, frame=replace(recipe.frame, width=50)), []
    queue.started.connect(started.append)
    queue.finished.connect(lambda *_: len(queue.outcomes) == 1 and queue.add(small))
    queue.add(small)
    queue.drain()
    assert (len(started), len(queue.outcomes)) == (2, 2)


def test_a_layer_that_fails_to_be_copied_later_is_not_left_out(recipe, project):
    def observe(name, layer):
        if name == recipe.layers[0]:
            raise ValueError("unforeseen")
        time.sleep(layer_copies.SLICE_SECONDS)

    layers = add_vector(box(0, 0)).id(), *recipe.layers
    source = MapSource(replace(recipe, layers=layers), project, observe=observe)
    with suppress(ValueError):
        source.copies.finish()
    with pytest.raises(GeoToonError, match="unforeseen"):
        source.layers()


def test_a_cartoon_whose_file_is_gone_cannot_be_matched(queue, recipe, project, plain_engine):
    queue.add(replace(recipe, frame=replace(recipe.frame, width=50)))
    queue.drain().path.unlink()
    with pytest.raises(SourceError):
        measurements_of(project.layerTreeRoot().layerOrder()[0])


def test_a_cartoon_whose_file_is_locked_gets_a_new_one(
    queue, recipe, project, plain_engine, monkeypatch
):
    queue.add(recipe)
    path, move = queue.drain().path, Path.replace

    def locked(file, target):
        if target == path:
            raise PermissionError(target)
        return move(file, target)

    monkeypatch.setattr(Path, "replace", locked)
    queue.add(recipe, replaces=(layer := project.layerTreeRoot().layerOrder()[0]))
    result = queue.drain()
    assert (layer.source(), layer.isValid(), path.exists()) == (str(result.path), True, True)
    assert "is in use" in result.notices[0]


@pytest.mark.parametrize(("size", "rotation"), [((400, 100), 0), ((300, 400), 25)])
def test_a_job_for_paper_fills_the_sheet_either_way_up(recipe, project, size, rotation):
    view = view_of([project.mapLayer(recipe.layers[0])], size=size, rotation=rotation)
    printed = plan(Choices(resolution="paper", paper="A4", dpi=300), recipe.style, view, project)
    short, long = sorted((printed.frame.width, printed.frame.height))
    assert max(short / 2480, long / 3507) == pytest.approx(1, abs=1e-3)
    assert (printed.dpi, printed.least_boldness) == (300, 2)
    swatch = Sampler(printed, printed.frame, project).capture(quiet)
    assert swatch.ground.metres == pytest.approx(2 * printed.frame.ground.metres, rel=0.01)


def test_a_small_scene_does_not_make_a_large_one_look_long(recipe):
    learn_speed(style := load_style("storybook"), 6, 700 * 600)
    large = replace(recipe, style=style, frame=replace(recipe.frame, width=3000, height=2500))
    assert 6 < estimate(large).seconds < 30
