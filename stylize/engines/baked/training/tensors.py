"""The network's layers in torch, on tensors of images × channels × rows × columns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional as F

from ..network import GREY


@dataclass(frozen=True)
class TensorLayers:
    """`network.Layers` for torch."""

    weights: Mapping[str, Tensor]

    def convolve(self, layer: str, features: Tensor, dilation: int = 1) -> Tensor:
        kernel, bias = self.weights[f"{layer}.kernel"], self.weights[f"{layer}.bias"]
        return F.conv2d(features, kernel, bias, dilation=dilation)

    def rectify(self, features: Tensor) -> Tensor:
        return features.relu_()


def to_images(pixels: Tensor) -> Tensor:
    """Bytes as images × rows × columns × channels, in the range and order of the network.

    The channels stay last in memory, where convolutions are fastest.
    """
    return pixels.contiguous().permute(0, 3, 1, 2) / GREY - 1


def to_pixels(images: Tensor) -> Tensor:
    """The inverse of `to_images`."""
    return ((images.float().clamp(-1, 1) + 1) * GREY).round().byte().permute(0, 2, 3, 1)
