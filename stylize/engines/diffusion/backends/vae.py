"""The VAE, evaluated in bands of rows to bound its memory.

Unlike a tiled VAE this is exact: every GroupNorm takes its statistics from the whole image, and
every band is convolved with the rows around it. Feature maps that are too large for the device
wait in host memory, and visit it a band at a time.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from ..models.architectures import Module
from . import layers
from .interface import Pulse
from .layers import Function, conv, linear, unbiased_conv
from .runtime import CPU, Runtime


@dataclass
class BandedVae:
    """Encodes and decodes one image."""

    model: Module
    runtime: Runtime
    ops: layers.TorchOps
    pulse: Pulse

    def encode(self, x: Tensor) -> Tensor:
        encoder = self.model.encoder
        x = self._conv(encoder.conv_in, x)
        for block in encoder.down_blocks:
            for resnet in block.resnets:
                x = self._resnet(resnet, x)
            for sampler in block.downsamplers or ():
                x = self._banded(partial(_downsample, sampler.conv), sampler.conv, x, zoom=0.5)
        x = self._middle(encoder.mid_block, x)
        x = self._norm_conv(encoder.conv_norm_out, encoder.conv_out, x)
        mean, _ = conv(self.model.quant_conv, self._fetch(x)).chunk(2, dim=1)
        return mean.float() * self.model.config.scaling_factor

    def decode(self, x: Tensor) -> Tensor:
        decoder = self.model.decoder
        x = conv(self.model.post_quant_conv, x / self.model.config.scaling_factor)
        x = self._middle(decoder.mid_block, self._conv(decoder.conv_in, x))
        for block in decoder.up_blocks:
            for resnet in block.resnets:
                x = self._resnet(resnet, x)
            for sampler in block.upsamplers or ():
                upsample = partial(layers.upsample, layers.fold_upsampling(sampler.conv.weight))
                x = self._banded(upsample, sampler.conv, x, zoom=2)
        return self._fetch(self._norm_conv(decoder.conv_norm_out, decoder.conv_out, x)).float()

    def _middle(self, block: Module, x: Tensor) -> Tensor:
        x = self._resnet(block.resnets[0], x)
        for attention in filter(None, block.attentions):
            x = self._attention(attention, self._fetch(x))
        return self._resnet(block.resnets[1], x)

    def _resnet(self, block: Module, x: Tensor) -> Tensor:
        """A residual block that may overwrite `x`."""
        h = self._norm_conv(block.norm1, block.conv1, x)
        if block.conv_shortcut is not None:
            x = self._conv(block.conv_shortcut, x)
        return self._norm_conv(block.norm2, block.conv2, h, onto=x)

    def _attention(self, attention: Module, x: Tensor) -> Tensor:
        h = layers.tokens(self.ops.group_norm(attention.group_norm, x)).contiguous()[:, None]
        key, value = linear(attention.to_k, h), linear(attention.to_v, h)
        size = self._rows(x) * x.shape[3]
        for band, total in zip(h.split(size, dim=2), layers.tokens(x).split(size, dim=1)):
            self.pulse()
            mixed = F.scaled_dot_product_attention(linear(attention.to_q, band), key, value)
            total += linear(attention.to_out[0], mixed[:, 0])
        return x

    def _conv(self, layer: Module, x: Tensor) -> Tensor:
        return self._banded(partial(unbiased_conv, layer), layer, x)

    def _norm_conv(
        self, norm: Module, layer: Module, x: Tensor, onto: Tensor | None = None
    ) -> Tensor:
        """GroupNorm, SiLU and a convolution."""
        normalise = self.ops.normaliser(norm, map(self._fetch, x.split(self._rows(x), dim=2)))
        return self._banded(lambda band: unbiased_conv(layer, normalise(band)), layer, x, onto=onto)

    def _banded(
        self,
        function: Function,
        layer: Module,
        x: Tensor,
        zoom: float = 1,
        onto: Tensor | None = None,
    ) -> Tensor:
        """Apply a function that looks one row up and down, and add the layer's bias and `onto`."""
        height, rows = x.shape[2], self._rows(x)
        shape = 1, layer.out_channels, int(height * zoom), int(x.shape[3] * zoom)
        spilled = torch.Size(shape).numel() * x.itemsize > self.runtime.largest_map
        result, bias = onto, layer.bias.to(x.dtype)
        if result is None:
            device = CPU if spilled else self.runtime.device
            result = torch.empty(
                shape, dtype=x.dtype, device=device, memory_format=torch.channels_last
            )
        for top in range(0, height, rows):
            self.pulse()
            # Downsampling pads only below, so it needs no row above.
            above, size = min(top, int(zoom >= 1)), min(rows, height - top)
            band = function(self._fetch(x[:, :, top - above : top + size + 1]))
            band = band.narrow(2, int(above * zoom), int(size * zoom))
            target = result.narrow(2, int(top * zoom), int(size * zoom))
            if onto is None:
                total = torch.add(band, bias.view(-1, 1, 1), out=band if spilled else target)
            else:
                total = self.ops.add_residual(self._fetch(target), band, bias)
            if spilled:
                target.copy_(total)
        return result

    def _fetch(self, x: Tensor) -> Tensor:
        return x.to(self.runtime.device)

    def _rows(self, x: Tensor) -> int:
        """The height of a band, which downsampling needs to be even."""
        return max(self.runtime.band // (max(x.shape[1], 64) * x.shape[3]) // 2 * 2, 8)


def _downsample(layer: Module, x: Tensor) -> Tensor:
    return unbiased_conv(layer, F.pad(x, (0, 1, 0, 1)))
