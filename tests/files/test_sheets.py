"""Matching, enlarging and sets of files, through the command line."""

from contextlib import nullcontext

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.transform import from_origin

from geotoon.api import Cancelled
from geotoon.cli.main import main
from support.rasters import read, write
from support.sheets import town


def stylize(*arguments):
    return main(["stylize", "--style", "watercolour", *map(str, arguments)])


def write_sheets(folder, scale=1, crs="EPSG:3857", size=0.3, corner=(1000.15, 6e6)):
    """A light sheet and a darker one, which share 363 columns."""
    folder.mkdir(exist_ok=True)
    ground = town()[:330, :, :3].copy()
    ground[:, 520:] //= 4
    ground = ground if scale == 1 else ground * np.uint16(scale)
    return [
        write(
            folder / name,
            ground[:, x : x + 500],
            place={
                "crs": crs,
                "transform": from_origin(corner[0] + x * size, corner[1], size, size),
            },
        )
        for name, x in (("a.tif", 0), ("b.tif", 137))
    ]


def disagreement(first, second):
    return np.abs(read(first)[:, 137:].astype(int) - read(second)[:, :363])[:, 130:-130].max()


@pytest.mark.parametrize(
    "kind", [{}, {"scale": 7}, {"crs": "EPSG:4326", "size": 6e-6, "corner": (24.9, 60.2)}], ids=str
)
def test_like_makes_sheets_agree(tmp_path, kind):
    a, b = write_sheets(tmp_path, **kind)
    assert stylize(a, first := tmp_path / "1.tif") == stylize(b, alone := tmp_path / "2.tif") == 0
    assert stylize(b, matched := tmp_path / "3.tif", "--like", first) == 0
    assert disagreement(first, matched) <= 1 < disagreement(first, alone)


@pytest.mark.parametrize("scale", [1, 7])
def test_a_folder_is_measured_once_and_goes_on_past_a_bad_file(tmp_path, capsys, scale):
    write_sheets(tmp_path / "in", scale)
    (tmp_path / "in/a broken.tif").write_text("no")
    assert stylize(tmp_path / "in", out := tmp_path / "out") == 1
    assert "1 of 3 files failed" in capsys.readouterr().err
    assert sorted(file.name for file in out.glob("[!.]*")) == ["a.tif", "b.tif"]
    assert disagreement(out / "a.tif", out / "b.tif") <= 1
    (tmp_path / "in/a broken.tif").unlink()
    assert stylize(tmp_path / "in", out) == 0


@pytest.fixture
def stopped_set(tmp_path, monkeypatch):
    """The inputs and the output folder of a set that was stopped after its first file."""
    (folder := tmp_path / "in").mkdir()
    for name in ("a.jpg", "b.png"):
        Image.fromarray(town()[:40, :61, :3]).save(folder / name)
    out = tmp_path / "out"

    def stop(stage, fraction):
        if (out / "a.jpg").exists():
            raise Cancelled

    with monkeypatch.context() as patch:
        patch.setattr("geotoon.cli.stylize.progress_bar", lambda: nullcontext(stop))
        assert stylize(folder, out) != 0
    assert not (out / "b.png").exists()
    return folder, out


def test_a_stopped_set_keeps_what_it_finished_and_draws_the_rest(stopped_set, capsys):
    folder, out = stopped_set
    written = (out / "a.jpg").stat().st_mtime_ns
    assert stylize(folder, out) == 0
    assert "a.jpg was finished before" in capsys.readouterr().err
    assert (out / "a.jpg").stat().st_mtime_ns == written
    assert sorted(file.name for file in out.iterdir()) == ["a.jpg", "b.png"]


