"""The loaded networks, of which one set stays warm in the process."""

from __future__ import annotations

import gc
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from ...progress import Report
from .backends import cuda
from .backends.layers import Module
from .backends.unet import ControlNet, UNet
from .devices import CPU, Runtime
from .models import loading
from .models.lora import Merger, Patch
from .models.model_files import NetworkFiles

LOADING = "Loading the models"


class Networks:
    """Stable Diffusion and a ControlNet on one device."""

    def __init__(self, files: NetworkFiles, runtime: Runtime, report: Report) -> None:
        def placed(model: Module) -> Module:
            # diffusers' own `to` warns of every change of precision.
            move: Any = torch.nn.Module.to
            return move(model, runtime.device, runtime.storage, memory_format=torch.channels_last)

        report(LOADING, 0)
        unet = loading.load_unet(files.unet)
        self.tokenizer = loading.load_tokenizer(files)
        # A job has three prompts at most, so the text encoder does not deserve GPU memory.
        self.text_encoder = loading.load_text_encoder(files.text_encoder, unet).float()
        report(LOADING, 0.1)
        self.vae = placed(loading.load_vae(files.vae, unet))
        report(LOADING, 0.2)
        self.controlnet = ControlNet(placed(loading.load_controlnet(files.controlnet, unet)))
        report(LOADING, 0.45)
        self.unet = UNet(placed(unet))
        report(LOADING, 1)
        self.graphs = cuda.Graphs()
        self._merger, self._upsamplers_patched = Merger(unet), False

    @property
    def granule(self) -> int:
        """The networks halve an image until this many pixels have become one."""
        return self.zoom * 2**self.unet.model.num_upsamplers

    @property
    def zoom(self) -> int:
        """The side of a latent pixel in the image."""
        return 2 ** (len(self.vae.config.block_out_channels) - 1)

    def embed(self, prompt: str, patch: Patch) -> Tensor:
        """Encode a prompt with a patched text encoder."""
        length = self.text_encoder.config.max_position_embeddings
        words = self.tokenizer(
            prompt, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        )
        merger = Merger(self.text_encoder)
        try:
            merger.apply(patch, CPU)
            return self.text_encoder(words.input_ids).last_hidden_state[0]
        finally:
            merger.restore(CPU)

    def merge(self, patch: Patch | None, runtime: Runtime) -> None:
        """Give the UNet a patch, or with None its own weights."""
        store = CPU if runtime.offload else runtime.device
        self._upsamplers_patched |= any("upsamplers" in name for name in patch or ())
        if patch is None:
            self._merger.restore(store)
        else:
            self._merger.apply(patch, store)
        if self._upsamplers_patched:
            self.unet.refold()


_lock = threading.Lock()
_warm: dict[Hashable, Networks] = {}


@contextmanager
def borrow(files: NetworkFiles, runtime: Runtime, report: Report) -> Iterator[Networks]:
    """Have the networks to oneself, loading them in place of any others if they are not warm."""
    with _lock, torch.no_grad(), cuda.selected(runtime.device):
        key = files, runtime.device, runtime.storage
        if key not in _warm:
            _warm.clear()
            _collect()
            _warm[key] = Networks(files, runtime, report)
        yield _warm[key]


def release_memory() -> None:
    """Give back all the memory that is not weights."""
    with _lock:
        for networks in _warm.values():
            networks.graphs.clear()
        _collect()


def unload() -> None:
    """Drop the warm networks. An engine that is still open loads them again."""
    with _lock:
        _warm.clear()
        _collect()


def _collect() -> None:
    gc.collect()
    torch.cuda.empty_cache()
