import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence

from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.errors import Cancelled, OutputError, StyleError
from geotoon.stylize.film import encoders
from geotoon.stylize.film.film_job import Film, make_film
from geotoon.stylize.film.flight import Flight, orbit
from geotoon.stylize.film.shot_artist import with_sky_and_haze
from geotoon.stylize.styles import load_style
from support.pictures import Plain
from support.stage import START, Stage

SIZE, FRAMES, RATE = (96, 64), 12, 30
FLIGHT = Flight(orbit(START, 200).poses[:FRAMES], False)
CREDIT = '© "Städte" -y; $(x) =1'
needs_ffmpeg = pytest.mark.skipif(not encoders.ffmpeg(), reason="needs FFmpeg")


def film_of(output, style="comic", **changes):
    request = EngineRequest(load_style(style)) if style else None
    return replace(Film(FLIGHT, RATE, SIZE, request, output, credit=CREDIT), **changes)


def shoot(film, report=lambda stage, fraction: None):
    stage, engine = Stage(*(side + 2 * film.margin for side in SIZE), block=False), Plain()
    make_film(film, stage, engine.open, report)
    return stage, engine


def stop_at(where, share):
    def report(stage, fraction):
        if stage == where and fraction >= share:
            raise Cancelled("Cancelled.")

    return report


def expected():
    return np.array(
        [with_sky_and_haze(Stage(*SIZE, block=False).shot(pose)) for pose in FLIGHT.poses], int
    )


@pytest.mark.parametrize("suffix", [".gif", ".WEBP"])
def test_an_animation_has_every_frame_at_its_time(tmp_path, suffix):
    shoot(film_of(path := tmp_path / f"vue é{suffix}", style=None))
    assert list(tmp_path.iterdir()) == [path]
    with Image.open(path) as image:
        frames = [(np.array(f.convert("RGB")), f.info) for f in ImageSequence.Iterator(image)]
    assert np.abs([frame for frame, _ in frames] - expected()).mean() < 4
    assert frames[0][1]["loop"] == 0
    assert b"Synthetic" in path.read_bytes()
    assert CREDIT.encode() in path.read_bytes()
    if suffix == ".gif":
        assert len(np.unique(np.reshape([f for f, _ in frames], (-1, 3)), axis=0)) <= 256
    with Image.open(path) as image:
        times = [f.load() and f.info["duration"] for f in ImageSequence.Iterator(image)]
    assert sum(times) == 1000 * FRAMES / RATE


@needs_ffmpeg
def test_an_mp4_plays_in_its_own_colours_and_names_its_sources(tmp_path):
    shoot(film_of(path := tmp_path / "-a:%d é.mp4", style=None))
    probe = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_format", path]
    found = json.loads(subprocess.check_output(probe))
    (stream,) = found["streams"]
    assert (stream["pix_fmt"], stream["r_frame_rate"]) == ("yuv420p", "30/1")
    assert found["format"]["tags"]["copyright"] == CREDIT
    raw = ["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    frames = np.frombuffer(subprocess.check_output(raw), np.uint8).reshape(FRAMES, 64, 96, 3)
    assert np.abs((frames - expected())[:, :4].mean((0, 1, 2))).max() < 3


def test_every_drawing_has_one_tone(tmp_path):
    _, engine = shoot(film_of(tmp_path / "a.gif"))
    assert len(engine.tiles) > 3
    assert len({tile.tone for tile in engine.tiles}) == 1


@pytest.mark.parametrize(("stage", "share", "left"), [("Filming", 0.5, 5), ("Encoding", 0.5, 0)])
def test_a_cancelled_film_continues_to_the_same_file(tmp_path, stage, share, left):
    shoot(film_of(whole := tmp_path / "whole.gif"))
    film = film_of(tmp_path / "broken.gif")
    with pytest.raises(Cancelled):
        shoot(film, stop_at(stage, share))
    assert not film.output.exists()
    assert len(shoot(film)[0].depths) == left
    assert sorted(tmp_path.iterdir()) == [film.output, whole]
    assert film.output.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize("change", ["scene", "style", "flight", "file"])
def test_frames_of_another_film_are_not_taken(tmp_path, change):
    (imagery := tmp_path / "imagery").write_text("before")
    film = film_of(tmp_path / "a.gif", inputs=(imagery,))
    with pytest.raises(Cancelled):
        shoot(film, stop_at("Encoding", 0))
    if change == "file":
        imagery.write_text("and after")
    changes = {
        "scene": {"scene": "other"},
        "style": {"request": EngineRequest(load_style("anime"))},
        "flight": {"flight": Flight(FLIGHT.poses[::-1], False)},
    }
    assert len(shoot(replace(film, **changes.get(change, {})))[0].depths) >= 9


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("a.avi", {}, "must end in"),
        ("a.mp4", {}, "apt install ffmpeg"),
        ("a.gif", {"size": (20000, 20000)}, "too much for a GIF"),
        ("taken.gif", {}, "already exists"),
        ("a.gif", {"style": "film-scenery"}, "bake it"),
    ],
)
def test_what_cannot_be_filmed_is_refused_at_once(tmp_path, monkeypatch, name, changes, words):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(encoders, "PACKAGE_FOLDERS", ())
    (taken := tmp_path / "taken.gif").write_text("mine")
    with pytest.raises((OutputError, StyleError), match=words):
        make_film(film_of(tmp_path / name, **changes), None, None)
    assert (list(tmp_path.iterdir()), taken.read_text()) == ([taken], "mine")


def test_a_failing_ffmpeg_is_quoted_and_loses_no_frames(tmp_path, monkeypatch):
    (program := tmp_path / "ffmpeg").write_text("#!/bin/sh\necho No encoder >&2; exit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    for rendered in (FRAMES, 0):
        stage = Stage(*SIZE)
        with pytest.raises(OutputError, match="No encoder"):
            make_film(film_of(tmp_path / "a.mp4", style=None), stage, None)
        assert len(stage.shots) == rendered
