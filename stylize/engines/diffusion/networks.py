"""The loaded networks, of which one set stays warm in the process."""

from __future__ import annotations

import gc
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch

from ...progress import Report
from .backends import cuda, tuned
from .backends.interface import Backend, Pulse, Vae
from .backends.plain import PlainBackend
from .backends.runtime import CPU, Runtime
from .models import loading
from .models.architectures import Module, is_xl
from .models.lora import Merger, Patch
from .models.model_files import NetworkFiles
from .models.prompts import TextEncoders

LOADING = "Loading the models"


class Networks:
    """Stable Diffusion and a ControlNet on one device, and the two backends that share them."""

    def __init__(self, files: NetworkFiles, runtime: Runtime, report: Report) -> None:
        report(LOADING, 0)
        self.unet = unet = loading.load_unet(files.unet)
        self.text = TextEncoders(files, unet)
        report(LOADING, 0.1)
        self.vae = _placed(loading.load_vae(files.vae, unet), runtime.device, runtime.storage)
        report(LOADING, 0.2)
        self.controlnet = loading.load_controlnet(files.controlnet, unet)
        self._place_controlnet(runtime)
        report(LOADING, 0.45)
        _placed(unet, runtime.device, runtime.storage)
        report(LOADING, 1)
        self.plain = PlainBackend(unet, self.controlnet, self.vae, self.zoom)
        self.tuned = tuned.TunedBackend(unet, self.controlnet, self.vae)
        self._merger, self._upsamplers_patched = Merger(unet), False

    @property
    def granule(self) -> int:
        """The networks halve an image until this many pixels have become one."""
        return self.zoom * 2**self.unet.num_upsamplers

    @property
    def zoom(self) -> int:
        """The side of a latent pixel in the image."""
        return 2 ** (len(self.vae.config.block_out_channels) - 1)

    @property
    def vae_overflows(self) -> bool:
        """Whether the VAE is SDXL's own, which declares that float16 cannot hold its values."""
        return is_xl(self.unet.config) and self.vae.config.force_upcast

    def suited(self, runtime: Runtime) -> Runtime:
        """The runtime, with the plain backend for any design that the tuned one lacks."""
        denoiser = tuned.implements(self.unet.config) and tuned.implements(self.controlnet.config)
        vae = tuned.implements(self.vae.config)
        return replace(
            runtime, tuned=runtime.tuned and denoiser, tuned_vae=runtime.tuned_vae and vae
        )

    def backend(self, runtime: Runtime) -> Backend:
        """The backend for the UNet and the ControlNet."""
        self._arrange(runtime)
        return self.tuned if runtime.tuned else self.plain

    def converter(self, runtime: Runtime, pulse: Pulse) -> Vae:
        """The VAE."""
        self._arrange(runtime)
        return (self.tuned if runtime.tuned_vae else self.plain).vae(runtime, pulse)

    def merge(self, patch: Patch | None, runtime: Runtime) -> None:
        """Give the UNet a patch, or with None its own weights."""
        self._arrange(runtime)
        self._upsamplers_patched |= any("upsamplers" in name for name in patch or ())
        if patch is None:
            self._merger.restore()
        else:
            self._merger.apply(patch)
        if self._upsamplers_patched:
            self.tuned.refold()

    def _arrange(self, runtime: Runtime) -> None:
        """Move what may wait in host memory to where the runtime wants it."""
        self._merger.keep_on(CPU if runtime.offload else runtime.device)
        if runtime.streamed != self._streamed:
            self._place_controlnet(runtime)
            self.tuned.follow_controlnet()

    def _place_controlnet(self, runtime: Runtime) -> None:
        # Memory may run out half way, and the next attempt must then move the layers again.
        self._streamed: bool | None = None
        _placed(self.controlnet, CPU if runtime.streamed else runtime.device, runtime.storage)
        self._streamed = runtime.streamed


_lock = threading.Lock()
_warm: dict[Hashable, Networks] = {}


@contextmanager
def exclusively(device: torch.device) -> Iterator[None]:
    """Have the networks to oneself. `warm` and `release_memory` are called only inside this."""
    with _lock, torch.no_grad(), cuda.selected(device):
        yield


def warm(files: NetworkFiles, report: Report, runtime: Runtime) -> Networks:
    """The networks, loaded in place of any others unless they already are."""
    key = files, runtime.device, runtime.storage
    if key not in _warm:
        _warm.clear()
        release_memory()
        _warm[key] = Networks(files, runtime, report)
    return _warm[key]


def release_memory() -> None:
    """Give back all the memory that is not weights."""
    for networks in _warm.values():
        networks.tuned.graphs.clear()
    gc.collect()
    torch.cuda.empty_cache()


def unload() -> None:
    """Drop the warm networks. An engine that is still open loads them again."""
    with _lock:
        _warm.clear()
        release_memory()


def _placed(model: Module, device: torch.device, dtype: torch.dtype) -> Module:
    """Move a network one weight at a time, and lay its kernels out channels-last."""
    for layer in model.modules():
        for name, weight in list(layer.named_parameters(recurse=False)):
            layout = torch.channels_last if weight.ndim == 4 else torch.contiguous_format
            moved = weight.to(device, dtype, memory_format=layout)
            setattr(layer, name, torch.nn.Parameter(moved, requires_grad=False))
    return model
