"""`TorchOps` in Triton kernels. This module is imported only where Triton is installed."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
import triton
from torch import Tensor

from ..models.architectures import Module
from . import kernels
from .layers import Function, TorchOps, as_image, cast, linear, tokens

ROWS, COLUMNS = 32, 64
"""A program's tile. Every width in Stable Diffusion is a multiple of 64."""

SPAN = 256
"""The pixels that one program sums. A fixed split, and no atomics, make every run the same."""


class TritonOps(TorchOps):
    """Reads and writes each tensor as few times as its maths allows, and keeps it channels-last."""

    def group_norm(
        self, layer: Module, x: Tensor, silu: bool = False, offset: Tensor | None = None
    ) -> Tensor:
        return _scale_shift(_affine(layer, _moments(x), x, offset), silu, x)

    def normaliser(self, layer: Module, bands: Iterable[Tensor]) -> Function:
        moments = []
        for band in bands:
            moments.append(_moments(band))
        return partial(_scale_shift, _affine(layer, torch.cat(moments, dim=1), band, None), True)

    def add_residual(self, total: Tensor, other: Tensor, bias: Tensor) -> Tensor:
        result = _rows(total)
        _over_tiles(kernels.add_residual, result, result, _rows(other), bias)
        return as_image(result, total.shape[3])

    def add_layer_norm(self, layer: Module, total: Tensor, other: Tensor) -> Tensor:
        out, channels = torch.empty_like(total), total.shape[-1]
        rows, columns = total.numel() // channels, triton.next_power_of_2(channels)
        each = max(ROWS * COLUMNS // columns, 1)
        kernels.add_layer_norm[triton.cdiv(rows, each), 1, 1](
            total, other, *cast(layer, total), out, rows, channels, layer.eps, each, columns
        )
        return out

    def geglu(self, layer: Module, x: Tensor) -> Tensor:
        both = linear(layer, x)
        out = both.new_empty(*both.shape[:2], both.shape[2] // 2)
        _over_tiles(kernels.geglu, out, both, out)
        return out


def _rows(image: Tensor) -> Tensor:
    """An image as the kernels take it. A channels-last one is not copied."""
    return tokens(image).contiguous()


def _over_tiles(kernel: Any, like: Tensor, *tensors: Tensor, **constants: Any) -> None:
    batch, rows, channels = like.shape
    grid = triton.cdiv(rows, ROWS), triton.cdiv(channels, COLUMNS), batch
    kernel[grid](*tensors, rows, channels, **constants, ROWS=ROWS, COLUMNS=COLUMNS)


def _moments(image: Tensor) -> Tensor:
    x = _rows(image)
    batch, rows, channels = x.shape
    spans = triton.cdiv(rows, SPAN)
    moments = x.new_empty(batch, spans, 3, channels, dtype=torch.float32)
    grid = spans, triton.cdiv(channels, COLUMNS), batch
    kernels.channel_moments[grid](x, moments, rows, channels, SPAN, ROWS, COLUMNS)
    return moments


def _affine(layer: Module, moments: Tensor, like: Tensor, offset: Tensor | None) -> Tensor:
    batch, spans, _, channels = moments.shape
    affine, width = moments.new_empty(batch, 2, channels), channels // layer.num_groups
    block = max(triton.next_power_of_2(width), 512)
    kernels.group_affine[layer.num_groups, batch](
        moments, offset, *cast(layer, like), affine, spans, channels, width, layer.eps, block
    )
    return affine


def _scale_shift(affine: Tensor, silu: bool, image: Tensor) -> Tensor:
    x = _rows(image)
    out = torch.empty_like(x)
    _over_tiles(kernels.scale_shift, x, x, affine, out, SILU=silu)
    return as_image(out, image.shape[3])
