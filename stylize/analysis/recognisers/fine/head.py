"""The trained part of `fine`: from DINOv2's frozen features, and the pixels, to logits."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...cover import BANDS
from ..quick.resnet import MEAN, SPREAD

PATCH = 14
LAYERS = (5, 9, 12)
"""The blocks of DINOv2 that are read: early ones know texture, and late ones things."""

WIDTH = 384


def normalise(pixels: Tensor) -> Tensor:
    """Images × rows × columns × RGB bytes, as the networks take them."""
    return (pixels.permute(0, 3, 1, 2).float() - MEAN) / SPREAD


def features(backbone: nn.Module, images: Tensor) -> Tensor:
    """DINOv2's view of normalised images: images × features × rows × columns of patches."""
    states = backbone(images, output_hidden_states=True).hidden_states
    tokens = torch.cat([functional.layer_norm(states[i][:, 1:], (WIDTH,)) for i in LAYERS], 2)
    return tokens.unflatten(1, (images.shape[2] // PATCH, -1)).permute(0, 3, 1, 2)


class Head(nn.Module):
    """The features say what a thing is, and the pixels where it ends. Logits are half size."""

    def __init__(self) -> None:
        super().__init__()
        self.things = nn.Sequential(
            nn.Dropout2d(0.2), _layer(len(LAYERS) * WIDTH, 128, side=1), _layer(128, 128)
        )
        self.by_patch = nn.Conv2d(128, BANDS, 1)
        self.narrow = nn.Conv2d(128, 32, 1)
        self.edges = nn.Sequential(_layer(3, 16, 4, side=7), _layer(16, 32))
        self.join = nn.Sequential(_layer(64, 32), _layer(32, 32, dilation=2), _layer(32, 32))
        self.by_pixel = nn.Sequential(nn.Conv2d(32, 4 * BANDS, 1), nn.PixelShuffle(2))

    def forward(self, images: Tensor, patches: Tensor) -> Tensor:
        things, edges = self.things(patches), self.edges(images)
        joined = self.join(torch.cat([_resize(self.narrow(things), edges), edges], 1))
        detail = self.by_pixel(joined)
        return detail + _resize(self.by_patch(things), detail)


def _layer(
    inputs: int, outputs: int, stride: int = 1, side: int = 3, dilation: int = 1
) -> nn.Module:
    padding = side // 2 * dilation
    convolution = nn.Conv2d(inputs, outputs, side, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _resize(coarse: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(coarse, like.shape[2:], mode="bilinear")
