"""Teaches the small network: the labels where there are some, and the head's odds everywhere."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ..stylize.analysis.cover import BANDS, Cover
from ..stylize.analysis.recognisers.fine.head import normalise
from ..stylize.analysis.recognisers.odds import FEATHER, REACH, Network, recognise
from ..stylize.analysis.recognisers.quick.resnet import forward
from ..stylize.analysis.regions import with_water
from ..stylize.engines.recognition.pretrained import fetch_pretrained
from ..stylize.progress import quiet
from ..stylize.raster.canvas import Canvas
from ..stylize.raster.grid import Layout, Tiling, Window
from ..stylize.styles.diffusion import Model
from .hardware import DEVICE, crop_batches, low_precision
from .objective import LOG, fit, taught_loss
from .places import Place

IMAGENET = Model("timm/resnet18.a1_in1k", revision="491b427b45c94c7fb0e78b5474cc919aff584bbf")

METRES = 0.34, 0.9


class Stage(NamedTuple):
    """A stretch of training. Cutting crops is slow, so half of a batch is recent ones."""

    steps: int
    batch: int
    side: int
    rate: float
    last_rate: float = 0.0


STAGES = Stage(8000, 8, 192, 1e-3), Stage(5600, 6, 240, 2.5e-4), Stage(3400, 6, 240, 1.2e-4)
"""Batch norms are noisy on so few crops, so they are folded in after the first stage."""

REFINING = Stage(6300, 6, 240, 2e-4, 1.0)
AVERAGED_STEPS, SAVED_EVERY = 800, 100

FIRST_SHARE = 0.3
RECENT = 600
TEACHER_METRES = 0.33

DECODER = {
    "top": (256, 64, 1),
    "side8": (128, 64, 1),
    "mix8": (64, 40, 3),
    "side4": (64, 40, 1),
    "mix4": (40, 40, 3),
    "logits": (40, 4 * BANDS, 3),
}
"""The inputs, outputs and side of each layer that does not come from ImageNet."""

ENCODER = ("conv1", "layer1.0", "layer2", "layer3")


class TorchLayers:
    """`resnet.Layers` for training. Each convolution has a batch norm, which saving folds in."""

    def __init__(self) -> None:
        self.layers: dict[str, Any] = {}

    @classmethod
    def from_imagenet(cls) -> TorchLayers:
        """ResNet-18's encoder, under a new decoder."""
        imagenet = load_file(fetch_pretrained(IMAGENET, quiet))
        network = cls()
        for key, kernel in imagenet.items():
            if kernel.ndim == 4 and key.startswith(ENCODER):
                name = key.removesuffix(".weight")
                convolution, norm = network._add(
                    name, kernel.shape[1], len(kernel), kernel.shape[2]
                )
                convolution.weight.data.copy_(kernel)
                prefix = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
                norm.load_state_dict({k: imagenet[f"{prefix}.{k}"] for k in norm.state_dict()})
        for name, shape in DECODER.items():
            network._add(name, *shape, normed=name != "logits")
        return network

    @classmethod
    def saved(cls, file: Path) -> TorchLayers:
        """Saved weights, which have the batch norms folded into them."""
        network = cls()
        with np.load(file) as arrays:
            for name in (key.removesuffix(".bias") for key in arrays if key.endswith(".bias")):
                kernel = torch.from_numpy(arrays[f"{name}.kernel"]).permute(3, 2, 0, 1)
                (convolution,) = network._add(
                    name, kernel.shape[1], len(kernel), kernel.shape[2], False
                )
                convolution.weight.data.copy_(kernel)
                convolution.bias.data.copy_(torch.from_numpy(arrays[f"{name}.bias"]))
        return network

    def convolve(
        self,
        layer: str,
        features: Tensor,
        stride: int = 1,
        plus: Tensor | None = None,
        rectify: bool = True,
    ) -> Tensor:
        convolution = self.layers[layer][0]
        convolution.stride = stride, stride
        features = self.layers[layer](features)
        features = features if plus is None else features + plus
        return features.relu_() if rectify else features

    def enter(self, layer: str, image: Tensor) -> Tensor:
        return functional.max_pool2d(self.convolve(layer, image, 2), 2)

    def double(self, features: Tensor) -> Tensor:
        return functional.interpolate(features, scale_factor=2.0)

    def unfold(self, features: Tensor) -> Tensor:
        return functional.pixel_shuffle(features, 2)

    @torch.no_grad()
    def save(self, file: Path) -> None:
        arrays: dict[str, Any] = {}
        for name, (convolution, *norms) in self.layers.items():
            kernel, bias = convolution.weight, convolution.bias
            for norm in norms:
                kernel, bias = nn.utils.fuse_conv_bn_weights(
                    kernel,
                    bias,
                    norm.running_mean,
                    norm.running_var,
                    norm.eps,
                    norm.weight,
                    norm.bias,
                )
            arrays[f"{name}.kernel"] = kernel.permute(2, 3, 1, 0).half().contiguous().cpu().numpy()
            arrays[f"{name}.bias"] = bias.half().cpu().numpy()
        np.savez(file, **arrays)

    def _add(self, name: str, inputs: int, outputs: int, side: int, normed: bool = True) -> Any:
        convolution = nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=not normed)
        self.layers[name] = nn.Sequential(
            convolution, *([nn.BatchNorm2d(outputs)] if normed else [])
        )
        return self.layers[name].to(DEVICE, memory_format=torch.channels_last)


