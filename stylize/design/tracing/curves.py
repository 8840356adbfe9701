"""Fits few Bézier curves to chains of points. Points are complex numbers.

The method is Schneider's, in Graphics Gems: fit one curve by least squares, and split it where
it strays most. Here each round does that to every unfinished span of every chain at once.
"""

from __future__ import annotations

import numpy as np
from matplotlib.path import Path

from .chains import Chains

CORNER = 0.85
"""The turn, in radians over a few pixels, at which a chain gets a corner and not a bend."""

IN_LINE = 0.2
"""A span is drawn straight if its smooth ends turn from it by less than this."""

SMOOTHNESS, STIFFNESS = 30.0, 0.004
"""How firmly a handle is held to the tangent at a smooth node, and to a straight line."""

ARM, MOST_SHARPENING = 3, 0.9
"""The points to either side by which a turn is judged, and the pixels that a corner may move."""


def fit_curves(
    points: np.ndarray,
    chains: Chains,
    tolerance: np.ndarray | float,
    figure: np.ndarray,
    scale: float = 1.0,
) -> np.ndarray:
    """A path for each figure. `figure` numbers those of the chains, in order and with no gaps."""
    if not len(chains):
        return np.empty(0, object)
    tangent, sharpness = _bends(points, chains)
    points, tolerance = points.copy(), tolerance * np.ones(len(points))
    _sharpen(points, tolerance, chains, np.flatnonzero((tangent == 0) & (sharpness > CORNER)))
    # A loop is opened at its sharpest point, which would need a node in any case.
    whole = Chains(chains.sizes + chains.closed, False)
    turn = (chains.greatest(sharpness) - chains.starts) * chains.closed
    index = (
        chains.starts[whole.owner] + (whole.steps + turn[whole.owner]) % chains.sizes[whole.owner]
    )
    points, tangent, tolerance = points[index], tangent[index], tolerance[index]

    is_node = tangent == 0
    is_node[whole.starts] = is_node[whole.ends] = True
    nodes = np.flatnonzero(is_node)
    joined = whole.owner[nodes[:-1]] == whole.owner[nodes[1:]]
    first, last, spans = nodes[:-1][joined], nodes[1:][joined], []
    while len(first):
        handles, worst = _fit(points, tangent, tolerance, first, last)
        done = worst < 0
        spans.append((first[done], last[done], handles[done]))
        first, last = np.append(first[~done], worst[~done]), np.append(worst[~done], last[~done])
    first, last, handles = map(np.concatenate, zip(*spans))
    order = np.argsort(first)
    first, last, handles = first[order], last[order], handles[order] * scale
    return _paths(points * scale, whole, chains.closed, figure, first, last, handles)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Of length 1, unless it is 0."""
    return vectors / (np.abs(vectors) + 1e-9)


def _bends(points: np.ndarray, chains: Chains) -> tuple[np.ndarray, np.ndarray]:
    """The tangent at each point, or 0 at a corner or an end; and how sharply the chain turns."""
    behind, ahead = chains.before, chains.after
    for _ in range(ARM - 1):
        behind, ahead = chains.before[behind], chains.after[ahead]
    arriving, leaving = unit(points - points[behind]), unit(points[ahead] - points)
    sharpness = np.abs(np.angle(leaving * arriving.conj() + 1e-9))
    around = sharpness
    for _ in range(ARM):
        around = np.maximum(around, np.maximum(around[chains.before], around[chains.after]))
    # A tight bend turns as much on either side of a point, and a corner does not.
    alone = sharpness > 1.4 * np.maximum(sharpness[behind], sharpness[ahead])
    is_corner = (sharpness >= around) & (sharpness > CORNER) & (alone | (sharpness > 2 * CORNER))
    is_end = (arriving == 0) | (leaving == 0)
    return unit(arriving + leaving) * ~(is_corner | is_end), sharpness


def _sharpen(
    points: np.ndarray, tolerance: np.ndarray, chains: Chains, corners: np.ndarray
) -> None:
    """Pixels round a corner off. This moves it, in place, to where its two sides meet."""
    behind, ahead = [corners], [corners]
    for _ in range(2 * ARM):
        behind.append(chains.before[behind[-1]])
        ahead.append(chains.after[ahead[-1]])
    one, other = points[behind[2]], points[ahead[2]]
    arriving, leaving = one - points[behind[-1]], points[ahead[-1]] - other
    run = ((other - one) * leaving.conj()).imag / ((arriving * leaving.conj()).imag + 1e-9)
    meeting = one + run * arriving
    near = np.abs(meeting - points[corners]) < MOST_SHARPENING
    points[corners[near]] = meeting[near]
    tolerance[np.concatenate([behind[1][near], ahead[1][near]])] *= 3


def _fit(
    points: np.ndarray,
    tangent: np.ndarray,
    tolerance: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The two handles of each span, NaN if it is straight; and where to split it, or -1."""
    spans = Chains(last - first + 1, False)
    index, owner = first[spans.owner] + spans.steps, spans.owner
    chord, ends = points[last] - points[first], np.column_stack([tangent[first], tangent[last]])
    own, weight = points[index] - points[first][owner], 1 / tolerance[index]
    walked = np.cumsum(np.abs(np.diff(own, prepend=0)) + 1e-6)
    walked -= walked[spans.starts][owner]
    share, along = walked / walked[spans.ends][owner], chord[owner]

    for _ in range(2):
        rest = 1 - share
        near, far, aside = 3 * share * rest * rest, 3 * share * share * rest, own - share * along
        pulls = _pulls(spans, near * weight, far * weight, aside * weight, chord, ends)
        one, other = pulls[:, 0][owner], pulls[:, 1][owner]
        miss = aside - near * one - far * other
        speed = along + 3 * (rest * (rest - 2 * share) * one + share * (2 * rest - share) * other)
        # Each point slides to where the curve passes it.
        slide = (miss * speed.conj()).real / (speed.real**2 + speed.imag**2 + 1e-6)
        slide = (share + slide.clip(-0.15, 0.15)).clip(0, 1) - share
        share = share + slide
    error = np.abs(miss - slide * speed) * weight
    # A split near an end would gain little.
    worst = spans.greatest(error * (0.25 + share * (1 - share)) * (error > 1))
    fits = (np.maximum.reduceat(error, spans.starts) <= 1) | (spans.sizes < 3)

    across = np.abs((own * unit(chord).conj()[owner]).imag) * weight
    straight = np.maximum.reduceat(across, spans.starts) < 0.8
    straight &= np.abs(np.angle(ends * chord.conj()[:, None] + 1e-9)).max(1) < IN_LINE
    straight = (straight & (walked[spans.ends] < 1.5 * np.abs(chord))) | (spans.sizes < 3)
    handles = points[first, None] + chord[:, None] * (1 / 3, 2 / 3) + pulls
    handles[straight] = np.nan
    return handles, np.where(fits | straight, -1, index[worst].clip(first + 1, last - 1))


