"""The UNet and the ControlNet, with all that is constant across steps taken out of the step."""

from __future__ import annotations

from typing import Callable, NamedTuple

import torch
from diffusers.models.attention import BasicTransformerBlock
from diffusers.models.resnet import ResnetBlock2D
from diffusers.models.upsampling import Upsample2D
from torch import Tensor
from torch.nn import functional as F

from ..models.architectures import Module
from . import layers
from .layers import conv, linear


class Blocks(NamedTuple):
    """The two functions that hold nearly all the work, plain or compiled."""

    resnet: Callable[..., Tensor] = layers.resnet
    transformer: Callable[..., Tensor] = layers.transformer
    ops: layers.TorchOps = layers.TorchOps()
    least_head: int = 0


class Constants(NamedTuple):
    """What a network needs of the timestep and the prompt, each packed into one vector."""

    biases: Tensor
    prompt: Tensor


class Trunk:
    """The downward path, which the UNet and the ControlNet have in common."""

    def __init__(self, model: Module) -> None:
        self.model = model
        self._resnets = _find(model, ResnetBlock2D)
        self._transformers = _find(model, BasicTransformerBlock)
        for block in self._transformers:
            layers.fuse_projections(block.attn1)

    def constants(self, timesteps: Tensor, text: Tensor, dtype: torch.dtype) -> list[Constants]:
        """Compute the constants of every step at once, from the weights as they now are."""
        embedding = self.model.time_embedding
        time = self.model.time_proj(timesteps).to(text.device)
        time = F.silu(linear(embedding.linear_2, F.silu(linear(embedding.linear_1, time))))
        biases = [
            linear(block.time_emb_proj, time) + block.conv1.bias.to(time) for block in self._resnets
        ]
        projections = [p for b in self._transformers for p in (b.attn2.to_k, b.attn2.to_v)]
        prompt = torch.cat([linear(layer, text).flatten() for layer in projections]).to(dtype)
        return [Constants(row, prompt) for row in torch.cat(biases, dim=1).to(dtype)]

    def _descend(self, x: Tensor, run: Callable[[Module, Tensor], Tensor]) -> list[Tensor]:
        """The skip connections, then the output of the middle block."""
        features = [x]
        for block in self.model.down_blocks:
            for stage in _stages(block):
                features.append(run(stage, features[-1]))
            for sampler in block.downsamplers or ():
                features.append(conv(sampler.conv, features[-1]))
        middle = self.model.mid_block
        stage = middle.resnets[0], middle.attentions[0], middle.resnets[1]
        return [*features, run(stage, features[-1])]

    def _runner(self, constants: Constants, blocks: Blocks) -> Callable[[Module, Tensor], Tensor]:
        """A function that runs a row of modules, giving each its share of the constants."""
        biases = _unpack(constants.biases, {m: m.out_channels for m in self._resnets})
        prompts = _unpack(constants.prompt, {m: m.dim for m in self._transformers})

        def run(stage: Module, x: Tensor) -> Tensor:
            for module in stage:
                if module in biases:
                    x = blocks.resnet(module, x, biases[module], blocks.ops)
                else:
                    own = [prompts[block] for block in module.transformer_blocks]
                    x = blocks.transformer(module, x, own, blocks.ops, blocks.least_head)
            return x

        return run


class ControlNet(Trunk):
    """Turns the source image into corrections to the UNet's features."""

    def hint(self, image: Tensor) -> Tensor:
        """Embed an image in [0, 1]. This works at full size, and is the same at every step."""
        embedding = self.model.controlnet_cond_embedding
        for layer in (embedding.conv_in, *embedding.blocks):
            image = F.silu(conv(layer, image), inplace=True)
        return conv(embedding.conv_out, image)

    def __call__(
        self, x: Tensor, hint: Tensor, constants: Constants, blocks: Blocks
    ) -> list[Tensor]:
        start = conv(self.model.conv_in, x).add_(hint)
        features = self._descend(start, self._runner(constants, blocks))
        outputs = *self.model.controlnet_down_blocks, self.model.controlnet_mid_block
        return [layers.pointwise_conv(layer, feature) for layer, feature in zip(outputs, features)]


class UNet(Trunk):
    """Predicts the noise or the velocity of a batch of windows."""

    def __init__(self, model: Module) -> None:
        super().__init__(model)
        samplers = [sampler.conv for sampler in _find(model, Upsample2D)]
        self._kernels = {layer: layers.fold_upsampling(layer.weight) for layer in samplers}

    def refold(self) -> None:
        """Follow a change in the weights of the upsampling layers."""
        for layer, kernel in self._kernels.items():
            kernel.copy_(layers.fold_upsampling(layer.weight))

    def __call__(
        self,
        x: Tensor,
        constants: Constants,
        blocks: Blocks,
        control: tuple[list[Tensor], Tensor] | None = None,
    ) -> Tensor:
        run = self._runner(constants, blocks)
        features = self._descend(conv(self.model.conv_in, x), run)
        if control:
            corrections, weight = control
            for feature in reversed(features):
                feature.addcmul_(corrections.pop(), weight)
        x = features.pop()
        for block in self.model.up_blocks:
            for stage in _stages(block):
                x = run(stage, torch.cat([x, features.pop()], dim=1))
            for sampler in block.upsamplers or ():
                x = layers.upsample(self._kernels[sampler.conv], x, sampler.conv.bias.to(x))
        x = blocks.ops.group_norm(self.model.conv_norm_out, x, silu=True)
        return conv(self.model.conv_out, x)


def _find(model: Module, kind: type) -> list[Module]:
    return [module for module in model.modules() if isinstance(module, kind)]


def _stages(block: Module) -> list[tuple[Module, ...]]:
    """Each residual block of a level, with its transformer if the level has them."""
    if hasattr(block, "attentions"):
        return list(zip(block.resnets, block.attentions))
    return list(zip(block.resnets))


def _unpack(vector: Tensor, widths: dict[Module, int]) -> dict[Module, Tensor]:
    """Share a vector among modules, in proportion to their widths."""
    unit = len(vector) // sum(widths.values())
    return dict(zip(widths, vector.split([unit * width for width in widths.values()])))
