"""The blocks of Stable Diffusion as plain functions of diffusers' modules.

They compute what the modules do, with less work. Images are channels-last, so they are already
sequences of tokens. Weights follow the input to its device and precision. That is free when the two
agree, and lets weights be stored in float16 or in host memory whatever the arithmetic.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from ..models.architectures import Module

Function = Callable[[Tensor], Tensor]


def cast(layer: Module, x: Tensor) -> tuple[Tensor, Any]:
    """A layer's weight and bias on the device and in the precision of `x`."""
    return layer.weight.to(x), None if layer.bias is None else layer.bias.to(x)


def conv(layer: Module, x: Tensor) -> Tensor:
    """A convolution."""
    return F.conv2d(x, *cast(layer, x), layer.stride, layer.padding)


def unbiased_conv(layer: Module, x: Tensor) -> Tensor:
    """A convolution whose bias is left for the next operation, as on CUDA it costs a pass."""
    return F.conv2d(x, layer.weight.to(x), None, layer.stride, layer.padding)


def linear(layer: Module, x: Tensor) -> Tensor:
    """A linear layer or a 1 × 1 convolution, on tokens."""
    weight, bias = cast(layer, x)
    return F.linear(x, weight.flatten(1), bias)


def layer_norm(layer: Module, x: Tensor) -> Tensor:
    """LayerNorm."""
    return F.layer_norm(x, layer.normalized_shape, *cast(layer, x), layer.eps)


def channels_last(x: Tensor, dtype: torch.dtype) -> Tensor:
    """An image in the layout and the precision that the blocks expect."""
    return x.to(dtype).contiguous(memory_format=torch.channels_last)


def tokens(image: Tensor) -> Tensor:
    """View an image as batch × pixels × channels."""
    return image.permute(0, 2, 3, 1).flatten(1, 2)


def as_image(sequence: Tensor, width: int) -> Tensor:
    """Undo `tokens`."""
    return sequence.unflatten(1, (-1, width)).permute(0, 3, 1, 2)


class TorchOps:
    """The norms, activations and sums between the matrix products. `TritonOps` fuses them."""

    def group_norm(
        self, layer: Module, x: Tensor, silu: bool = False, offset: Tensor | None = None
    ) -> Tensor:
        """GroupNorm, then perhaps SiLU. An `offset` is added to each channel, and may spoil `x`."""
        if offset is not None:
            x += offset.view(-1, 1, 1)
        x = F.group_norm(x, layer.num_groups, *cast(layer, x), layer.eps)
        return F.silu(x, inplace=True) if silu else x

    def normaliser(self, layer: Module, bands: Iterable[Tensor]) -> Function:
        """GroupNorm and SiLU for any part of the one image that these bands make up."""
        sums, pixels = [], 0
        for band in bands:
            values = tokens(band)[0]
            length = torch.linalg.vector_norm(values, dim=0, dtype=torch.float32)
            sums.append(torch.stack([values.sum(0, dtype=torch.float32), length**2]))
            pixels += len(values)
        moments = torch.stack(sums).sum(0).view(2, layer.num_groups, -1) / pixels
        mean, square = moments.mean(2, keepdim=True).expand_as(moments).flatten(1)
        scale = layer.weight * ((square - mean**2).clamp(min=0) + layer.eps).rsqrt()
        shift = layer.bias - mean * scale
        scale, shift = (factor.to(band.dtype).view(1, -1, 1, 1) for factor in (scale, shift))
        return lambda part: F.silu(torch.addcmul(shift, part, scale), inplace=True)

    def add_residual(self, total: Tensor, other: Tensor, bias: Tensor) -> Tensor:
        """Add an image and a bias for each channel to `total`, in place if it is channels-last."""
        return total.add_(other).add_(bias.view(-1, 1, 1))

    def add_layer_norm(self, layer: Module, total: Tensor, other: Tensor) -> Tensor:
        """Add contiguous tokens to `total` in place, and return the LayerNorm of the sum."""
        return layer_norm(layer, total.add_(other))

    def geglu(self, layer: Module, x: Tensor) -> Tensor:
        """Project tokens, and gate the first half of the result by the GELU of the second."""
        # Two products leave the halves contiguous, which halves of one product are not.
        weight, bias = cast(layer, x)
        value, gate = (F.linear(x, w, b) for w, b in zip(weight.chunk(2), bias.chunk(2)))
        return value.mul_(F.gelu(gate))


