"""What this computer has, and the build of torch that suits it."""

from __future__ import annotations

import platform
import shutil
import subprocess  # nosec B404
import timeit
from contextlib import suppress
from dataclasses import dataclass
from typing import Callable

import numpy as np

from ...execution.pipe.process import NO_CONSOLE
from ..i18n import tr

TORCH = "2.13.0"
"""From 2.15 there is no CUDA 12.6 build, and so none for cards before Turing."""

TILE_FLOP = 421e12
"""The work in one tile of the paper's method."""

CUDA_12_DRIVER, CUDA_13_DRIVER = (528, 33), (580, 0)
MAXWELL, TURING, BLACKWELL = 5.0, 7.5, 10.0


@dataclass(frozen=True)
class Build:
    """A build of torch, and the rough megabytes of a whole environment that has it."""

    backend: str
    """uv's name for the index that has it; empty for PyPI."""
    download: int
    disk: int

    @property
    def version(self) -> str:
        return f"{TORCH}+{self.backend}" if self.backend else TORCH

    @property
    def cuda(self) -> bool:
        return self.backend.startswith("cu")


CPU = Build("cpu", 300, 1200)
APPLE = Build("", 250, 1000)
CUDA_12 = Build("cu126", 3500, 7000)
CUDA_13 = Build("cu130", 3000, 6000)


@dataclass(frozen=True)
class Machine:
    """A platform, and its first graphics card."""

    platform: str
    build: Build = CPU
    card: str = ""
    obstacle: str = ""
    """Why the card cannot be used, and what to do."""


def examine() -> Machine:
    """Look at this computer without loading any GPU library into QGIS."""
    system = platform.system().lower()
    if system == "darwin":
        # Under Rosetta the machine reads as Intel, but the kernel still names its own.
        if "ARM64" in platform.version():
            return Machine("macos-arm64", APPLE, "Apple silicon")
        return Machine("macos-x86_64")
    # Windows on Arm runs x86 programs.
    name = "windows-x86_64" if system == "windows" else f"{system}-{platform.machine()}"
    # Old drivers refuse a query that asks for the capability.
    fields = "name,driver_version"
    card = _ask_driver(f"{fields},compute_cap") or _ask_driver(fields)
    return with_card(name, *card) if card else Machine(name)


def with_card(name: str, card: str, driver: str, capability: str = "") -> Machine:
    """uv's own choice goes by the driver alone, and gives older cards a build without kernels."""
    try:
        version, generation = tuple(map(int, driver.split("."))), float(capability)
    except ValueError:
        version, generation = (0, 0), MAXWELL
    if generation < MAXWELL:
        return Machine(name, CPU, card, tr("It is too old for PyTorch."))
    if generation >= TURING and version >= CUDA_13_DRIVER:
        return Machine(name, CUDA_13, card)
    if generation < BLACKWELL and version >= CUDA_12_DRIVER:
        return Machine(name, CUDA_12, card)
    remedy = tr("Its driver, {}, is too old; update it to version 580 or later.")
    return Machine(name, CPU, card, remedy.format(driver))


def cpu_seconds_per_tile() -> float:
    """An estimate, from the best rate that this processor shows on matrices."""
    side = 512
    matrix = np.eye(side, dtype=np.float32) * side + 1

    def rate(work: Callable[[], object], operations: float) -> float:
        return operations * side**3 / min(timeit.repeat(work, number=1, repeat=10))

    # Inside Debian's QGIS, products go to GSL's unoptimized routine, but inverses do not.
    # NumPy inverts in float64, where an operation costs two.
    product, inverse = rate(lambda: matrix @ matrix, 2), rate(lambda: np.linalg.inv(matrix), 16 / 3)
    return TILE_FLOP / max(product, inverse)


def _ask_driver(fields: str) -> list[str]:
    if tool := shutil.which("nvidia-smi"):
        with suppress(OSError, subprocess.SubprocessError):
            answer = subprocess.check_output(  # nosec B603
                [tool, f"--query-gpu={fields}", "--format=csv,noheader", "--id=0"],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=10,
                creationflags=NO_CONSOLE,
            )
            values = answer.decode(errors="replace").strip().split(", ")
            return values if len(values) == len(fields.split(",")) else []
    return []
