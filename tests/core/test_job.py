"""A job's output appears whole or not at all, and a broken job continues."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.errors import Cancelled, EngineError, OutputError
from geotoon.stylize.pipeline.job import Job, run_job
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.raster.grid import Window
from geotoon.stylize.styles import DiffusionStyle, load_style
from support.disks import open_files
from support.pictures import FEATHERED, HARD, Plain, noise

COMIC = load_style("comic")
PIXELS = noise(5000, 6)


class ArraySink:
    def __init__(self, path, tags):
        self.path, self.tags, self.pixels = path, tags, np.zeros_like(PIXELS)

    def write(self, window, pixels):
        self.pixels[window.within(Window(0, 0, 0, 0))] = pixels

    def finish(self, report):
        np.savez(self.path, pixels=self.pixels, tags=json.dumps(self.tags))

    def close(self):
        pass


def inverting(layout=HARD, fail_at=None, fault=EngineError):
    def invert(tile):
        if fail_at is not None and len(engine.tiles) > fail_at:
            raise fault("Broken.")
        return 255 - tile.pixels[..., :3] + np.uint8(tile.x % 7)

    engine = Plain(layout, invert)
    return engine


def run(output, engine, pixels=PIXELS, style=COMIC, overwrite=False, **options):
    job = Job(EngineRequest(style), output, overwrite)
    return run_job(job, ArraySource(pixels), ArraySink, engine.open, **options)


def saved(path, name="pixels"):
    with np.load(path) as file:
        return file[name]


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out.npz"


@settings(max_examples=15)
@given(
    st.sampled_from([HARD, FEATHERED]), st.integers(0, 3), st.sampled_from([Cancelled, EngineError])
)
def test_a_broken_job_continues_to_the_same_pixels(layout, fail_at, fault):
    with tempfile.TemporaryDirectory() as folder:
        whole, resumed = Path(folder, "whole.npz"), Path(folder, "resumed.npz")
        run(whole, unbroken := inverting(layout))
        with pytest.raises(fault):
            run(resumed, broken := inverting(layout, fail_at, fault))
        assert broken.closed
        assert not resumed.exists()
        result = run(resumed, again := inverting(layout))
        assert (result.reused_tiles, len(again.tiles)) == (fail_at, len(unbroken.tiles) - fail_at)
        assert np.array_equal(saved(resumed), saved(whole))
        assert sorted(Path(folder).iterdir()) == [resumed, whole]


@pytest.mark.parametrize("change", ["source", "style", "weights"])
def test_stale_tiles_are_never_reused(output, change):
    with pytest.raises(EngineError):
        run(output, inverting(fail_at=3))
    engine = inverting()
    if change == "weights":
        engine.info = type(engine.info)(HARD, fingerprint="other")
    pixels = noise(5000, 6, seed=1) if change == "source" else PIXELS
    style = COMIC.but(outline=0.123) if change == "style" else COMIC
    assert run(output, engine, pixels, style).reused_tiles == 0


def test_a_damaged_tile_store_is_started_again(output):
    with pytest.raises(EngineError):
        run(output, inverting(fail_at=3))
    output.with_name("out.npz.unfinished").joinpath("tiles.sqlite").write_bytes(b"junk" * 999)
    assert run(output, inverting()).reused_tiles == 0


def test_an_existing_file_is_replaced_only_on_request(output):
    output.write_text("mine")
    stale = output.with_name("out.npz.aux.xml")
    stale.touch()
    with pytest.raises(OutputError, match="already exists"):
        run(output, inverting())
    with pytest.raises(EngineError):
        run(output, inverting(fail_at=1), overwrite=True)
    assert output.read_text() == "mine"
    run(output, inverting(), overwrite=True)
    assert np.array_equal(saved(output)[:, :99, :3], 255 - PIXELS[:, :99, :3])
    assert not stale.exists()


def test_a_file_that_appears_in_mid_run_survives(output):
    result = run(output, Plain(), watch=lambda *_: output.write_text("mine"))
    assert output.read_text() == "mine"
    assert np.array_equal(saved(result.path), PIXELS)


def test_a_locked_output_is_saved_under_another_name(output, monkeypatch):
    move = Path.replace

    def locked_as_on_windows(source, target):
        if target == output:
            raise PermissionError(13, "The file is being used by another process")
        return move(source, target)

    output.write_text("loaded in QGIS")
    monkeypatch.setattr(Path, "replace", locked_as_on_windows)
    result = run(output, Plain(), overwrite=True)
    assert result.path.name == "out 2.npz"
    assert "saved as out 2.npz" in result.notices[0]
    assert np.array_equal(saved(result.path), PIXELS)
    assert not open_files(output.parent)


def test_a_second_job_cannot_take_a_running_jobs_output(output):
    def intrude(window, pixels):
        with pytest.raises(OutputError, match="Another job is writing"):
            run(output, inverting())

    run(output, Plain(), watch=intrude)
    assert np.array_equal(saved(output), PIXELS)


def test_the_tags_name_the_models_but_not_the_users_folders(output):
    style = DiffusionStyle(name="Mine", treatment="photo").but(loras=["/home/ada/my.safetensors"])
    tags = json.loads(str(saved(run(output, Plain(), style=style).path, "tags")))
    settings = json.loads(tags["GEOTOON_SETTINGS"])
    assert (tags["GEOTOON_ENGINE"], tags["GEOTOON_SYNTHETIC"]) == ("diffusion", "true")
    assert settings["base"]["path"] == "stable-diffusion-v1-5/stable-diffusion-v1-5"
    assert settings["loras"][0]["path"] == "my.safetensors"
    assert "ada" not in json.dumps(tags).replace("adapter", "")
    assert json.loads(tags["GEOTOON_BORDERS"]) == {"x": [1088, 2112, 3136, 4160], "y": []}
