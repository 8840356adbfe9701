"""The Triton kernels' values: on a GPU, or on the CPU with TRITON_INTERPRET=1.

The interpreter must be chosen before Triton is imported, so `test_kernels` runs this file in a
process of its own.
"""

import os
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from geotoon.benchmarks.random_models import SMALL, write_models
from geotoon.stylize.engines.contract import Tile
from geotoon.stylize.engines.diffusion.backends.triton_ops import TritonOps
from geotoon.stylize.styles import load_style
from geotoon.tests.diffusion.helpers import FLOAT32, largest_difference, noise, paint, start

DEVICE = torch.device("cpu" if os.environ.get("TRITON_INTERPRET") else "cuda:0")
OPS = TritonOps()

either_type = pytest.mark.parametrize("dtype", [torch.float16, torch.float32], ids=str)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def values(dtype, *shape):
    return torch.randn(shape).to(DEVICE, dtype)


def image(dtype, *shape):
    """Each channel of each picture has a mean of its own."""
    x = values(dtype, *shape) + values(dtype, *shape[:2], 1, 1)
    return x.contiguous(memory_format=torch.channels_last)


def trained(layer):
    for weight in layer.parameters():
        weight.copy_(torch.randn_like(weight) * (1 if weight.ndim == 1 else 0.2))
    return layer.to(DEVICE, torch.float16)


def exact(layer):
    return layer.weight.double(), layer.bias.double()


def assert_close(found, expected, dtype):
    tolerance = 4e-3 if dtype == torch.float16 else 2e-5
    assert found.dtype == dtype
    torch.testing.assert_close(found.double(), expected, rtol=tolerance, atol=tolerance)


@either_type
@pytest.mark.parametrize(
    ("shape", "groups", "silu", "offset"),
    [
        ((2, 80, 19, 15), 8, True, True),
        ((2, 320, 3, 5), 32, True, False),
        ((1, 24, 1, 1), 4, False, False),
        ((1, 160, 43, 45), 2, False, True),
    ],
    ids=str,
)
def test_group_norm(dtype, shape, groups, silu, offset):
    layer, x = trained(nn.GroupNorm(groups, shape[1])), image(dtype, *shape)
    offset = values(dtype, shape[1]) if offset else None
    shifted = x.double() if offset is None else x.double() + offset.view(-1, 1, 1)
    expected = F.group_norm(shifted, groups, *exact(layer))
    found = OPS.group_norm(layer, x, silu, offset)
    assert_close(found, F.silu(expected) if silu else expected, dtype)
    assert found.is_contiguous(memory_format=torch.channels_last)


def test_group_norm_keeps_its_precision_under_a_large_mean():
    layer, x = trained(nn.GroupNorm(2, 8)), image(torch.float32, 1, 8, 30, 30) + 3000
    expected = F.group_norm(x.double(), 2, *exact(layer))
    assert (OPS.group_norm(layer, x) - expected).abs().max() < 2e-3


@either_type
def test_bands_are_normalised_as_one_image(dtype):
    layer, x = trained(nn.GroupNorm(4, 16)), image(dtype, 1, 16, 37, 21)
    x[:, :, 20:] += 2
    expected = F.silu(F.group_norm(x.double(), 4, *exact(layer)))
    normalise = OPS.normaliser(layer, iter(x.split(16, dim=2)))
    assert_close(normalise(x[:, :, 15:33]), expected[:, :, 15:33], dtype)


@either_type
def test_a_residual_is_added_in_place_and_nowhere_else(dtype):
    whole, other, bias = image(dtype, 1, 80, 11, 7), image(dtype, 1, 80, 5, 7), values(dtype, 80)
    expected = whole.double()
    expected[:, :, 3:8] += other.double() + bias.view(-1, 1, 1)
    assert_close(OPS.add_residual(whole[:, :, 3:8], other, bias), expected[:, :, 3:8], dtype)
    assert_close(whole, expected, dtype)


@either_type
@pytest.mark.parametrize("channels", [24, 320, 1280])
def test_add_layer_norm(dtype, channels):
    layer = trained(nn.LayerNorm(channels))
    total, other = values(dtype, 2, 2, 7, channels) + 1
    expected = total.double() + other.double()
    found = OPS.add_layer_norm(layer, total, other)
    assert_close(found, F.layer_norm(expected, [channels], *exact(layer)), dtype)
    assert_close(total, expected, dtype)


@either_type
def test_geglu(dtype):
    layer, x = trained(nn.Linear(16, 2 * 72)), values(dtype, 2, 35, 16)
    value, gate = F.linear(x, layer.weight.to(dtype), layer.bias.to(dtype)).double().chunk(2, -1)
    assert_close(OPS.geglu(layer, x), value * F.gelu(gate), dtype)


def test_a_whole_tile_equals_the_plain_backends(tmp_path):
    style = load_style(write_models(tmp_path, SMALL._replace(groups=2))).but(steps=1)
    runtime, tile = replace(FLOAT32, device=DEVICE, kernels=True), Tile(noise(64, 64))
    engine = start(style, runtime)
    plain = paint(style, tile.pixels, replace(runtime, tuned=False, tuned_vae=False))
    assert largest_difference(engine.paint(tile), plain) <= 1
    assert engine.runtime == runtime
