"""The command line, the pipe, resuming and locking on Windows. `scripts/wine` runs these."""

import os
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from geotoon.api import stylize_file
from geotoon.execution.pipe.remote import open_in_own_worker
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.ink import InkEngine
from geotoon.stylize.errors import OutputError
from geotoon.stylize.pipeline.windows_files import delete, long_path
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from support.pictures import noise
from support.rasters import PLACE, read, write
from support.scenes import SCENE

pytestmark = pytest.mark.skipif(os.name != "nt", reason="they need Windows or Wine")

DIE = """
import os, sys
from geotoon.api import stylize_file
def die(stage, done):
    if stage == "Drawing" and done > 0.4:
        os._exit(9)
stylize_file(*sys.argv[1:], progress=die)
"""


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "ortho é 地図.tif", np.tile(SCENE[:32], (1, 20, 1)))


@pytest.mark.parametrize("suffix", [".tif", ".png", ".jpg"])
def test_the_command_line(source, tmp_path, suffix):
    import rasterio

    output = tmp_path / "new folder" / f"Zoë 地図{suffix}"
    command = [sys.executable, "-m", "geotoon", "stylize", source, output]
    ended = subprocess.run(command, capture_output=True)
    assert (ended.returncode, b"by the ink engine" in ended.stdout) == (0, True), ended.stderr
    with rasterio.open(output) as result:
        assert result.transform == PLACE["transform"]
    assert not list(output.parent.glob("*.unfinished"))


def test_the_pipe():
    request, tile = EngineRequest(load_style("comic")), Tile(noise(99, 99))
    with closing(open_in_own_worker(sys.executable, None, request, quiet)) as remote:
        assert np.array_equal(remote.paint(tile), InkEngine(request.style).paint(tile))


def test_a_killed_job_continues(source, tmp_path):
    assert subprocess.run([sys.executable, "-c", DIE, source, tmp_path / "a.tif"]).returncode == 9
    resumed = stylize_file(source, tmp_path / "a.tif")
    assert resumed.reused_tiles
    assert np.array_equal(read(resumed.path), read(stylize_file(source, tmp_path / "b.tif").path))


def test_a_running_jobs_output_is_locked(source, tmp_path):
    refusals = []

    def intrude(stage, fraction):
        if stage == "Drawing" and not refusals:
            with pytest.raises(OutputError, match="Another job is writing") as refusal:
                stylize_file(source, tmp_path / "a.tif")
            refusals.append(refusal)

    stylize_file(source, tmp_path / "a.tif", progress=intrude)
    assert refusals


def test_an_output_that_is_open_elsewhere_is_saved_beside_it(source, tmp_path):
    with (tmp_path / "a.tif").open("wb"):
        assert stylize_file(source, tmp_path / "a.tif", overwrite=True).path.name == "a 2.tif"


def test_paths_beyond_260_characters(source, tmp_path):
    output = tmp_path / ("n" * (250 - len(str(tmp_path))) + ".tif")
    assert stylize_file(source, output).path.exists()
    long_path(tmp_path / "cache" / ("a" * 200) / ("b" * 200)).mkdir(parents=True)
    delete(tmp_path / "cache")
    assert not (tmp_path / "cache").exists()
