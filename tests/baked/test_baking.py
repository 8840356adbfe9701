"""A whole bake, with a plain teacher and trainer, on a clock that only they advance."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from geotoon.stylize.baking import bake, distillation, samples, teacher, underpainter
from geotoon.stylize.engines.baked import BakedEngine
from geotoon.stylize.engines.baked.weights import encode_weights
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.registry import start_in_numpy
from geotoon.stylize.errors import Cancelled, EngineError, OutputError, SourceError, StyleError
from geotoon.stylize.pipeline.destination import Destination, work_folder
from geotoon.stylize.pipeline.loop import Drawing, draw_in_memory
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style, style_from_dict
from geotoon.tests.baked.helpers import random_weights, write_baked_style
from support.pictures import Plain, noise
from support.sheets import town

STYLE = style_from_dict({"engine": "diffusion", "name": "Slow", "treatment": "photo"})
FILES = ["out.json", "out.png", "out.safetensors"]


class School(Plain):
    """A teacher that inverts colours, a trainer that learns nothing, and their clock."""

    def __init__(self, output):
        super().__init__(function=lambda tile: 255 - tile.pixels[..., :3])
        self.output, self.now, self.seconds_per_megapixel, self.seed = output, 0.0, 1.0, 0
        self.source, self.while_training = ArraySource(noise(512, 256)), lambda: None

    def monotonic(self):
        return self.now

    def time(self):
        return self.now + 1e9

    def open(self, request, report=quiet):
        if request.engine == "diffusion":
            return super().open(request, report)
        return start_in_numpy(request, report)

    def paint(self, tile, report=quiet):
        for step in range(10):
            report("Drawing", step / 10)
            self.now += self.seconds_per_megapixel * len(tile.pixels) ** 2 / 1e7
        return super().paint(tile)

    def train(self, pictures, options, report):
        assert self.closed
        self.pictures, self.now = pictures, json.loads(json.dumps(options))["until"] - 1e9
        report("Training", 0.5)
        self.while_training()
        file = np.frombuffer(encode_weights(random_weights(self.seed)), np.uint8)
        return {"steps": 7, "device": "cpu"}, [file.reshape(1, -1, 1)]

    def bake(self, style=STYLE, **options):
        self.tiles.clear()
        request = EngineRequest(style)
        return bake([self.source], request, self.output, self.open, self.train, **options)

    def files(self):
        return {f.name: f.read_bytes() for f in sorted(self.output.parent.iterdir()) if f.is_file()}


@pytest.fixture
def school(tmp_path, monkeypatch):
    school = School(tmp_path / "out.json")
    for module in (distillation, samples, teacher, underpainter):
        monkeypatch.setattr(module, "time", school)
    return school


def cancel_when(condition):
    def report(stage, fraction):
        if condition(stage):
            raise Cancelled("Cancelled.")

    return report


def test_a_bake_leaves_a_style_its_weights_and_a_picture(school):
    result = school.bake()
    style = load_style(result.path)
    assert sorted(school.output.parent.iterdir()) == [result.path, result.picture, result.weights]
    assert (style.name, style.engine, style.treatment) == ("out", "baked", "photo")
    assert json.loads(result.path.read_bytes())["weights"] == "out.safetensors"
    assert (result.trained_tiles, result.held_out_tiles, result.steps) == (7, 1, 7)


def test_the_picture_and_the_scores_are_of_a_tile_that_training_never_saw(school):
    result = school.bake()
    panels = np.hsplit(np.array(Image.open(result.picture)), 3)
    source, taught, learnt = (panel[4:-4, 4:-4] for panel in panels)
    (tile,) = (tile for tile in school.tiles if np.array_equal(tile.pixels[..., :3], source))
    assert not any(np.array_equal(source, picture) for picture in school.pictures)
    assert np.array_equal(taught, 255 - source)
    assert np.array_equal(learnt, BakedEngine(load_style(result.path)).paint(Tile(tile.pixels)))
    assert result.ssim < 0


@pytest.mark.parametrize(
    "settings", [{"underpaint": "comic"}, {"boldness": 2}, {"underpaint": "comic", "boldness": 2}]
)
def test_the_teacher_sees_what_it_would_in_a_job_and_the_student_sees_the_photo(school, settings):
    school.source = ArraySource(np.vstack([town(), town()[::-1]])[:512, :512])
    style = STYLE.but(**settings)

    def seen_in_a_job(style):
        school.tiles.clear()
        draw_in_memory(Drawing(school.source, EngineRequest(style), school.open))
        return school.tiles[0].pixels[..., :3].astype(int)

    cartoon, photo = seen_in_a_job(style), seen_in_a_job(style.but(underpaint=""))
    student = load_style(school.bake(style).path)
    parts = [np.s_[tile.y : tile.y + 128, tile.x : tile.x + 128] for tile in school.tiles]
    for tile, part in zip(school.tiles, parts):
        assert np.abs(tile.pixels[..., :3] - cartoon[part])[24:-24, 24:-24].mean() < 2
    for picture in school.pictures[::2]:
        assert any(np.array_equal(picture, photo[part]) for part in parts)
    assert student.boldness == style.boldness


def test_underpainting_ends_with_its_time_and_its_tiles_count_next_time(school):
    def slowly(stage, fraction):
        school.now += 30 * (stage == "Underpainting" and school.now < 30)
        if stage == "Training":
            raise Cancelled("Cancelled.")

    with pytest.raises(Cancelled):
        school.bake(STYLE.but(underpaint="comic"), report=slowly)
    assert len(school.tiles) == 4
    assert school.bake(STYLE.but(underpaint="comic")).reused_tiles == 4


@pytest.mark.parametrize("name", ["storybook", "comic"])
def test_a_teacher_that_draws_what_it_recognises_is_refused(school, name):
    with pytest.raises(StyleError, match="Bake a diffusion style"):
        school.bake(load_style(name).but(recogniser="quick"))


def test_progress_runs_through_the_stages_in_order(school):
    seen = []
    school.bake(report=lambda *step: seen.append(step))
    stages = list(dict.fromkeys(stage for stage, _ in seen))
    assert stages == ["Choosing tiles", "Painting examples", "Training", "Scoring"]
    assert seen == sorted(seen, key=lambda step: (stages.index(step[0]), step[1]))
    assert all(0 <= fraction <= 1 for _, fraction in seen)


@pytest.mark.parametrize(
    ("seconds_per_megapixel", "count", "largest"), [(1, 16, 512), (30, 16, 384), (200, 6, 256)]
)
def test_tiles_suit_the_teachers_speed(school, seconds_per_megapixel, count, largest):
    school.source = ArraySource(noise(2048, 2048))
    school.seconds_per_megapixel = seconds_per_megapixel
    result = school.bake(minutes=5)
    assert result.trained_tiles + result.held_out_tiles == count
    assert max(len(tile.pixels) for tile in school.tiles) == largest
    assert 280 < result.seconds < 300


def test_a_teacher_too_slow_for_the_time_is_stopped_and_its_tiles_count_next_time(school):
    school.seconds_per_megapixel = 4000
    with pytest.raises(EngineError, match=r"too short.*Slow painted 2 tile.*more minutes"):
        school.bake(minutes=5)
    assert school.now < 300
    assert school.closed
    assert not school.files()
    assert school.bake(minutes=5).reused_tiles == 2


@pytest.mark.parametrize("stage", ["Painting examples", "Training", "Scoring"])
def test_a_cancel_loses_no_tile_and_leaves_no_file(school, stage):
    with pytest.raises(Cancelled):
        school.bake(report=cancel_when(lambda now: now == stage and len(school.tiles) >= 3))
    painted = len(school.tiles)
    assert not school.files()
    assert school.bake(minutes=2).reused_tiles == painted
    assert len(school.tiles) == 8 - painted
    assert not work_folder(school.output).exists()


def test_tiles_of_another_teacher_or_other_imagery_are_not_reused(school):
    for style, seed in (STYLE.but(strength=0.5), 0), (STYLE, 0), (STYLE, 1):
        school.source = ArraySource(noise(512, 256, seed))
        with pytest.raises(Cancelled):
            school.bake(style, report=cancel_when(lambda stage: stage == "Training"))
        assert len(school.tiles) == 8


@pytest.mark.parametrize("name", FILES)
def test_no_file_is_replaced_unasked(school, name):
    school.output.with_name(name).write_bytes(b"mine")
    with pytest.raises(OutputError, match="already exists"):
        school.bake()
    assert (school.files(), school.tiles) == ({name: b"mine"}, [])
    school.bake(overwrite=True)
    assert list(school.files()) == FILES
    assert school.files()[name] != b"mine"


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_appears_meanwhile_is_kept(school, name):
    school.while_training = lambda: school.output.with_name(name).write_bytes(b"mine")
    result = school.bake()
    assert school.files()[name] == b"mine"
    assert len(school.files()) == 4
    assert Path(load_style(result.path).weights) == result.weights


def test_the_imagery_and_the_teachers_models_are_never_replaced(school):
    picture, lora = (school.output.with_name(name) for name in FILES[1:])
    school.source.files = (picture,)
    for file, style in (picture, STYLE), (lora, STYLE.but(loras=[str(lora)])):
        file.touch()
        with pytest.raises(OutputError, match=f"{file.name} is an input"):
            school.bake(style, overwrite=True)
        file.unlink()


@pytest.mark.parametrize("file", ["", "out.safetensors"])
def test_a_model_that_is_named_by_its_folder_is_never_replaced(school, file):
    school.output.with_suffix(".safetensors").write_bytes(b"mine")
    style = STYLE.but(loras=[{"path": str(school.output.parent), "file": file}])
    with pytest.raises(OutputError, match=r"out\.safetensors is an input"):
        school.bake(style, overwrite=True)


def test_the_weights_of_an_underpainting_are_never_replaced(school):
    under = write_baked_style(school.output).rename(school.output.with_name("under.json"))
    with pytest.raises(OutputError, match=r"out\.safetensors is an input"):
        school.bake(STYLE.but(underpaint=str(under)), overwrite=True)


@pytest.mark.parametrize("earlier_bakes", [0, 1])
def test_a_failure_to_save_leaves_what_was_there(school, monkeypatch, earlier_bakes):
    def refuse(destination):
        raise OSError(28, "No space left on device")

    for _ in range(earlier_bakes):
        school.bake()
    before, school.seed = school.files(), 1
    monkeypatch.setattr(Destination, "publish", refuse)
    with pytest.raises(OutputError, match="No space left"):
        school.bake(overwrite=True)
    assert school.files() == before


@pytest.mark.parametrize("minutes", [0, -1, float("nan"), float("inf")])
def test_the_time_must_be_a_positive_number(school, minutes):
    with pytest.raises(EngineError, match="positive number of minutes"):
        school.bake(minutes=minutes)


def test_the_output_must_be_a_json_file(school):
    school.output = school.output.with_suffix(".png")
    with pytest.raises(OutputError, match=r"must end in \.json"):
        school.bake()


def test_a_map_is_refused(school):
    with pytest.raises(SourceError, match="flat artwork"):
        school.bake(STYLE.but(treatment="map"))
    assert not list(school.output.parent.iterdir())
