"""Corrects the broad colours of a drawn tile. Images are 1 × RGB × rows × columns, in [0, 1]."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

CELL = 8
"""Corrections are worked out on cells of this many pixels."""

DITHER = 509
"""The period of the dither. No stride is a multiple of it, so overlapping tiles round apart."""

PATCH = 64
CALM = 4 / 255
"""A cell of the cartoon that varies by less than this is part of a flat area."""


def chart() -> Tensor:
    """A 512 × 512 picture of 64 flat colours: grey and seven hues, at eight levels."""
    hues = torch.arange(7) * (2 * torch.pi / 7)
    tints = torch.cos(hues[:, None] - torch.arange(3) * (2 * torch.pi / 3))
    tints = torch.cat([torch.zeros(1, 3), tints])
    row, column = torch.cartesian_prod(torch.arange(8), torch.arange(8)).T
    # Each row and each column has every level, so no part of the chart is darker than another.
    level = torch.linspace(0.1, 0.85, 8)[(row + 3 * column) % 8, None]
    vividness = torch.tensor([0.25, 0.55])[row % 2, None]
    colours = level + tints[column] * vividness * torch.minimum(level, 1 - level)
    return F.interpolate(colours.T.reshape(1, 3, 8, 8), scale_factor=PATCH)


@dataclass(frozen=True)
class Palette:
    """The colour that a style gives to a flat area, as a smooth function of the source's."""

    coefficients: Tensor

    @classmethod
    def measure(cls, source: Tensor, drawn: Tensor) -> Palette:
        """Fit it to the middles of the chart's patches, away from any outlines."""

        def middles(image: Tensor) -> Tensor:
            inner = image.cpu()[..., PATCH // 4 :, PATCH // 4 :]
            return F.avg_pool2d(inner, PATCH // 2, PATCH)[0].flatten(1).T

        terms, change = _terms(middles(source)), middles(drawn - source)
        # The ridge leaves colours that the chart lacks close to what they were.
        ridge = 0.01 * torch.eye(terms.shape[1])
        return cls(torch.linalg.solve(terms.T @ terms + ridge, terms.T @ change))

    def __call__(self, image: Tensor) -> Tensor:
        change = _terms(image.movedim(1, -1)) @ self.coefficients.to(image.device)
        return (image + change.movedim(-1, 1)).clamp(0, 1)


def even_out(cartoon: Tensor, source: Tensor, palette: Palette) -> Tensor:
    """Give flat areas the palette's colour, so that they match from tile to tile.

    Every GroupNorm sees its whole window, so water beside a town comes out darker than open
    water. Busy areas hide such steps, and keep the colours that they were drawn in.
    """
    mean = _cells(cartoon)
    variance = (_cells(cartoon.square()) - mean.square()).mean(1, keepdim=True)
    calm = torch.exp(-_blur(variance.clamp(min=0), 0.7) / CALM**2)
    error = palette(_cells(source)) - mean
    return cartoon + _enlarge(_blur(calm * error, 3) / _blur(calm, 3).clamp(min=0.1), cartoon)


def hold(cartoon: Tensor, source: Tensor, fidelity: float) -> Tensor:
    """Move the low frequencies of the cartoon towards the source's, and keep its lines."""
    return cartoon + fidelity * _enlarge(_blur(_cells(source - cartoon), 3), cartoon)


def to_bytes(image: Tensor) -> Tensor:
    """Round to rows × columns × RGB bytes, with dither, which keeps gradients free of bands."""
    height, width = image.shape[2:]
    noise = _dither(image.device).tile(-(-height // DITHER), -(-width // DITHER))
    dithered = image[0] * 255 + noise[:, :height, :width]
    return dithered.clamp(0, 255).byte().permute(1, 2, 0).contiguous()


@cache
def _dither(device: torch.device) -> Tensor:
    """Fixed triangular noise. Its mean is a half, so that truncating the sum rounds it."""
    noise = torch.rand(2, 3, DITHER, DITHER, generator=torch.Generator().manual_seed(0))
    return (noise.sum(0) - 0.5).to(device)


def _terms(colours: Tensor) -> Tensor:
    """The ten terms of a quadratic in red, green and blue, which are on the last axis."""
    centred = 2 * colours - 1
    products = centred * centred.roll(1, -1)
    return torch.cat([torch.ones_like(centred[..., :1]), centred, centred.square(), products], -1)


def _cells(image: Tensor) -> Tensor:
    return F.avg_pool2d(image, CELL, ceil_mode=True)


def _enlarge(cells: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(cells, like.shape[2:], mode="bilinear")


def _blur(cells: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur that weighs only what lies inside the tile."""

    def matrix(length: int) -> Tensor:
        place = torch.arange(length, device=cells.device)
        return (-(((place[:, None] - place) / sigma) ** 2) / 2).softmax(1)

    return matrix(cells.shape[2]) @ cells @ matrix(cells.shape[3]).T
