"""Trains the student on the teacher's tiles, until a given time."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from ....errors import EngineError
from ....progress import Report, quiet
from ....raster.pixels import Pixels
from ...diffusion.devices import choose_runtime
from .out_of_memory import needs_memory
from .patches import Patches
from .student import Student

CPU_BATCH, GPU_BATCH = (4, 48), (16, 64)
"""How many patches, of what side. A CPU gains most from many small steps."""

WARM_UP_STEPS, LEAST_STEPS, MOST_STEPS = 20, 50, 30_000


def train(
    pictures: Sequence[Pixels], options: dict[str, Any], report: Report = quiet
) -> tuple[dict[str, Any], Sequence[Pixels]]:
    """Learn from RGB pictures: source, cartoon, source, cartoon...

    The options are `device`, `until`, the `time.time()` at which to be done, and optionally the
    most `steps`. Returns the `steps` and the `device`, and the weights file as an array of bytes.
    """
    runtime = choose_runtime(options["device"].removesuffix(":all"))
    device = runtime.device
    with needs_memory(device), _half_the_cores():
        student = Student(device, bfloat16=runtime.dtype == torch.bfloat16)
        patches = Patches(pictures, device, *(CPU_BATCH if device.type == "cpu" else GPU_BATCH))
        seconds = options["until"] - time.time()
        steps = _practise(student, patches, seconds, options.get("steps", MOST_STEPS), report)
    file = np.frombuffer(student.to_bytes(), np.uint8)
    return {"steps": steps, "device": str(device)}, [file]


def _practise(student: Student, patches: Patches, seconds: float, most: int, report: Report) -> int:
    """The learning rate falls with the clock, so the weights settle however slow the device."""
    started, steps = time.monotonic(), 0
    while steps < most and (elapsed := time.monotonic() - started) < seconds:
        done = max(elapsed / seconds, steps / most)
        report("Training", done)
        steps += 1
        student.learn(*patches.batch(), pace=min(steps / WARM_UP_STEPS, 1) * (1 - done))
    if steps < min(LEAST_STEPS, most):
        raise EngineError(
            f"The time is too short to bake: it held {steps} steps of training, and it takes "
            f"{LEAST_STEPS}. Allow more minutes; the teacher's tiles are kept."
        )
    return steps


@contextmanager
def _half_the_cores() -> Iterator[None]:
    """Steps are small, so torch's threads stall as soon as another program takes one core."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // 2, 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
