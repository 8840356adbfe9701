"""The network's operations in torch, on tensors of images × channels × rows × columns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from ..baked.engine import GREY


@dataclass(frozen=True)
class TensorOperations:
    """`network.Operations` for torch."""

    weights: Mapping[str, Tensor]

    def convolve(self, layer: str, features: Tensor) -> Tensor:
        kernel = self.weights[f"{layer}.kernel"].permute(0, 3, 1, 2)
        bias = self.weights[f"{layer}.bias"]
        return F.conv2d(features, kernel, bias, padding=kernel.shape[-1] // 2)

    def rectify(self, features: Tensor) -> Tensor:
        return features.relu_()

    def halve(self, features: Tensor) -> Tensor:
        return F.avg_pool2d(features, 2)

    def double(self, features: Tensor) -> Tensor:
        return F.interpolate(features, scale_factor=2.0)

    def fold(self, features: Tensor) -> Tensor:
        return F.pixel_unshuffle(features, 2).contiguous(memory_format=torch.channels_last)

    def unfold(self, features: Tensor) -> Tensor:
        return F.pixel_shuffle(features, 2)


def to_images(pixels: Tensor) -> Tensor:
    """Bytes as images × rows × columns × channels, in the range and order of the network."""
    return pixels.permute(0, 3, 1, 2) / GREY - 1


def to_pixels(images: Tensor) -> Tensor:
    """The inverse of `to_images`."""
    return ((images.float().clamp(-1, 1) + 1) * GREY).round().byte().permute(0, 2, 3, 1)
