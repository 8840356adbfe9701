"""The student's structure, written once for NumPy, torch and training.

It is a small residual U-Net. Nothing in it looks at a whole image, so a pixel depends on its
surroundings alone. Any change here needs a new `weights.VERSION`.
"""

from __future__ import annotations

from typing import Any, Protocol

Features = Any
"""An array or a tensor, in whatever order of axes its `Operations` prefer."""

WIDTHS = (32, 48, 64)
"""The channels at a half, a quarter and an eighth of the picture's size."""

GRANULE = 2 ** len(WIDTHS)
"""The sides of the input are multiples of this."""

REACH = 56
"""No pixel farther away than this has any effect."""


class Operations(Protocol):
    """The arithmetic of one library, with one set of weights."""

    def convolve(self, layer: str, features: Features) -> Features:
        """Apply a layer, with zeros beyond the edges."""

    def rectify(self, features: Features) -> Features:
        """Set negative values to zero, in place."""

    def halve(self, features: Features) -> Features:
        """Average each 2 × 2 block."""

    def double(self, features: Features) -> Features:
        """Repeat each value over a 2 × 2 block."""

    def fold(self, features: Features) -> Features:
        """Turn each 2 × 2 block into channels."""

    def unfold(self, features: Features) -> Features:
        """The inverse of `fold`."""


def forward(image: Features, ops: Operations) -> Features:
    """The cartoon of an RGB image. In both, black is −1 and white is 1."""

    def block(name: str, x: Features) -> Features:
        return x + ops.convolve(f"{name}.out", ops.rectify(ops.convolve(f"{name}.in", x)))

    def level(depth: int, x: Features) -> Features:
        x = block(f"{depth}.before", x)
        if depth + 1 < len(WIDTHS):
            coarse = level(depth + 1, ops.convolve(f"{depth}.down", ops.halve(x)))
            x = x + ops.double(ops.convolve(f"{depth}.up", coarse))
        return block(f"{depth}.after", x)

    features = level(0, ops.convolve("enter", ops.fold(image)))
    return image + ops.unfold(ops.convolve("leave", features))


def kernel_shapes() -> dict[str, tuple[int, int, int, int]]:
    """The outputs × rows × columns × inputs of each layer that `forward` names."""
    folded = 2 * 2 * 3
    shapes = {"enter": (WIDTHS[0], 3, 3, folded), "leave": (folded, 3, 3, WIDTHS[0])}
    for depth, width in enumerate(WIDTHS):
        for layer in ("before.in", "before.out", "after.in", "after.out"):
            shapes[f"{depth}.{layer}"] = (width, 3, 3, width)
    for depth, (fine, coarse) in enumerate(zip(WIDTHS, WIDTHS[1:])):
        shapes[f"{depth}.down"] = (coarse, 1, 1, fine)
        shapes[f"{depth}.up"] = (fine, 1, 1, coarse)
    return shapes
