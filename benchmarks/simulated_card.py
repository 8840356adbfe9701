"""Makes torch believe that it has an NVIDIA card, on Linux and with any build of torch."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from torch import Tensor
from torch.nn import functional as F
from triton.runtime.jit import JITFunction

from geotoon.benchmarks.caching_allocator import CachingAllocator
from geotoon.benchmarks.fake_tensors import Activity, CardFault, OnCard
from geotoon.stylize.engines.diffusion import unload
from geotoon.stylize.engines.diffusion.devices import GIB


class Card(NamedTuple):
    """A card, and how much of it the desktop and CUDA's context leave free."""

    name: str
    capability: tuple[int, int]
    gib: float
    free_gib: float


class Simulation(Activity):
    """One card. `installed` replaces `torch.cuda`, and each thread that uses it enters `thread`."""

    def __init__(self, card: Card) -> None:
        super().__init__(CachingAllocator(int(card.free_gib * GIB)))
        self.card, self.free, self.share = card, int(card.free_gib * GIB), 1.0
        self.captures = self.replays = 0
        self._attention = F.scaled_dot_product_attention

    @contextmanager
    def installed(self) -> Iterator[Simulation]:
        _register_device_guard()
        with ExitStack() as stack:
            for name, answer in self._answers().items():
                stack.enter_context(patch.object(torch.cuda, name, answer))
            for owner, name, answer in (
                (torch.backends.cuda, "is_built", lambda: True),
                (F, "scaled_dot_product_attention", self._fused_attention),
                (JITFunction, "run", self._launch_triton),
            ):
                stack.enter_context(patch.object(owner, name, answer))
            stack.callback(unload)
            unload()
            yield self

    @contextmanager
    def thread(self) -> Iterator[None]:
        before = torch._C._only_lift_cpu_tensors()
        # Otherwise `torch.tensor(..., device="cuda")` copies out of sight of the dispatcher.
        torch._C._set_only_lift_cpu_tensors(True)
        try:
            with OnCard(self):
                yield
        finally:
            torch._C._set_only_lift_cpu_tensors(before)

    def set_free(self, size: int) -> None:
        """Have other programs take or return memory, so that this one can have `size` in all."""
        self.free = size
        self.memory.limit = min(size, int(self.share * self.card.gib * GIB))

    def _answers(self) -> dict[str, Any]:
        card, total = self.card, int(self.card.gib * GIB)
        major, minor = card.capability
        properties = SimpleNamespace(
            name=card.name, major=major, minor=minor, total_memory=total, multi_processor_count=28
        )
        stream = SimpleNamespace(wait_stream=lambda other: None)
        return {
            "_lazy_init": lambda: None,
            "is_available": lambda: True,
            "device_count": lambda: 1,
            "get_arch_list": lambda: ["sm_50"],
            "get_device_properties": lambda device: properties,
            "get_device_name": lambda device: card.name,
            "get_device_capability": lambda device: card.capability,
            "mem_get_info": lambda device: (max(self.free - self.memory.reserved, 0), total),
            "memory_reserved": lambda device: self.memory.reserved,
            "get_per_process_memory_fraction": lambda device: self.share,
            "set_per_process_memory_fraction": self._set_share,
            "empty_cache": self.memory.empty_cache,
            "device": lambda device: nullcontext(),
            "current_stream": lambda: stream,
            "Stream": lambda device: stream,
            "stream": lambda stream: patch.object(self, "stream", "side"),
            "CUDAGraph": lambda: _Graph(self),
            "graph": self._capture,
        }

    def _set_share(self, share: float, device: object) -> None:
        self.share = share
        self.set_free(self.free)

    @contextmanager
    def _capture(self, graph: _Graph, pool: _Pool | None, *_: Any, **__: Any) -> Iterator[None]:
        self.memory.empty_cache()
        graph.own_pool = pool = pool or _Pool(self.memory)
        self.captures += 1
        with patch.multiple(self, pool=pool.name, stream="side", captured_inputs=graph.inputs):
            yield

    def _fused_attention(self, query: Tensor, key: Tensor, value: Tensor, **options: Any) -> Tensor:
        """A CPU build of torch would choose the path that holds the whole score matrix."""
        if not query.is_cuda:
            return self._attention(query, key, value, **options)
        for x in (query, key, value):
            aligned = all(n * x.itemsize % 16 == 0 for n in (*x.stride()[:-1], x.shape[-1]))
            if x.stride(-1) != 1 or not aligned:
                raise CardFault(f"No fused attention takes strides of {x.stride()}.")
        fused = torch.ops.aten._scaled_dot_product_efficient_attention
        return fused(query, key, value, None, False, scale=options.get("scale"))[0]

    def _launch_triton(self, *arguments: Any, **options: Any) -> None:
        tensors = [argument for argument in arguments if isinstance(argument, Tensor)]
        if not all(tensor.is_contiguous() for tensor in tensors):
            raise CardFault("A Triton kernel was given a tensor that is not contiguous.")
        self.launch(tensors)


class _Pool:
    """The memory of some graphs, which is theirs until the last of them is dropped."""

    def __init__(self, memory: CachingAllocator) -> None:
        self.name = object()
        memory.live_pools.add(self.name)
        weakref.finalize(self, memory.live_pools.discard, self.name)


class _Graph:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self.inputs = simulation, list[Any]()
        self.own_pool: _Pool | None = None

    def pool(self) -> _Pool | None:
        return self.own_pool

    def replay(self) -> None:
        if any(block() is None for block in self.inputs):
            raise CardFault("A graph was replayed after memory that it reads had been freed.")
        self._simulation.replays += 1
        self._simulation.launches += 1


def _register_device_guard() -> None:
    """Indexing and copying ask for a device's guard, and a CPU build has none for CUDA.

    The meta device's guard does nothing, so it can stand in.
    """
    cuda, meta = 1, 14  # In c10::DeviceType.
    library = ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / "libc10.so"))
    guards = (ctypes.c_void_p * (meta + 1)).in_dll(
        library, "_ZN3c104impl26device_guard_impl_registryE"
    )
    guards[cuda] = guards[cuda] or guards[meta]