@pytest.mark.parametrize("change", ["in/a.jpg", "out/a.jpg", "--style=comic", "--enlarge=2"])
def test_a_result_of_anything_else_is_neither_kept_nor_replaced(stopped_set, capsys, change):
    folder, out = stopped_set
    options = [change] if change.startswith("--") else []
    if not options:
        with (folder.parent / change).open("ab") as file:
            file.write(b"edited")
    before = (out / "a.jpg").read_bytes()
    assert stylize(folder, out, *options) == 1
    assert "a.jpg already exists" in capsys.readouterr().err
    assert (out / "a.jpg").read_bytes() == before


def test_a_set_goes_on_in_one_tone_after_a_later_file_is_mended(stopped_set):
    folder, out = stopped_set
    Image.fromarray(town()[:40, :61, :3]).save(folder / "c.png")
    Image.fromarray(town()[:40, :61, :3] // 3).save(folder / "b.png")
    assert stylize(folder, out) == 0
    assert read(out / "b.png")[..., :3].mean() < read(out / "c.png")[..., :3].mean() - 30


def test_what_was_matched_to_an_older_cartoon_is_not_kept(stopped_set, tmp_path, capsys):
    folder, out = stopped_set[0], tmp_path / "matched"
    stylize(folder / "b.png", like := tmp_path / "like.png")
    (folder / "c.png").write_text("broken")
    assert stylize(folder, out, "--like", like) == 1
    stylize(folder / "a.jpg", like, "--overwrite")
    stylize(folder, out, "--like", like)
    assert "a.jpg already exists" in capsys.readouterr().err


def test_overwriting_draws_a_stopped_set_anew(stopped_set, capsys):
    assert stylize(*stopped_set, "--overwrite") == 0
    assert "finished before" not in capsys.readouterr().err


def test_no_input_and_no_matched_result_is_replaced(tmp_path, capsys):
    a, b = write_sheets(tmp_path)
    stylize(a, first := tmp_path / "1.png")
    before = [file.read_bytes() for file in (a, b, first)]
    assert (
        stylize(b, first, "--like", first, "--overwrite")
        == stylize(a, b, tmp_path, "--overwrite")
        == 1
    )
    assert capsys.readouterr().err.count("is an input") == 3
    assert [file.read_bytes() for file in (a, b, first)] == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--enlarge", "0"], "above 0"),
        (["--enlarge", "nan"], "above 0"),
        (["--enlarge", "1000"], "at most 16"),
        (["--pixel-size", "-1"], "positive"),
        (["--pixel-size", "0.1", "--enlarge", "2"], "not both"),
        (["--like", "a.tif"], "does not record"),
    ],
)
def test_bad_options_are_refused(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    assert stylize(write_sheets(tmp_path)[0], "out.tif", *options) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out.tif").exists()


@pytest.mark.parametrize(
    ("option", "shape"),
    [("--enlarge=2.5", (100, 152)), ("--pixel-size=0.25", (80, 122)), ("--pixel-size=1", (20, 30))],
)
def test_more_or_fewer_pixels_cover_the_same_ground(tmp_path, option, shape):
    source = write(tmp_path / "in.tif", town()[:40, :61, :3])
    assert stylize(source, tmp_path / "out.tif", option) == 0
    with rasterio.open(source) as before, rasterio.open(tmp_path / "out.tif") as after:
        assert (after.shape, after.bounds) == (shape, pytest.approx(before.bounds, abs=1e-6))


def test_control_points_follow_an_enlargement(tmp_path):
    points = [
        GroundControlPoint(row, column, column, -row) for row, column in ((0, 0), (0, 61), (40, 7))
    ]
    source = write(
        tmp_path / "in.tif", town()[:40, :61, :3], place={"gcps": points, "crs": "EPSG:32633"}
    )
    assert stylize(source, tmp_path / "out.tif", "--enlarge", 2) == 0
    with rasterio.open(tmp_path / "out.tif") as result:
        assert [(p.row, p.col, p.x) for p in result.gcps[0]] == [
            (0, 0, 0),
            (0, 122, 61),
            (80, 14, 7),
        ]
