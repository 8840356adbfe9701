"""Encodes prompts. A job has three at most, so the text encoders stay on the CPU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ....errors import ModelError
from . import loading
from .architectures import Module
from .lora import Merger, Patch
from .model_files import NetworkFiles


class Text(NamedTuple):
    """An encoded prompt."""

    tokens: Tensor
    pooled: Tensor | None = None
    """One vector for the whole prompt, which only SDXL takes."""


class TextEncoders:
    """The one CLIP text model of Stable Diffusion 1.5, or the two of SDXL."""

    def __init__(self, files: NetworkFiles, unet: Module) -> None:
        self._tokenizers = [loading.load_tokenizer(paths) for paths in files.tokenizers]
        self.models = loading.load_text_encoders(files.text_encoders, unet)

    def encode(self, prompt: str, patches: Sequence[Patch] = (), clip_skip: int = 1) -> Text:
        """Encode with each model patched, from its `clip_skip`-th layer counting from the last."""
        mergers = [Merger(model) for model in self.models]
        try:
            for merger, patch in zip(mergers, patches):
                merger.apply(patch)
            outputs = [self._run(index, prompt, clip_skip) for index in range(len(self.models))]
        finally:
            for merger in mergers:
                merger.restore()
        if len(outputs) == 1:
            return Text(self.models[0].final_layer_norm(outputs[0].hidden_states[-clip_skip])[0])
        # SDXL was trained on the last layer but one, without the final norm.
        layers = [output.hidden_states[-max(clip_skip, 2)][0] for output in outputs]
        return Text(torch.cat(layers, dim=-1), outputs[1].text_embeds[0])

    def negative(self, prompt: str, patches: Sequence[Patch] = (), clip_skip: int = 1) -> Text:
        """Encode the unguided branch. To SDXL, no prompt is zeros and not an empty sentence."""
        text = self.encode(prompt, patches, clip_skip)
        if prompt or text.pooled is None:
            return text
        return Text(torch.zeros_like(text.tokens), torch.zeros_like(text.pooled))

    def _run(self, index: int, prompt: str, clip_skip: int) -> Module:
        model = self.models[index]
        if clip_skip > (layers := model.config.num_hidden_layers):
            raise ModelError(
                f'"clip_skip" is {clip_skip}, but the text encoder has {layers} layers.'
            )
        length = model.config.max_position_embeddings
        words = self._tokenizers[index](
            prompt, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        )
        return model(words.input_ids, output_hidden_states=True)
