"""Runs torch's operations on a simulated card: tensors there have shapes and memory, no values.

Host tensors stay real, so files, tokenizers and schedules run as they always do. What comes back
from the card is mid-grey, true or zero. torch's own `FakeTensor` is not used because a full-size
job takes it several times as long.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format
from torch.utils._python_dispatch import TorchDispatchMode

from geotoon.benchmarks.caching_allocator import CachingAllocator

aten = torch.ops.aten
DEVICE = torch.device("cuda:0")
ALIASES = (aten._unsafe_view.default,)
"""Views that torch does not declare as such."""


class CardFault(BaseException):
    """What a real card would refuse. It is no `Exception`, so that no fallback can hide it."""


class Form(NamedTuple):
    """All that there is to a tensor without values."""

    shape: tuple[int, ...]
    stride: tuple[int, ...]
    dtype: torch.dtype

    @classmethod
    def of(cls, tensor: Tensor) -> Form:
        return cls(tuple(tensor.shape), tensor.stride(), tensor.dtype)

    def meta(self) -> Tensor:
        return torch.empty_strided(self.shape, self.stride, dtype=self.dtype, device="meta")


class Block:
    """Memory on the card, which is freed with the last tensor that uses it."""

    def __init__(self, card: Activity, size: int) -> None:
        self.pool = card.pool
        if size:
            segment, start = card.memory.allocate(size, card.stream, card.pool)
            weakref.finalize(self, segment.free, start)


class CardTensor(Tensor):
    """A tensor that says it is on the card. Only `OnCard` can work on it."""

    block: Block
    form: Form
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, form: Form, block: Block) -> CardTensor:
        tensor = Tensor._make_wrapper_subclass(
            cls, form.shape, form.stride, dtype=form.dtype, device=DEVICE
        )
        tensor.form, tensor.block = form, block
        return tensor

    @classmethod
    def __torch_dispatch__(cls, op: Any, *others: Any, **options: Any) -> Any:
        raise CardFault(f"{op} was run by a thread that has not entered the simulation.")


class Activity:
    """What has been asked of one card, by any thread."""

    def __init__(self, memory: CachingAllocator) -> None:
        self.memory = memory
        self.launches = self.bytes = 0
        self.stream: object = None
        self.pool: object = None
        """The memory pool of the graph that is being captured, if one is."""
        self.captured_inputs: list[weakref.ref[Block]] = []
        """Memory from outside that pool which the graph reads."""

    def empty(self, form: Form) -> CardTensor:
        return CardTensor(form, Block(self, torch.Size(form.shape).numel() * form.dtype.itemsize))

    def launch(self, tensors: Iterable[Tensor], kernels: int = 1) -> None:
        """Count kernels that together read or write each of these tensors once."""
        self.launches += kernels
        for tensor in tensors:
            if isinstance(tensor, CardTensor):
                shape, stride, dtype = tensor.form
                distinct = torch.Size([size for size, step in zip(shape, stride) if step])
                self.bytes += distinct.numel() * dtype.itemsize
                if self.pool and tensor.block.pool is not self.pool:
                    self.captured_inputs.append(weakref.ref(tensor.block))
            elif tensor.ndim:
                raise CardFault(f"A kernel mixes devices: {tuple(tensor.shape)} is on the host.")

    def synchronise(self) -> None:
        """Have the host wait for the card, as any copy between them does."""
        if self.pool:
            raise CardFault("The host waited for the card during the capture of a graph.")


class OnCard(TorchDispatchMode):
    """Sends this thread's CUDA operations to the simulated card."""

    def __init__(self, activity: Activity) -> None:
        super().__init__()
        self._card = activity

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, card = kwargs or {}, self._card
        target, inputs = kwargs.get("device"), list[Tensor]()
        if CardTensor not in types and getattr(target, "type", "") != "cuda":
            return op(*args, **kwargs)
        if op is aten._local_scalar_dense.default:
            card.synchronise()
            return True if args[0].dtype == torch.bool else 0.0
        if op is aten.copy_.default and args[0].is_cuda != args[1].is_cuda:
            card.synchronise()
            return args[0]
        forms = _infer(op, _described(args, inputs), _described(tuple(kwargs.items()), inputs))
        if op is aten._to_copy.default and target and target.type != args[0].device.type:
            card.synchronise()
            return _on_host(forms) if args[0].is_cuda else card.empty(forms)
        if op.is_view or op in ALIASES:
            return _each(forms, lambda form: CardTensor(form, args[0].block))
        if op._schema.is_mutable:
            # An operation in place reads its first argument too, unless it overwrites it.
            reads = [] if "out" in kwargs or op is aten.copy_.default else inputs[:1]
            card.launch([*inputs, *reads])
            return kwargs.get("out", args[0])
        if op is aten.convolution.default:
            return self._as_cudnn(forms, *args[:3])
        result = _each(forms, card.empty)
        outputs = [result] if isinstance(result, Tensor) else list(result)
        if op is aten.native_group_norm.default:
            # One kernel takes the moments, one makes the scales, and one reads the input again.
            card.launch([*inputs, inputs[0], *outputs], kernels=3)
        elif "empty" not in op.__name__:
            card.launch([*inputs, *outputs])
        return result

    def _as_cudnn(self, form: Form, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """cuDNN gets both tensors channels-last if either is, and torch adds the bias."""
        if x.dtype != weight.dtype:
            raise CardFault(f"A convolution mixes {x.dtype} and {weight.dtype}.")
        last = torch.channels_last in map(suggest_memory_format, (x, weight))
        layout = torch.channels_last if last else torch.contiguous_format

        def laid_out(shape: tuple[int, ...]) -> Tensor:
            meta = torch.empty(shape, dtype=x.dtype, device="meta", memory_format=layout)
            return self._card.empty(Form.of(meta))

        operands = [x, weight]
        for index, operand in enumerate(operands):
            if not operand.is_contiguous(memory_format=layout):
                operands[index] = laid_out(operand.shape)
                self._card.launch([operand, operands[index]])
        self._card.launch([*operands, result := laid_out(form.shape)])
        if bias is not None:
            self._card.launch([result, bias, result])
        return result


def _described(value: Any, tensors: list[Tensor]) -> Any:
    """Arguments as a key, with forms in place of the tensors, which are added to `tensors`."""
    if isinstance(value, Tensor):
        tensors.append(value)
        return value.form if isinstance(value, CardTensor) else Form.of(value)
    if isinstance(value, (list, tuple)):
        return tuple([_described(item, tensors) for item in value])
    return value


@cache
def _infer(op: Any, args: Any, kwargs: Any) -> Any:
    """The forms of an operation's results, from torch's own kernel for the meta device."""

    def on_meta(value: Any) -> Any:
        if isinstance(value, Form):
            return value.meta()
        if isinstance(value, tuple):
            return [on_meta(item) for item in value]
        return torch.device("meta") if isinstance(value, torch.device) else value

    result = op(*on_meta(args), **dict(on_meta(kwargs)))
    return Form.of(result) if isinstance(result, Tensor) else [Form.of(item) for item in result]


def _each(forms: Any, make: Any) -> Any:
    return make(forms) if isinstance(forms, Form) else tuple(map(make, forms))


def _on_host(form: Form) -> Tensor:
    tensor = torch.empty_strided(form.shape, form.stride, dtype=form.dtype)
    return tensor.fill_(128) if form.dtype == torch.uint8 else tensor
