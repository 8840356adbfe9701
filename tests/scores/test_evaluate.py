import argparse
import json

import numpy as np
import pytest
import rasterio
from PIL import Image

from geotoon.api import stylize_file
from geotoon.cli import evaluate as command
from geotoon.scores import evaluate
from geotoon.stylize.errors import SourceError
from support.pictures import noise

pytestmark = pytest.mark.usefixtures("no_models")


def save(path, pixels):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def run(capsys, *words):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args(map(str, words)))
    return capsys.readouterr().out


def test_json_has_every_measure_with_a_value_or_a_reason(tmp_path, town, capsys):
    source = save(tmp_path / "a.png", np.tile(town[200:400], (1, 2, 1)))
    stylize_file(source, tmp_path / "b.tif")
    scores = json.loads(run(capsys, source, tmp_path / "b.tif", "--json"))
    assert all((s["value"] is None) != (s["unavailable"] is None) for s in scores.values())
    assert scores["ssim"]["paper"] == 0.865
    assert scores["lpips"]["unavailable"] == "its model cannot be loaded (No route to the model)"
    assert "two folders" in scores["fid"]["unavailable"]
    assert scores["seam_ratio"]["value"] > 0
    assert scores["colourfulness"]["value"] > scores["colourfulness"]["source"]


def test_the_table_shows_the_papers_figures_and_the_reasons(tmp_path, town, capsys):
    source = save(tmp_path / "a.png", town[:100, :100])
    _, ssim, lpips, *_ = run(capsys, source, source).splitlines()
    assert ssim.split() == ["SSIM", "1.000", "0.865"]
    assert lpips.split()[:4] == ["LPIPS", "unavailable", "0.138", "its"]


def test_folders_pair_by_name_and_report_the_mean_or_the_worst(tmp_path):
    pixels = noise(80, 80)
    for name, result in (("same", pixels), ("moved", np.roll(pixels, 3, 0))):
        save(tmp_path / "in" / f"{name}.png", pixels)
        save(tmp_path / "out" / f"{name}.tif", result)
    (tmp_path / "out" / "notes.txt").touch()
    scores = evaluate(tmp_path / "in", tmp_path / "out")
    assert scores["ssim"].value == pytest.approx(0.5, abs=0.03)
    assert scores["shift"].value == pytest.approx(3, abs=0.05)
    assert "No route" in scores["fid"].unavailable


def test_borders_come_from_the_tag_or_else_from_the_tile_size(tmp_path):
    pixels = np.full((20, 1100, 3), 100, np.uint8)
    pixels[:, 1024:] = 110
    path = save(tmp_path / "a.tif", pixels)

    def ratio_with(tag):
        with rasterio.open(path, "r+") as dataset:
            dataset.update_tags(GEOTOON_BORDERS=tag)
        return evaluate(path, path)["seam_ratio"].value

    assert evaluate(path, path)["seam_ratio"].value > 10
    assert ratio_with('{"x": [500], "y": []}') == pytest.approx(1)
    with pytest.raises(SourceError, match="malformed"):
        ratio_with("[1]")


def test_a_feathered_step_is_reported(tmp_path):
    source = np.full((128, 1200, 3), 100, np.uint8)
    result = source + np.interp(np.arange(1200), (976, 1072), (0, 40)).astype(np.uint8)[:, None]
    scores = evaluate(save(tmp_path / "a.png", source), save(tmp_path / "b.png", result))
    assert scores["tone_step"].value == 40


@pytest.mark.parametrize(
    ("source", "result", "message"),
    [
        ("one/a.png", "absent.png", "no file or folder"),
        ("one/a.png", "two", "two files or two folders"),
        ("one", "two", "only one of the folders: b"),
        ("one", "none", "no pictures"),
        ("one", "twins", "same name"),
        ("one/a.png", "two/b.png", "is 8 × 8 pixels, but .* is 9 × 8"),
        ("one/a.png", "two/a.png", "no pixel with data"),
    ],
)
def test_bad_input_is_named(tmp_path, source, result, message):
    for name in ("one/a.png", "twins/a.png", "twins/a.tif"):
        save(tmp_path / name, noise(8, 8))
    save(tmp_path / "two/a.png", np.zeros((8, 8, 4), np.uint8))
    save(tmp_path / "two/b.png", noise(9, 8))
    (tmp_path / "none").mkdir()
    with pytest.raises(SourceError, match=message):
        evaluate(tmp_path / source, tmp_path / result)
