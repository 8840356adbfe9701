from dataclasses import astuple, replace

import numpy as np
import pytest

from geotoon.stylize.errors import SourceError
from geotoon.stylize.film.flight import Pose, motion, orbit, path
from geotoon.stylize.film.frames import key_frames
from support.stage import START

STOPS = [
    Pose((0, 0, 10), 2000, 0, 350),
    Pose((900, 0, 10), 100, 80, 10),
    Pose((900, 60, 40), 100, 80, 60),
]


def test_an_orbit_turns_once_and_does_not_repeat_its_first_frame():
    poses, loops = orbit(START, 8)
    assert loops
    assert poses == [replace(START, yaw=START.yaw + 45 * n) for n in range(8)]


def test_a_path_passes_its_stops_the_short_way_round_and_never_overshoots():
    poses = path(STOPS, 600).poses
    assert astuple(poses[0])[1:] == pytest.approx((2000, 0, 350))
    assert (*poses[-1].target, poses[-1].yaw) == pytest.approx((900, 60, 40, 420))
    assert min(motion([pose, STOPS[1]])[0] for pose in poses) < 0.02
    for values in zip(*((*p.target, -p.distance, p.pitch, p.yaw) for p in poses)):
        assert np.diff(values).min() > -1e-9


def test_a_path_starts_gently_and_keeps_its_pace_at_a_stop():
    steps = motion(path(STOPS, 300).poses)
    assert max(steps[0], steps[-1]) < 0.02 * steps.max()
    assert steps[60:-60].min() > 0.6 * steps.max()


@pytest.mark.parametrize("stops", [[], [START], [START, replace(START, yaw=START.yaw + 360)]])
def test_a_path_that_goes_nowhere_is_refused(stops):
    with pytest.raises(SourceError, match="two different"):
        path(stops, 10)


def test_a_stop_that_was_added_twice_counts_once():
    assert path([STOPS[0], *STOPS], 9) == path(STOPS, 9)


@pytest.mark.parametrize(("frames", "gaps"), [(12, {1}), (300, {10, 11}), (3000, {12})])
def test_the_faster_the_camera_the_more_frames_are_drawn(frames, gaps):
    keys = key_frames(orbit(START, frames), 25)
    assert (keys[0], keys[-1], set(np.diff(keys))) == (0, frames, gaps)
