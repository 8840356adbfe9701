"""The blocks of Stable Diffusion as plain functions of diffusers' modules.

They compute what the modules do, with less work. Images are channels-last, so they are already
sequences of tokens. Weights are cast to the precision of the input, which is free when the two
agree, and lets weights that are stored in float16 be evaluated in float32.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

Module = Any
"""A diffusers module. Its children are attributes that only exist at run time."""


def cast(layer: Module, x: Tensor) -> tuple[Tensor, Any]:
    """A layer's weight and bias in the precision of `x`."""
    return layer.weight.to(x.dtype), None if layer.bias is None else layer.bias.to(x.dtype)


def conv(layer: Module, x: Tensor) -> Tensor:
    """A convolution."""
    return F.conv2d(x, *cast(layer, x), layer.stride, layer.padding)


def linear(layer: Module, x: Tensor) -> Tensor:
    """A linear layer or a 1 × 1 convolution, on tokens."""
    weight, bias = cast(layer, x)
    return F.linear(x, weight.flatten(1), bias)


def group_norm(layer: Module, x: Tensor) -> Tensor:
    """GroupNorm."""
    return F.group_norm(x, layer.num_groups, *cast(layer, x), layer.eps)


def layer_norm(layer: Module, x: Tensor) -> Tensor:
    """LayerNorm."""
    return F.layer_norm(x, layer.normalized_shape, *cast(layer, x), layer.eps)


def norm_silu(layer: Module, x: Tensor) -> Tensor:
    """GroupNorm, then SiLU in the same memory."""
    return F.silu(group_norm(layer, x), inplace=True)


def channels_last(x: Tensor, dtype: torch.dtype) -> Tensor:
    """An image in the layout and the precision that the blocks expect."""
    return x.to(dtype).contiguous(memory_format=torch.channels_last)


def tokens(image: Tensor) -> Tensor:
    """View an image as batch × pixels × channels."""
    return image.permute(0, 2, 3, 1).flatten(1, 2)


def as_image(sequence: Tensor, width: int) -> Tensor:
    """Undo `tokens`."""
    return sequence.unflatten(1, (-1, width)).permute(0, 3, 1, 2)


def resnet(block: Module, x: Tensor, bias: Tensor) -> Tensor:
    """A residual block. `bias` is its first convolution's, with the time embedding added."""
    h = F.conv2d(norm_silu(block.norm1, x), block.conv1.weight.to(x.dtype), bias, padding=1)
    h = conv(block.conv2, norm_silu(block.norm2, h))
    return h.add_(x if block.conv_shortcut is None else conv(block.conv_shortcut, x))


def transformer(model: Module, x: Tensor, prompts: Sequence[Tensor], least_head: int) -> Tensor:
    """A spatial transformer. `prompts` holds the prompt's keys and values for each block."""
    h = linear(model.proj_in, tokens(group_norm(model.norm, x)))
    for block, prompt in zip(model.transformer_blocks, prompts):
        h += _self_attention(block.attn1, layer_norm(block.norm1, h), least_head)
        h += _cross_attention(block.attn2, layer_norm(block.norm2, h), prompt)
        h += _feed_forward(block.ff.net, layer_norm(block.norm3, h))
    return as_image(linear(model.proj_out, h), x.shape[-1]).add_(x)


def fuse_projections(attention: Module) -> None:
    """Join Q, K and V in one matrix. The three become views of it, so a LoRA still finds them."""
    layers = attention.to_q, attention.to_k, attention.to_v
    attention.register_buffer("qkv", torch.cat([layer.weight for layer in layers]), False)
    for layer, view in zip(layers, attention.qkv.chunk(3)):
        layer.weight.data = view


def fold_upsampling(weight: Tensor) -> Tensor:
    """The transposed kernel that equals doubling an image and then convolving it with `weight`.

    Doubled pixels repeat, so each output needs 2 × 2 inputs and not 3 × 3: 4/9 of the work.
    """
    spread = F.pad(weight.float(), (1, 1, 1, 1))
    spread = spread[..., 1:, :] + spread[..., :-1, :]
    spread = spread[..., 1:] + spread[..., :-1]
    return channels_last(spread.flip(2, 3).transpose(0, 1), weight.dtype)


def upsample(layer: Module, kernel: Tensor, x: Tensor) -> Tensor:
    """Double an image and convolve it, given the layer's kernel from `fold_upsampling`."""
    return F.conv_transpose2d(x, kernel.to(x.dtype), layer.bias.to(x.dtype), stride=2, padding=1)


def _self_attention(attention: Module, x: Tensor, least_head: int) -> Tensor:
    qkv = F.linear(x, attention.qkv.to(x.dtype)).unflatten(2, (3, attention.heads, -1))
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


def _feed_forward(layers: Module, x: Tensor) -> Tensor:
    # Two products leave GEGLU's halves contiguous, which halves of one product are not.
    weight, bias = cast(layers[0].proj, x)
    value, gate = (F.linear(x, w, b) for w, b in zip(weight.chunk(2), bias.chunk(2)))
    return linear(layers[2], value.mul_(F.gelu(gate)))
