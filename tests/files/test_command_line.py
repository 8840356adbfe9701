import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import rasterio

from geotoon.cli.main import main
from geotoon.files import read_picture
from geotoon.stylize.styles import builtin_styles, load_style
from support.pictures import ROOT, SAMPLE, noise
from support.rasters import read, write
from support.scenes import FOOTPRINT, with_collar


@pytest.fixture
def geotoon(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return (status, *capsys.readouterr())

    return run


def test_stylize_names_the_engine_that_ran(geotoon, tmp_path):
    status, out, err = geotoon("stylize", SAMPLE, tmp_path / "new folder é" / "地図.tif")
    assert (status, err) == (0, "")
    assert "Storybook, by the illustrator engine on cpu" in out


def test_a_preset_without_diffusion_is_said_to_do_nothing(geotoon, tmp_path):
    status, _, err = geotoon("stylize", SAMPLE, tmp_path / "o.tif", "--preset", "fast")
    assert (status, "--preset has no effect" in err) == (0, True)


def test_settings_and_a_palette_change_the_picture(geotoon, tmp_path):
    source = write(tmp_path / "in.tif", read_picture(SAMPLE)[:200, :200])
    options = ([], ["--set", "outline=0"], ["--palette", ROOT / "sample" / "town.jpg"])
    for index, extra in enumerate(options):
        assert geotoon("stylize", source, tmp_path / f"{index}.png", *extra)[0] == 0
    assert len({read(tmp_path / f"{index}.png").tobytes() for index in range(3)}) == 3


def test_a_diffusion_style_runs_from_its_file(geotoon, tmp_path, trained_style):
    source = write(tmp_path / "in.tif", read_picture(SAMPLE)[:99, :130])
    status, out, _ = geotoon(
        "stylize", source, tmp_path / "o.tif", "--style", trained_style, "--preset", "fast"
    )
    assert (status, "by the diffusion engine" in out) == (0, True)
    assert read(tmp_path / "o.tif").shape == (99, 130, 4)


def test_styles_lists_them_all_and_prints_a_file_that_loads(geotoon, tmp_path):
    assert {line.split()[0] for line in geotoon("styles")[1].splitlines()} == set(builtin_styles())
    (tmp_path / "mine.json").write_text(geotoon("styles", "comic")[1])
    assert load_style(tmp_path / "mine.json") == load_style("comic")


def test_doctor_draws_a_tile(geotoon):
    status, out, _ = geotoon("doctor")
    assert (status, "One tile of Storybook" in out, "All is well" in out) == (0, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.tif o.tif", "Cannot open missing.tif"),
        ("text.tif o.tif", "Cannot open text.tif"),
        ("cut.tif o.tif", "cut.tif is damaged or cut short"),
        ("nodata.tif o.tif", "every pixel in the area is nodata"),
        ("world.vrt o.tif", "past the limit"),
        ("good.tif o.bmp", "must end in one of"),
        ("good.tif text.tif", "already exists"),
        ("good.tif o.tif --style comc", 'Did you mean "comic"'),
        ("good.tif o.tif --set outline=9", '"outline" must be a number from 0 to 1'),
        ("good.tif o.tif --device gpu", 'no device "gpu"'),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(
    geotoon, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    good = write(tmp_path / "good.tif", noise(99, 99))
    write(tmp_path / "nodata.tif", np.zeros((9, 9, 3), np.uint8), nodata=0)
    (tmp_path / "text.tif").write_text("not a raster")
    (tmp_path / "cut.tif").write_bytes(good.read_bytes()[:9000])
    (tmp_path / "world.vrt").write_text(
        '<VRTDataset rasterXSize="400000000" rasterYSize="400000000">'
        '<VRTRasterBand dataType="Byte" band="1"/></VRTDataset>'
    )
    before = set(tmp_path.iterdir())
    status, out, err = geotoon("stylize", *arguments.split())
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_command_continues_to_the_same_pixels(geotoon, tmp_path, how, status):
    source = write(tmp_path / "in.tif", np.tile(read_picture(SAMPLE)[:400], (1, 24, 1)))
    output, store = tmp_path / "o.tif", tmp_path / "o.tif.unfinished" / "tiles.sqlite"
    command = [sys.executable, "-m", "geotoon", "stylize", source, output, "--style=comic"]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        while run.poll() is None and not (store.exists() and store.stat().st_size > 6e6):
            time.sleep(0.005)
        run.send_signal(how)
    assert (run.returncode, output.exists()) == (status, False)
    assert "tiles kept from before" in geotoon("stylize", source, output, "--style=comic")[1]
    geotoon("stylize", source, tmp_path / "whole.tif", "--style=comic")
    assert np.array_equal(read(output), read(tmp_path / "whole.tif"))


def vrt_of(member, path):
    with rasterio.open(member) as dataset:
        bands = "".join(
            f'<VRTRasterBand dataType="Byte" band="{n}"><SimpleSource><SourceFilename>{member}'
            f"</SourceFilename><SourceBand>{n}</SourceBand></SimpleSource></VRTRasterBand>"
            for n in dataset.indexes
        )
        size = f'rasterXSize="{dataset.width}" rasterYSize="{dataset.height}"'
    path.write_text(f"<VRTDataset {size}>{bands}</VRTDataset>")
    return path


@pytest.mark.parametrize("role", ["member of a member", "connection string", "palette"])
def test_no_file_that_the_job_reads_is_replaced(geotoon, tmp_path, role):
    victim = write(tmp_path / "victim.tif", noise(40, 30)[..., :3])
    inner = vrt_of(f"GTIFF_DIR:1:{victim}" if "string" in role else victim, tmp_path / "a.vrt")
    source, before = (
        vrt_of(vrt_of(inner, tmp_path / "b.vrt"), tmp_path / "c.vrt"),
        victim.read_bytes(),
    )
    inputs = [SAMPLE, victim, "--palette", victim] if role == "palette" else [source, victim]
    status, _, err = geotoon("stylize", *inputs, "--overwrite")
    assert (status, "is an input of this job" in err, victim.read_bytes()) == (1, True, before)


def test_a_collar_is_announced_and_nodata_overrules_it(geotoon, tmp_path):
    source = write(tmp_path / "in.tif", with_collar(0))
    _, _, err = geotoon("stylize", source, tmp_path / "a.tif")
    assert "a collar of 0" in err
    assert np.array_equal(read(tmp_path / "a.tif")[..., 3] > 0, FOOTPRINT)
    assert geotoon("stylize", source, tmp_path / "b.tif", "--nodata", "none")[2] == ""
    assert read(tmp_path / "b.tif")[..., 3].all()
    source = write(tmp_path / "in.tif", with_collar(77))
    assert geotoon("stylize", source, tmp_path / "c.tif", "--nodata", "77")[2] == ""
    assert np.array_equal(read(tmp_path / "c.tif")[..., 3] > 0, FOOTPRINT)


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["caf\udce9.tif", "o.tif"], "not valid UTF-8"),
        ([SAMPLE, "caf\udce9.tif"], "not valid UTF-8"),
        ([SAMPLE, "o.tif", "--set", "self=1"], 'no key "self"'),
        ([SAMPLE, "o.tif", "--set", 'name="\\ud83d"'], "valid Unicode"),
        ([SAMPLE, "o.tif", "--nodata", "black"], 'a number or "none"'),
    ],
)
def test_odd_text_gets_one_sentence(geotoon, tmp_path, monkeypatch, arguments, sentence):
    monkeypatch.chdir(tmp_path)
    status, _, err = geotoon("stylize", *arguments)
    assert (status, sentence in err, err.count("\n")) == (1, True, 1)


def test_running_out_of_memory_gets_one_sentence(geotoon, monkeypatch):
    monkeypatch.setattr("geotoon.scores.evaluate", lambda *_: np.empty(2**60, np.uint8))
    assert geotoon("evaluate", SAMPLE, SAMPLE)[::2] == (
        1,
        "geotoon: There is not enough free memory for this input.\n",
    )
