import numpy as np
import pytest

from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.engines.registry import start_in_numpy
from geotoon.stylize.film.flicker import warped_change
from geotoon.stylize.film.flight import Flight, orbit
from geotoon.stylize.film.frames import drawn_frames
from geotoon.stylize.film.shot_artist import ShotArtist, measure_shots
from geotoon.stylize.film.sky import under_sky
from geotoon.stylize.progress import quiet
from geotoon.stylize.raster.grid import Window
from geotoon.stylize.styles import load_style
from support.pictures import ROOT
from support.stage import START, Stage

FLIGHT = Flight(orbit(START, 300).poses[:11], False)
WINDOW = Window(8, 8, 240, 144)
BAKED = ROOT / "tests" / "stored" / "baked-style-1.json"


def artist_of(style, shots):
    return ShotArtist(EngineRequest(load_style(style)), start_in_numpy, measure_shots(shots))


def film(stage, artist, wanted=range(11)):
    return [frame for _, frame in drawn_frames(FLIGHT, 25, WINDOW, wanted, stage, artist, quiet)]


@pytest.fixture(scope="module")
def shots():
    return [Stage().shot(pose).cropped(WINDOW) for pose in FLIGHT.poses]


def test_the_measure_sees_through_motion_and_sees_flicker(shots):
    frames, depths = [s.pixels for s in shots[:2]], [s.depth for s in shots[:2]]
    moving = warped_change(frames, depths)
    assert moving < 0.6 * warped_change(frames, depths[:1] * 2)
    assert warped_change([frames[0], frames[1].clip(0, 215) + 40], depths) > 35


@pytest.mark.parametrize("style", ["comic", "sketch", BAKED])
def test_a_film_changes_at_most_half_as_much_again_as_its_source(shots, style):
    depths = [shot.depth for shot in shots]
    source = warped_change([shot.pixels for shot in shots], depths)
    assert warped_change(film(Stage(), artist_of(style, shots)), depths) <= 1.5 * source


def test_drawing_every_frame_would_boil(shots):
    depths, artist = [shot.depth for shot in shots[:3]], artist_of("comic", shots)
    drawn = [artist.draw(shot, quiet)[0] for shot in shots[:3]]
    assert warped_change(drawn, depths) > 1.5 * warped_change([s.pixels for s in shots], depths)


class Copyist(ShotArtist):
    def draw(self, shot, report):
        return under_sky(shot), {}


@pytest.mark.parametrize("block", [False, True])
def test_a_carried_frame_shows_what_its_own_camera_sees(shots, block):
    """Also where the blocks or the ground hid it from both drawings."""
    stage, copyist = Stage(block=block), Copyist(*vars(artist_of("comic", shots)).values())
    (frame,) = film(stage, copyist, [5])
    assert len(stage.shots) == 2 + block
    truth = under_sky(stage.shot(FLIGHT.poses[5]).cropped(WINDOW))[..., :3]
    blocks = (frame.astype(float) - truth).reshape(36, 4, 60, 4, 3).mean((1, 3))
    assert np.abs(blocks).max() < 55
