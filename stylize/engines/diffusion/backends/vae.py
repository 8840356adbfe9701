"""The VAE, evaluated in bands of rows to bound its memory.

Unlike a tiled VAE this is exact: every GroupNorm takes its statistics from the whole image, and
every band is convolved with the rows around it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from . import layers
from .layers import Module, conv, linear

Function = Callable[[Tensor], Tensor]


@dataclass
class BandedVae:
    """Encodes and decodes one image."""

    model: Module
    band: int
    """About how many values are worked on at a time."""
    pulse: Callable[[], None]
    """Called before each band, and may raise to stop the work."""

    def encode(self, x: Tensor) -> Tensor:
        """The most likely latent of an image in [−1, 1], scaled for the UNet."""
        encoder = self.model.encoder
        x = self._banded(partial(conv, encoder.conv_in), x)
        for block in encoder.down_blocks:
            for resnet in block.resnets:
                x = self._resnet(resnet, x)
            for sampler in block.downsamplers or ():
                x = conv(sampler.conv, F.pad(x, (0, 1, 0, 1)))
        x = self._middle(encoder.mid_block, x)
        x = self._banded(self._norm_conv(encoder.conv_norm_out, encoder.conv_out, x), x)
        mean, _ = conv(self.model.quant_conv, x).chunk(2, dim=1)
        return mean.float() * self.model.config.scaling_factor

    def decode(self, x: Tensor) -> Tensor:
        """The image of a latent, in about [−1, 1]."""
        decoder = self.model.decoder
        x = conv(self.model.post_quant_conv, x / self.model.config.scaling_factor)
        x = self._middle(decoder.mid_block, conv(decoder.conv_in, x))
        for block in decoder.up_blocks:
            for resnet in block.resnets:
                x = self._resnet(resnet, x)
            for sampler in block.upsamplers or ():
                kernel = layers.fold_upsampling(sampler.conv.weight)
                x = self._banded(partial(layers.upsample, sampler.conv, kernel), x, zoom=2)
        return self._banded(self._norm_conv(decoder.conv_norm_out, decoder.conv_out, x), x).float()

    def _middle(self, block: Module, x: Tensor) -> Tensor:
        x = self._resnet(block.resnets[0], x)
        for attention in filter(None, block.attentions):
            x = self._attention(attention, x)
        return self._resnet(block.resnets[1], x)

    def _resnet(self, block: Module, x: Tensor) -> Tensor:
        """A residual block that may overwrite `x`."""
        h = self._banded(self._norm_conv(block.norm1, block.conv1, x), x)
        if block.conv_shortcut is not None:
            x = self._banded(partial(conv, block.conv_shortcut), x)
        return self._banded(self._norm_conv(block.norm2, block.conv2, h), h, onto=x)

    def _attention(self, attention: Module, x: Tensor) -> Tensor:
        h = layers.tokens(self._normaliser(attention.group_norm, x)(x))[:, None]
        key, value = linear(attention.to_k, h), linear(attention.to_v, h)
        size = self._rows(x) * x.shape[3]
        for band, total in zip(h.split(size, dim=2), layers.tokens(x).split(size, dim=1)):
            self.pulse()
            mixed = F.scaled_dot_product_attention(linear(attention.to_q, band), key, value)
            total += linear(attention.to_out[0], mixed[:, 0])
        return x

    def _norm_conv(self, norm: Module, layer: Module, whole: Tensor) -> Function:
        normalise = self._normaliser(norm, whole)
        return lambda band: conv(layer, F.silu(normalise(band), inplace=True))

    def _normaliser(self, norm: Module, whole: Tensor) -> Function:
        """GroupNorm with the statistics of `whole`, as a scale and a shift for each channel."""
        sums = torch.stack([_sums(band) for band in whole.split(self._rows(whole), dim=2)]).sum(0)
        moments = sums.view(2, norm.num_groups, -1) / whole[0, 0].numel()
        mean, square = moments.mean(2, keepdim=True).expand_as(moments).flatten(1)
        scale = norm.weight * ((square - mean**2).clamp(min=0) + norm.eps).rsqrt()
        shift = norm.bias - mean * scale
        scale, shift = (factor.to(whole.dtype).view(1, -1, 1, 1) for factor in (scale, shift))
        return lambda band: torch.addcmul(shift, band, scale)

    def _banded(
        self, function: Function, x: Tensor, zoom: int = 1, onto: Tensor | None = None
    ) -> Tensor:
        """Apply a function that looks one row up and down, adding its result to `onto`."""
        height, rows, result = x.shape[2], self._rows(x), onto
        for top in range(0, height, rows):
            self.pulse()
            above, size = min(top, 1), min(rows, height - top)
            band = function(x[:, :, top - above : top + size + 1])
            band = band.narrow(2, above * zoom, size * zoom)
            if result is None:
                shape = 1, height * zoom, band.shape[3], band.shape[1]
                result = band.new_empty(shape).permute(0, 3, 1, 2)
            target = result.narrow(2, top * zoom, size * zoom)
            (target.copy_ if onto is None else target.add_)(band)
        return x if result is None else result

    def _rows(self, x: Tensor) -> int:
        return max(self.band // (max(x.shape[1], 64) * x.shape[3]), 8)


def _sums(band: Tensor) -> Tensor:
    """The sum of each channel and of its squares, accumulated in float32."""
    values = layers.tokens(band)[0]
    length = torch.linalg.vector_norm(values, dim=0, dtype=torch.float32)
    return torch.stack([values.sum(0, dtype=torch.float32), length**2])
