"""Where the camera is in each frame of a film."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..array_types import NDArray
from ..errors import SourceError

PACE_SAMPLES = 200
"""For each leg of a path."""


@dataclass(frozen=True)
class Pose:
    """It looks at `target` from `distance`. Angles are in degrees; a pitch of 0 looks down."""

    target: tuple[float, float, float]
    distance: float
    pitch: float
    yaw: float


class Flight(NamedTuple):
    """A pose for each frame."""

    poses: list[Pose]
    loops: bool
    """Whether the first frame follows on from the last."""


def orbit(start: Pose, frames: int) -> Flight:
    """One whole turn about what the camera looks at."""
    turns = (360 * frame / frames for frame in range(frames))
    return Flight([replace(start, yaw=start.yaw + turn) for turn in turns], True)


def path(stops: Sequence[Pose], frames: int) -> Flight:
    """A smooth flight through some poses. It starts and ends gently, and keeps an even pace."""
    values = _table(stops)
    if len(values) > 1:
        values = values[np.append(True, _steps(values) > 1e-6)]
    if len(values) < 2:
        raise SourceError("A path needs at least two different camera positions.")
    knots = np.append(0, np.sqrt(_steps(values)).cumsum())
    fine = np.interp(
        np.linspace(0, len(knots) - 1, PACE_SAMPLES * len(knots)), *zip(*enumerate(knots))
    )
    way = np.append(0, _steps(_spline(knots, values, fine)).cumsum())
    time = np.linspace(0, 1, frames)
    places = np.interp(time * time * (3 - 2 * time) * way[-1], way, fine)
    rows = _spline(knots, values, places).tolist()
    poses = [Pose((x, y, z), float(np.exp(far)), pitch, yaw) for x, y, z, far, pitch, yaw in rows]
    return Flight(poses, False)


def motion(poses: Sequence[Pose]) -> NDArray[np.float64]:
    """About how far the picture moves from each pose to the next, in radians."""
    return _steps(_table(poses))


def _table(poses: Sequence[Pose]) -> NDArray[np.float64]:
    """Rows that can be interpolated: zooms are even, and each turn goes the short way round."""
    rows = [[*pose.target, np.log(pose.distance), pose.pitch, pose.yaw] for pose in poses]
    values = np.array(rows, np.float64).reshape(-1, 6)
    values[:, 5] = np.degrees(np.unwrap(np.radians(values[:, 5])))
    return values


def _steps(values: NDArray[np.float64]) -> NDArray[np.float64]:
    change, distance = np.diff(values, axis=0), np.exp((values[1:, 3] + values[:-1, 3]) / 2)
    change[:, :3] /= distance[:, None]
    change[:, 3:] *= 0.5, np.radians(0.5), np.radians(0.5)
    return np.linalg.norm(change, axis=1)


def _spline(
    knots: NDArray[np.float64], values: NDArray[np.float64], places: NDArray[np.float64]
) -> NDArray[np.float64]:
    """It never overshoots, which could take the camera underground."""
    # Late, since an orbit flies without SciPy.
    from scipy.interpolate import PchipInterpolator

    return PchipInterpolator(knots, values)(places)
