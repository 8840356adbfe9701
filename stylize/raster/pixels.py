"""Arrays of 8-bit colour, with or without alpha."""

from __future__ import annotations

import numpy as np

from ..array_types import NDArray

Pixels = NDArray[np.uint8]
"""Rows × columns × RGB or RGBA, with straight alpha."""


def with_alpha(colour: Pixels, alpha: Pixels | int = 255) -> Pixels:
    """Join RGB and alpha into RGBA."""
    pixels = np.empty((*colour.shape[:2], 4), np.uint8)
    # NumPy copies whole planes several times faster than it copies triples.
    for band in range(3):
        pixels[..., band] = colour[..., band]
    pixels[..., 3] = alpha
    return pixels


def on_white(pixels: Pixels) -> Pixels:
    """RGBA as RGB, for formats that have no transparency."""
    alpha = pixels[..., 3:]
    if alpha.min() == 255:
        return pixels[..., :3]
    return (255 - (255 - pixels[..., :3]).astype(np.uint16) * alpha // 255).astype(np.uint8)
