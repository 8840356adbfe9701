"""Chooses the device, and the precision and sizes that suit it."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import torch

from ...errors import EngineError
from .backends.cuda import has_triton
from .backends.runtime import Runtime
from .verdicts import remembered

GIB = 2**30

BLACK_IN_FLOAT16 = re.compile(r"GTX 16\d\d|\bT\d{3,4}\b|MX ?[45]50|CMP 30HX")
"""Turing cards without tensor cores, on which float16 convolutions give NaN."""

NO_MEMORY = re.compile("out of memory|ALLOC_FAILED|can't allocate memory|not enough memory")

HEADROOM = GIB // 8
"""What is left free on a card for the kernels and handles that CUDA loads outside torch's count."""

_caps: dict[torch.device, tuple[float, float]] = {}
"""For each card, the share of its memory that the user allows, and the share last set here."""


def choose_runtime(name: str) -> Runtime:
    """The best settings for a device: auto, cpu, cuda, cuda:N or mps."""
    device = choose_device(name)
    if device.type == "cuda":
        card = torch.cuda.get_device_properties(device)
        dtype = cuda_precision(card.name, (card.major, card.minor))
        # Hopper's attention kernels are faster with heads of 64 than with SD1.5's 40.
        head = 64 if card.major == 9 else 0
        kernels = has_triton() and (card.major, card.minor) >= (7, 5)
        runtime = Runtime(device, torch.float16, dtype, batch=4, band=2**25, graphs=True)
        return replace(runtime, kernels=kernels, least_head=head)
    if device.type == "mps":
        # Batches are unreliable on MPS. Its fused attention has no heads of 40, and the other
        # path builds the whole score matrix.
        return Runtime(device, torch.float16, torch.float16, band=2**22, least_head=64)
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


def claim_memory(device: torch.device) -> int:
    """Cap torch at what a card has free or has already given it, and return that in bytes.

    Without a cap, Windows' driver lends system memory in silence, and the job crawls.
    """
    free, total = torch.cuda.mem_get_info(device)
    now = torch.cuda.get_per_process_memory_fraction(device)
    allowed, ours = _caps.get(device, (now, now))
    allowed = allowed if now == ours else now
    reachable = max(free + torch.cuda.memory_reserved(device) - HEADROOM, 0)
    share = min(reachable / total, allowed)
    torch.cuda.set_per_process_memory_fraction(share, device)
    _caps[device] = allowed, torch.cuda.get_per_process_memory_fraction(device)
    return int(share * total)


def is_out_of_memory(error: Exception) -> bool:
    """Only torch's CUDA allocator has an error class; MPS, cuBLAS and the CPU have messages."""
    return isinstance(error, torch.OutOfMemoryError) or bool(NO_MEMORY.search(str(error)))


def too_little_memory(device: torch.device, free: int = 0, needed: int = 0) -> EngineError:
    """The error for a job that cannot fit."""
    amounts = f": it needs {needed / GIB:.1f} GiB, and {free / GIB:.1f} is free" if needed else ""
    return EngineError(
        f"There is too little free memory on {device} for this style{amounts}. Close other "
        "programs that use it, or choose another device or an ink style."
    )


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
        "self_checks": remembered(),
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
    if index > (last := torch.cuda.device_count() - 1):
        return f"the last GPU is cuda:{last}; choose that or an earlier one"
    major, minor = torch.cuda.get_device_capability(index)
    built = [int(n) for n in re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    if built and major * 10 + minor < min(built):
        return "this torch has no kernels for so old a GPU; install its CUDA 12.6 build"
    return ""
