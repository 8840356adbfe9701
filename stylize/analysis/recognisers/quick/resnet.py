"""The structure of `quick`, written once for NumPy and for training.

It is ResNet-18 (He et al., 2016) to its third stage, less one block, under a feature pyramid.
The encoder's layers keep their ImageNet names, from which training starts.
"""

from __future__ import annotations

from typing import Any, Protocol

Features = Any
"""An array or a tensor, in the layout of its `Layers`."""

MEAN, SPREAD = 115.0, 58.0
"""The level that the networks see as 0, and the levels that they see as 1."""


class Layers(Protocol):
    """One set of weights, in the arithmetic of one library."""

    def convolve(
        self,
        layer: str,
        features: Features,
        stride: int = 1,
        plus: Features = None,
        rectify: bool = True,
    ) -> Features:
        """Apply a layer to features padded with zeros, add `plus`, and zero what is negative."""

    def enter(self, layer: str, image: Features) -> Features:
        """Convolve at a stride of 2, and keep the greatest of each 2 × 2 pixels."""

    def double(self, features: Features) -> Features:
        """Enlarge to twice the size."""

    def unfold(self, features: Features) -> Features:
        """Turn each four channels into 2 × 2 pixels of one."""


def forward(image: Features, layers: Layers) -> Features:
    """The logits of a normalised RGB image, at half its size."""

    def block(name: str, features: Features, stride: int = 1) -> Features:
        inner = layers.convolve(f"{name}.conv1", features, stride)
        if stride > 1:
            features = layers.convolve(f"{name}.downsample.0", features, stride, rectify=False)
        return layers.convolve(f"{name}.conv2", inner, plus=features)

    quarter = block("layer1.0", layers.enter("conv1", image))
    eighth = block("layer2.1", block("layer2.0", quarter, 2))
    sixteenth = block("layer3.1", block("layer3.0", eighth, 2))

    merged = layers.convolve("top", sixteenth, rectify=False)
    merged = layers.convolve("mix8", layers.convolve("side8", eighth, plus=layers.double(merged)))
    merged = layers.convolve("mix4", layers.convolve("side4", quarter, plus=layers.double(merged)))
    return layers.unfold(layers.convolve("logits", merged, rectify=False))