def teach(places: list[Place], teacher: Network) -> None:
    """Give each place the teacher's odds. Dubai is left to its labels, as it is seldom shown."""
    for place in (place for place in places if not place.name.startswith("dubai")):
        LOG.info("Teaching %s", place.name)
        zoom = min(place.metres / TEACHER_METRES, 1.4)
        size = [round(side * zoom / 2) * 2 for side in place.pixels.shape[1::-1]]
        pixels = cv2.resize(place.pixels, size, interpolation=cv2.INTER_AREA)
        pixels[..., 3] = pixels[..., 3] == 255
        place.odds = np.zeros((size[1] // 2, size[0] // 2, BANDS), np.uint8)
        whole = Window(0, 0, *size)
        for cell in Tiling(whole.width, whole.height, Layout(1184)):
            seen = Canvas(*cell).covering(REACH).intersect(whole)
            around = Canvas(*cell).covering(FEATHER).intersect(whole)
            odds = recognise(teacher, pixels[seen.within(whole)], around.moved(-seen.x, -seen.y))
            odds = odds[cell.halved().within(around.halved())]
            odds = with_water(odds, odds[..., Cover.WATER] / 255)
            place.odds[cell.y // 2 :, cell.x // 2 :][: len(odds), : odds.shape[1]] = odds


def train_student(places: list[Place], file: Path, share: float = 1.0) -> None:
    """Fit the network, and save it. An average of two stages carries over best to new places.

    Each stage takes a `share` of its steps.
    """
    saved = []
    for stage in STAGES:
        student = TorchLayers.from_imagenet() if stage is STAGES[0] else TorchLayers.saved(file)
        list(_steps(student, places, stage, share))
        student.save(file)
        with np.load(file) as arrays:
            saved.append(dict(arrays))
    first, last = saved[0], saved[-1]
    np.savez(
        file, **{name: FIRST_SHARE * first[name] + (1 - FIRST_SHARE) * last[name] for name in last}
    )


def refine_student(places: list[Place], file: Path, share: float = 1.0) -> None:
    """Go on from saved weights at a steady rate, and save their running average."""
    student, average = TorchLayers.saved(file), TorchLayers.saved(file)
    means, weights = (
        [weight.data for layer in network.layers.values() for weight in layer.parameters()]
        for network in (average, student)
    )
    for step in _steps(student, places, REFINING, share):
        torch._foreach_lerp_(means, weights, max(1 / AVERAGED_STEPS, 1 / step))
        if step % SAVED_EVERY == 0:
            average.save(file)
    average.save(file)


def _steps(student: TorchLayers, places: list[Place], stage: Stage, share: float) -> Iterator[int]:
    torch.manual_seed(0)
    supply = crop_batches(places, stage.side, METRES, stage.steps, stage.batch // 2)
    recent: list[list[Tensor]] = []

    def loss() -> Tensor:
        recent.extend(batch := [list(crop) for crop in zip(*next(supply))])
        del recent[:-RECENT]
        for index in torch.randint(len(recent), (stage.batch // 2,)).tolist():
            batch.append([part.transpose(0, 1).flip(index % 2) for part in recent[index]])
        pixels, labels, odds = map(torch.stack, zip(*batch))
        with low_precision():
            logits = forward(normalise(pixels), student)
        return taught_loss(logits.float().contiguous(), labels, odds)

    groups = [
        {"params": layer.parameters(), "lr": stage.rate * (2.5 if name in DECODER else 1)}
        for name, layer in student.layers.items()
    ]
    return fit(groups, loss, math.ceil(stage.steps * share), stage.last_rate)
