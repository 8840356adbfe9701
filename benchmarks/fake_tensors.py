"""Runs torch's operations on a simulated card: tensors there have shapes and memory, no values.

Host tensors stay real, so files, tokenizers and schedules run as they always do. What comes back
from the card is mid-grey, true or zero.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from geotoon.benchmarks.caching_allocator import CachingAllocator

aten = torch.ops.aten
DEVICE = torch.device("cuda:0")
ALLOCATIONS = ("empty", "new_empty", "_unsafe_view")


class CardFault(BaseException):
    """What a real card would refuse. It is no `Exception`, so that no fallback can hide it."""


class Activity:
    """What has been asked of one card, by any thread."""

    def __init__(self, memory: CachingAllocator) -> None:
        self.memory, self.fake_mode = memory, FakeTensorMode()
        self.launches = self.bytes = self.host_bytes = 0
        self.stream: object = None
        self.pool: object = None
        """The memory pool of the graph that is being captured, if one is."""
        self.captured_inputs: list[weakref.ref[Any]] = []
        """Memory from outside that pool which the graph reads."""
        self._pools: dict[int, object] = {}

    def launch(self, tensors: Iterable[Tensor], kernels: int = 1) -> None:
        """Count kernels that together read or write each of these tensors once."""
        self.launches += kernels
        for tensor in tensors:
            if not tensor.is_cuda and tensor.ndim:
                raise CardFault(f"A kernel was given a host tensor of shape {tuple(tensor.shape)}.")
            distinct = [size for size, step in zip(tensor.shape, tensor.stride()) if step]
            self.bytes += torch.Size(distinct).numel() * tensor.itemsize
            storage = tensor.untyped_storage()
            if self.pool and self._pools.get(storage._cdata, self.pool) is not self.pool:
                self.captured_inputs.append(weakref.ref(storage))

    def transfer(self, tensor: Tensor) -> None:
        """Count a copy to or from the host, which waits for the card."""
        if self.pool:
            raise CardFault("The host waited for the card during the capture of a graph.")
        self.host_bytes += tensor.nbytes

    def hold(self, tensor: Tensor) -> None:
        """Take memory for a tensor, unless it shares another's, until it is dropped."""
        storage = tensor.untyped_storage()
        if (key := storage._cdata) in self._pools or not storage.nbytes():
            return
        segment, start = self.memory.allocate(storage.nbytes(), self.stream, self.pool)
        self._pools[key] = self.pool
        weakref.finalize(storage, lambda: (self._pools.pop(key), segment.free(start)))


class OnCard(TorchDispatchMode):
    """Sends this thread's CUDA operations to the simulated card."""

    def __init__(self, activity: Activity) -> None:
        super().__init__()
        self._card = activity

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if op is torch.ops.prim.device.default:
            return args[0].device if not self._is_fake(args[0]) else op(*args)
        kwargs, card = kwargs or {}, self._card
        inputs = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        target = kwargs.get("device")
        if not any(map(self._is_fake, inputs)) and getattr(target, "type", "") != "cuda":
            return op(*args, **kwargs)
        if op is aten._local_scalar_dense.default:
            card.transfer(args[0])
            return True if args[0].dtype == torch.bool else 0.0
        if op is aten.copy_.default and args[0].is_cuda != args[1].is_cuda:
            card.transfer(args[0])
            return args[0]
        if op is aten._to_copy.default and target and target.type != args[0].device.type:
            return self._move(args[0], kwargs)
        if hosts := [tensor for tensor in inputs if not tensor.is_cuda and tensor.ndim]:
            raise CardFault(
                f"{op} mixes devices: a tensor of {tuple(hosts[0].shape)} is the host's."
            )
        return self._run(op, args, kwargs, inputs)

    def _run(self, op: Any, args: Any, kwargs: Any, inputs: list[Tensor]) -> Any:
        with self._card.fake_mode:
            result = op(*args, **kwargs)
            if op is aten.convolution.default:
                result = self._as_cudnn(result, *args[:3])
        outputs = [leaf for leaf in tree_leaves(result) if self._is_fake(leaf)]
        for output in outputs:
            self._card.hold(output)
        if op is aten.native_group_norm.default:
            # One kernel takes the moments, one makes the scales, and one reads the input again.
            self._card.launch([*inputs, inputs[0], *outputs], kernels=3)
        elif op is aten.copy_.default or "out" in kwargs:
            self._card.launch(inputs)
        elif outputs and not op.is_view and not op.__name__.startswith(ALLOCATIONS):
            self._card.launch([*inputs, *outputs])
        return result

    def _as_cudnn(self, result: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """cuDNN gets both tensors channels-last if either is, and torch adds the bias."""
        if x.dtype != weight.dtype:
            raise CardFault(f"A convolution mixes {x.dtype} and {weight.dtype}.")
        last = torch.channels_last in map(suggest_memory_format, (x, weight))
        layout = torch.channels_last if last else torch.contiguous_format
        for tensor in (x, weight):
            if not tensor.is_contiguous(memory_format=layout):
                self._card.hold(copy := torch.empty_like(tensor, memory_format=layout))
                self._card.launch([tensor, copy])
        self._card.hold(result := torch.empty_like(result, memory_format=layout))
        if bias is not None:
            self._card.launch([result, result])
        return result

    def _move(self, x: Tensor, options: dict[str, Any]) -> Tensor:
        blank = torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device="meta")
        blank = aten._to_copy(blank, **{**options, "device": blank.device})
        self._card.transfer(blank)
        if x.is_cuda:
            host = torch.empty_like(blank, device="cpu")
            return host.fill_(128) if host.dtype == torch.uint8 else host
        moved = FakeTensor(self._card.fake_mode, blank, DEVICE)
        self._card.hold(moved)
        return moved

    @staticmethod
    def _is_fake(value: object) -> bool:
        return isinstance(value, FakeTensor)
