"""All that only an NVIDIA GPU uses: CUDA graphs, the choice of attention, and the compiler."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Callable, NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from . import layers
from .unet import Blocks

MAX_GRAPHS = 8

COMPILE_SECONDS = 78
SAVED_PROCESSOR_SECONDS = 0.7 * 132 / 40
"""Compiling stock diffusers takes 78 s, and saves 0.7 s on a megapixel of 40 steps on an H100.

That card has 132 multiprocessors. Scaling by their count understates the saving on slower ones.
"""


class Recording(NamedTuple):
    """A captured graph, and the memory that it reads and writes."""

    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class Graphs:
    """Replays functions as CUDA graphs, which launch a whole step for the price of one kernel.

    The graphs share one memory pool. That is safe because they run one at a time, and each
    result is copied out before the next replay.
    """

    def __init__(self) -> None:
        self._recordings: dict[Hashable, Recording] = {}

    def run(self, name: Hashable, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        """Return `function(*inputs)`. Functions of one `name` must do the same work."""
        key = name, *((tensor.shape, tensor.dtype) for tensor in inputs)
        if key not in self._recordings:
            if len(self._recordings) == MAX_GRAPHS:
                self.clear()
            self._recordings[key] = self._record(function, [tensor.clone() for tensor in inputs])
        recording = self._recordings[key]
        for static, tensor in zip(recording.inputs, inputs):
            static.copy_(tensor)
        recording.graph.replay()
        return recording.output.clone()

    def clear(self) -> None:
        self._recordings.clear()

    def _record(self, function: Callable[..., Tensor], inputs: list[Tensor]) -> Recording:
        # A first run lets cuDNN and the compiler do what is forbidden during a capture.
        stream = _side_stream(inputs[0].device)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            function(*inputs)
        torch.cuda.current_stream().wait_stream(stream)
        pool = next((other.graph.pool() for other in self._recordings.values()), None)
        graph = torch.cuda.CUDAGraph()
        capture = torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local")
        # A capture that fails does not put the current stream back.
        with torch.cuda.stream(stream), capture:
            output = function(*inputs)
        return Recording(graph, inputs, output)


@contextmanager
def selected(device: torch.device) -> Iterator[None]:
    """Make a GPU current, and prefer cuDNN's attention on the H100 and the B200."""
    if device.type != "cuda":
        yield
        return
    order = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    if torch.cuda.get_device_capability(device)[0] in (9, 10):
        order.insert(0, SDPBackend.CUDNN_ATTENTION)
    with torch.cuda.device(device), sdpa_kernel(order, set_priority=True):
        yield


def has_triton() -> bool:
    """Whether Triton is installed. Torch brings it on Linux, and `triton-windows` on Windows."""
    return find_spec("triton") is not None


def compiling_repays(device: torch.device, megapixels: float, steps: int) -> bool:
    """Whether a job is expected to save more than a cold compilation costs.

    The state of the cache is ignored on purpose: a resumed job must round as it did before.
    """
    if device.type != "cuda" or not has_triton() or megapixels < 2:
        return False
    card = torch.cuda.get_device_properties(device)
    saved = megapixels * steps * SAVED_PROCESSOR_SECONDS / card.multi_processor_count
    return card.major >= 7 and saved > COMPILE_SECONDS


@cache
def compiled_blocks(backend: str = "inductor") -> Blocks:
    """`resnet` and `transformer`, with their norms, activations and sums fused.

    Blocks of one shape share their code, so this compiles far less than a whole UNet would.
    """
    _keep_compiler_cache()
    options: dict[str, Any] = {"backend": backend, "fullgraph": True, "dynamic": False}
    many_shapes = torch._dynamo.config.patch(recompile_limit=128)
    resnet, transformer = (torch.compile(f, **options) for f in (layers.resnet, layers.transformer))
    return Blocks(many_shapes(resnet), many_shapes(transformer))


def _keep_compiler_cache() -> None:
    """Move the cache out of the temporary folder, unless the user has placed it."""
    from torch._inductor.runtime.cache_dir_utils import default_cache_dir

    if os.environ.get("TORCHINDUCTOR_CACHE_DIR") in (None, default_cache_dir()):
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(Path(torch.hub.get_dir()).with_name("inductor"))


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)
