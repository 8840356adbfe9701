from dataclasses import replace

import numpy as np
import pytest

from geotoon.stylize.analysis.tone import Tone
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.engines.registry import start_in_numpy
from geotoon.stylize.errors import SourceError
from geotoon.stylize.film.shot import BARE_GROUND, Depth
from geotoon.stylize.film.shot_artist import ShotArtist, measure_shots, with_sky_and_haze
from geotoon.stylize.film.sky import under_sky
from geotoon.stylize.progress import quiet
from geotoon.stylize.raster.grid import Window
from geotoon.stylize.styles import load_style
from support.stage import FACES, PHOTO, START, Stage


def draw(shot, style, density=1.0, **changes):
    request = EngineRequest(load_style(style).but(**changes))
    artist = ShotArtist(request, start_in_numpy, measure_shots([shot]), density)
    pixels, tags = artist.draw(shot, quiet)
    return pixels[..., :3].astype(int), tags


def test_a_pixel_knows_its_place_in_the_scene_also_when_cropped():
    shot = Stage().shot(START).cropped(Window(30, 20, 200, 100))
    column, row, nearness, scale = shot.depth.projection @ (40, -30, 45, 1)
    pixel = round(row / scale), round(column / scale)
    assert shot.depth.nearness[pixel] == pytest.approx(nearness / scale, rel=0.01)
    assert shot.facing_up()[pixel] > 0.99
    assert shot.facing_up()[pixel[0] + 15, pixel[1]] < 0.01


def test_the_sky_is_blue_with_clouds_and_leaves_the_scene_alone():
    shot = Stage().shot(START)
    picture, void = under_sky(shot).astype(int), shot.pixels[..., 3] == 0
    assert (picture[~void] == shot.pixels[~void]).all()
    assert (picture[..., 3] == 255).all()
    red, _, blue, _ = picture[void].T
    assert np.mean(blue > red + 25) > 0.8
    assert np.mean(red > 240) > 0.02


def test_the_sky_comes_out_alike_in_any_tone():
    empty, tone = Stage().shot(START).emptied(), Tone(white=0.85, gamma=0.7, red_cast=0.03)
    toned = np.dstack([c[under_sky(empty, tone)[..., n]] for n, c in enumerate(tone.curves())])
    assert np.abs(toned - under_sky(empty)[..., :3].astype(int)).mean() < 2


def test_a_parallel_projection_gets_a_sky_and_no_haze():
    lens = np.diag([0.01, 0.01, -0.001, 1])
    buffer = np.zeros((20, 30), np.float32)
    buffer[10:] = 0.01
    pixels = np.dstack([buffer > 0] * 4) * np.uint8([90, 90, 90, 255])
    shot = replace(Stage(8, 8).shot(START), pixels=pixels)
    picture = with_sky_and_haze(replace(shot, depth=Depth.from_opengl(buffer, lens, np.eye(4))))
    assert (picture[10:] == 90).all()
    assert (picture[:10, :, 2] > 230).all()


def test_what_is_far_fades_into_the_sky():
    shot = Stage(block=False, ground=np.full_like(PHOTO, 60)).shot(replace(START, distance=50))
    solid = shot.pixels[:, 128, 3] > 0
    far, *_, near = with_sky_and_haze(shot)[solid, 128].tolist()
    assert near == [60, 60, 60]
    assert far[2] > far[0] > 110


def test_storybook_takes_neither_the_sky_nor_bare_ground_for_water():
    ground = PHOTO.copy()
    ground[:, :150] = BARE_GROUND
    shot = Stage(320, 200, ground=ground).shot(START)
    (story, tags), (ink, _) = draw(shot, "storybook"), draw(shot, "storybook", recogniser="none")
    backdrop = (shot.pixels[..., 3] == 0) | shot.is_bare
    assert tags["GEOTOON_ENGINE"] == "illustrator"
    assert (story == ink)[backdrop].all()
    assert np.abs(story - ink)[~backdrop].mean() > 2


def test_a_dense_screen_gets_the_same_drawing_on_more_pixels():
    plain, _ = draw(Stage(200, 120).shot(START), "comic")
    dense = Stage(400, 240).shot(START)
    apart = [
        np.abs(draw(dense, "comic", density)[0].reshape(120, 2, 200, 2, 3).mean((1, 3)) - plain)
        for density in (2, 1)
    ]
    assert apart[0].mean() < 0.85 * apart[1].mean()


def test_a_view_of_nothing_is_refused():
    with pytest.raises(SourceError, match="shows nothing"):
        measure_shots([Stage().shot(START).emptied()])


def test_the_shade_of_untextured_buildings_stays_light():
    shot = Stage(ground=np.full_like(PHOTO, BARE_GROUND)).shot(replace(START, distance=160))
    assert measure_shots([shot]).tone == Tone()
    shade = (shot.pixels[..., :3] == FACES[1]).all(2)
    assert np.median(draw(shot, "comic")[0][shade], 0).min() > 110