def resnet(block: Module, x: Tensor, bias: Tensor, ops: TorchOps) -> Tensor:
    """A residual block. `bias` is its first convolution's, with the time embedding added."""
    h = unbiased_conv(block.conv1, ops.group_norm(block.norm1, x, silu=True))
    h = unbiased_conv(block.conv2, ops.group_norm(block.norm2, h, silu=True, offset=bias))
    if block.conv_shortcut is not None:
        x = pointwise_conv(block.conv_shortcut, x)
    return ops.add_residual(h, x, block.conv2.bias.to(h))


def transformer(
    model: Module, x: Tensor, prompts: Sequence[Tensor], ops: TorchOps, least_head: int
) -> Tensor:
    """A spatial transformer. `prompts` holds the prompt's keys and values for each block."""
    h = linear(model.proj_in, tokens(ops.group_norm(model.norm, x)).contiguous())
    for block, prompt in zip(model.transformer_blocks, prompts):
        update = _self_attention(block.attn1, layer_norm(block.norm1, h), least_head)
        update = _cross_attention(block.attn2, ops.add_layer_norm(block.norm2, h, update), prompt)
        gated = ops.geglu(block.ff.net[0].proj, ops.add_layer_norm(block.norm3, h, update))
        h += linear(block.ff.net[2], gated)
    return as_image(linear(model.proj_out, h), x.shape[-1]).add_(x)


def pointwise_conv(layer: Module, x: Tensor) -> Tensor:
    """A 1 × 1 convolution as a matrix product, which adds the bias as it writes."""
    return as_image(linear(layer, tokens(x)), x.shape[-1])


def fuse_projections(attention: Module) -> None:
    """Join Q, K and V in one matrix. The three become views of it, so a LoRA still finds them."""
    layers = attention.to_q, attention.to_k, attention.to_v
    attention.qkv = torch.cat([layer.weight for layer in layers])
    for layer, view in zip(layers, attention.qkv.chunk(3)):
        layer.weight = torch.nn.Parameter(view, requires_grad=False)


def fold_upsampling(weight: Tensor) -> Tensor:
    """The transposed kernel that equals doubling an image and then convolving it with `weight`.

    Doubled pixels repeat, so each output needs 2 × 2 inputs and not 3 × 3: 4/9 of the work.
    """
    spread = F.pad(weight.float(), (1, 1, 1, 1))
    spread = spread[..., 1:, :] + spread[..., :-1, :]
    spread = spread[..., 1:] + spread[..., :-1]
    return channels_last(spread.flip(2, 3).transpose(0, 1), weight.dtype)


def upsample(kernel: Tensor, x: Tensor, bias: Tensor | None = None) -> Tensor:
    """Double an image and convolve it, given the layer's kernel from `fold_upsampling`."""
    return F.conv_transpose2d(x, kernel.to(x), bias, stride=2, padding=1)


def _self_attention(attention: Module, x: Tensor, least_head: int) -> Tensor:
    qkv = F.linear(x, attention.qkv.to(x)).unflatten(2, (3, attention.heads, -1))
    size = qkv.shape[-1]
    if size < least_head:
        qkv = F.pad(qkv, (0, least_head - size))
    query, key, value = qkv.permute(2, 0, 3, 1, 4)
    mixed = F.scaled_dot_product_attention(query, key, value, scale=size**-0.5)
    return linear(attention.to_out[0], mixed[..., :size].transpose(1, 2).flatten(2))


def _cross_attention(attention: Module, x: Tensor, prompt: Tensor) -> Tensor:
    # Every window reads the same prompt, so the batch is one long sequence of queries.
    size = x.shape[-1] // attention.heads
    query = linear(attention.to_q, x).view(1, -1, attention.heads, size).transpose(1, 2)
    key, value = prompt.view(2, 1, -1, attention.heads, size).transpose(2, 3)
    mixed = F.scaled_dot_product_attention(query, key, value)
    return linear(attention.to_out[0], mixed.transpose(1, 2).reshape(x.shape))
