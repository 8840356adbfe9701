"""Chooses the device, and the precision and sizes that suit it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import torch

from ...errors import EngineError

CPU = torch.device("cpu")
GIB = 2**30

BLACK_IN_FLOAT16 = re.compile(r"GTX 16\d\d|\bT\d{3,4}\b|MX ?[45]50|CMP 30HX")
"""Turing cards without tensor cores, on which float16 convolutions give NaN."""

NO_MEMORY = re.compile("out of memory|ALLOC_FAILED|can't allocate memory|not enough memory")

DECODER_BYTES, WINDOW_BYTES = int(0.9 * GIB), GIB // 8
"""Working memory for each byte of precision: to decode the largest tile, and for one window."""

LEAST_BAND = 2**20


@dataclass(frozen=True)
class Runtime:
    """How to evaluate the networks. None of it changes the result beyond rounding."""

    device: torch.device = CPU
    storage: torch.dtype = torch.float32
    """The precision of the weights."""
    dtype: torch.dtype = torch.float32
    """The precision of the arithmetic."""
    batch: int = 1
    band: int = LEAST_BAND
    """How many values the VAE works on at a time."""
    offload: bool = False
    """Keep the weights that a LoRA replaces in host memory."""
    graphs: bool = False
    compiled: bool = False
    least_head: int = 0

    def __str__(self) -> str:
        name = f" ({torch.cuda.get_device_name(self.device)})" if self.device.type == "cuda" else ""
        return f"{self.device}{name}, {str(self.dtype).removeprefix('torch.')}"

    def within(self, free: int) -> Runtime:
        """The fastest variant that should fit in this many bytes."""
        windows = (free // self.dtype.itemsize - DECODER_BYTES) // WINDOW_BYTES
        batch = next((size for size in (4, 2) if size <= windows), 1)
        # The saved weights take up to the room of another eight windows.
        return replace(self, batch=min(batch, self.batch), offload=windows < 12)

    def smaller(self) -> Runtime | None:
        """The next variant to try when memory has run out, if there is one."""
        band = max(self.band // 4, LEAST_BAND)
        smaller = replace(self, batch=max(self.batch // 2, 1), band=band, offload=True)
        if self.batch == 1:
            smaller = replace(smaller, graphs=False, compiled=False)
        return None if smaller == self else smaller


def choose_runtime(name: str) -> Runtime:
    """The best settings for a device: auto, cpu, cuda, cuda:N or mps."""
    device = choose_device(name)
    if device.type == "cuda":
        card = torch.cuda.get_device_properties(device)
        dtype = cuda_precision(card.name, (card.major, card.minor))
        # Hopper's attention kernels are faster with heads of 64 than with SD1.5's 40.
        head = 64 if card.major == 9 else 0
        return Runtime(device, torch.float16, dtype, 4, 2**25, graphs=True, least_head=head)
    if device.type == "mps":
        # Batches are unreliable on MPS.
        return Runtime(device, torch.float16, torch.float16, band=2**22)
    dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    return Runtime(device, dtype, dtype)


def choose_device(name: str) -> torch.device:
    """Resolve a device's name, or say why it cannot be used."""
    if name == "auto":
        usable = (n for n in ("cuda", "mps") if not _obstacle(n))
        name = next(usable, "cpu")
    if obstacle := _obstacle(name):
        raise EngineError(f'The device "{name}" cannot be used: {obstacle}.')
    return torch.device("cuda:0" if name == "cuda" else name)


def cuda_precision(card: str, capability: tuple[int, int]) -> torch.dtype:
    """Float16, except where it gives black images or, before Volta, is no faster."""
    return torch.float32 if capability < (7, 0) or BLACK_IN_FLOAT16.search(card) else torch.float16


def free_memory(device: torch.device) -> int:
    """The bytes that this process can still allocate on a CUDA device."""
    free, total = torch.cuda.mem_get_info(device)
    allowed = int(total * torch.cuda.get_per_process_memory_fraction(device))
    reachable = min(free + torch.cuda.memory_reserved(device), allowed)
    return reachable - torch.cuda.memory_allocated(device)


def is_out_of_memory(error: RuntimeError) -> bool:
    """Only torch's CUDA allocator has an error class; MPS, cuBLAS and the CPU have messages."""
    return isinstance(error, torch.OutOfMemoryError) or bool(NO_MEMORY.search(str(error)))


def has_triton() -> bool:
    """Whether the compiler's GPU back end is installed. Stock torch lacks it on Windows."""
    return find_spec("triton") is not None


def describe_devices() -> dict[str, Any]:
    """What torch can use on this machine, as JSON data."""
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    cards = [torch.cuda.get_device_properties(index) for index in range(count)]
    return {
        "torch": str(torch.__version__),
        "cuda_build": torch.version.cuda,
        "device": str(choose_runtime("auto")),
        "gpus": [
            {
                "name": card.name,
                "memory_gib": round(card.total_memory / GIB, 1),
                "capability": f"{card.major}.{card.minor}",
            }
            for card in cards
        ],
        "cuda_problem": _obstacle("cuda"),
        "triton": has_triton(),
    }


def _obstacle(name: str) -> str:
    """Why a device cannot be used, and what to do; empty if it can."""
    if name == "cpu" or (name == "mps" and torch.backends.mps.is_available()):
        return ""
    if name == "mps":
        return "it needs a Mac with Apple silicon; choose auto or cpu"
    if found := re.fullmatch(r"cuda(?::(0|[1-9][0-9]*))?", name):
        return _cuda_obstacle(int(found[1] or 0))
    return "choose auto, cpu, cuda, cuda:N or mps"


def _cuda_obstacle(index: int) -> str:
    if not torch.backends.cuda.is_built():
        return "this torch is a CPU build; install a CUDA build of torch, or choose cpu"
    if not torch.cuda.is_available():
        return "torch finds no NVIDIA GPU; install or update the NVIDIA driver, or choose cpu"
    if index >= torch.cuda.device_count():
        return (
            f"the last GPU is cuda:{torch.cuda.device_count() - 1}; choose that or an earlier one"
        )
    major, minor = torch.cuda.get_device_capability(index)
    built = [int(n) for n in re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    if built and major * 10 + minor < min(built):
        return "this torch has no kernels for so old a GPU; install its CUDA 12.6 build"
    return ""