def _pulls(
    spans: Chains,
    near: np.ndarray,
    far: np.ndarray,
    aside: np.ndarray,
    chord: np.ndarray,
    tangents: np.ndarray,
) -> np.ndarray:
    """How far each handle lies from where a straight line has it: spans × 2."""
    gram = spans.sums(np.stack([near * near, near * far, near * far, far * far], 1)).reshape(
        -1, 2, 2
    )
    size = gram[:, 0, 0] + gram[:, 1, 1] + 1e-3
    matrix = np.kron(gram + STIFFNESS * size[:, None, None] * np.eye(2), np.eye(2)[None])
    wanted = np.column_stack([spans.sums(near * aside), spans.sums(far * aside)])
    normals = 1j * tangents * np.sqrt(SMOOTHNESS * size)[:, None]
    wanted -= normals * (normals.conj() * chord[:, None] * (1 / 3, -1 / 3)).real
    for end, part in enumerate((slice(0, 2), slice(2, 4))):
        normal = np.column_stack([normals[:, end].real, normals[:, end].imag])
        matrix[:, part, part] += normal[:, :, None] * normal[:, None]
    return np.linalg.solve(matrix, wanted.view(np.float64)[..., None])[..., 0].view(np.complex128)


def _paths(
    points: np.ndarray,
    whole: Chains,
    closed: np.ndarray,
    figure: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    handles: np.ndarray,
) -> np.ndarray:
    chain, curved = whole.owner[first], ~np.isnan(handles[:, 0])
    opens, closes = first == whole.starts[chain], (last == whole.ends[chain]) & closed[chain]
    used = np.column_stack([opens, curved, curved, curved | ~closes, closes])
    vertices = np.column_stack([points[first], handles, points[last], points[last]])[used]
    codes = np.tile([Path.MOVETO, *[Path.CURVE4] * 3, Path.CLOSEPOLY], (len(first), 1))
    codes[~curved, 3] = Path.LINETO
    places = vertices.view(np.float64).reshape(-1, 2).round(1)
    limits = np.cumsum([0, *np.bincount(figure[chain], used.sum(1))]).astype(int).tolist()
    paths, codes = np.empty(len(limits) - 1, object), codes[used].astype(Path.code_type)
    paths[:] = [Path(places[a:b], codes[a:b]) for a, b in zip(limits, limits[1:])]
    return paths
