"""The student's structure, written once for NumPy, torch and training.

It is a stack of residual blocks whose convolutions are dilated instead of strided. With no
coarser grid, no padding and no statistic of the image, every pixel is the same function of its
surroundings: tiles agree, and a pan changes nothing. A change here needs a new `weights.VERSION`.
"""

from __future__ import annotations

from typing import Any, Protocol

Features = Any
"""An array or a tensor whose last axes are channels × rows × columns."""

WIDTH, HIDDEN = 16, 32
"""The channels between the blocks, and inside each."""

DILATIONS = (1, 2, 8, 4, 1)

REACH = 1 + sum(DILATIONS) + 1
"""How far a pixel sees, and so how much smaller than the input the output is on each side."""

GREY = 127.5
"""The level that the network sees as 0. Black is −1, and white 1."""


class Layers(Protocol):
    """One set of weights, in the arithmetic of one library."""

    def convolve(self, layer: str, features: Features, dilation: int = 1) -> Features:
        """Apply a layer wherever its whole kernel fits."""

    def rectify(self, features: Features) -> Features:
        """Set negative values to zero, in place."""


def forward(image: Features, layers: Layers) -> Features:
    """The cartoon of an RGB image."""
    features = layers.convolve("enter", image)
    for block, dilation in enumerate(DILATIONS):
        hidden = layers.rectify(layers.convolve(f"{block}.gather", features, dilation))
        features = trim(features, dilation) + layers.convolve(f"{block}.mix", hidden)
    return trim(image, REACH) + layers.convolve("leave", features)


def trim(features: Features, rim: int) -> Features:
    """Drop this many pixels from each side."""
    return features[..., rim:-rim, rim:-rim]


def weight_shapes() -> dict[str, tuple[int, ...]]:
    """Every tensor of `forward`'s layers. Kernels are outputs × inputs × rows × columns."""
    kernels = {"enter": (WIDTH, 3, 3, 3), "leave": (3, WIDTH, 3, 3)}
    for block in range(len(DILATIONS)):
        kernels[f"{block}.gather"] = HIDDEN, WIDTH, 3, 3
        kernels[f"{block}.mix"] = WIDTH, HIDDEN, 1, 1
    return {
        **{f"{layer}.kernel": shape for layer, shape in kernels.items()},
        **{f"{layer}.bias": shape[:1] for layer, shape in kernels.items()},
    }
