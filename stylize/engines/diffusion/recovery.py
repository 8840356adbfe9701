"""Repeats the one piece of work that failed on a device, with a more modest runtime."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from typing import Callable, Optional, TypeVar

import torch
from torch import Tensor

from ...errors import EngineError, GeoToonError
from .backends.runtime import Runtime
from .devices import is_out_of_memory, too_little_memory
from .networks import release_memory

T = TypeVar("T")
Remedy = Callable[[Runtime], Optional[Runtime]]

log = logging.getLogger(__name__)


@dataclass
class Recovery:
    """Holds a job's runtime, which each piece of work is given and a failure changes for good."""

    runtime: Runtime

    def loading(self, work: Callable[[Runtime], T]) -> T:
        """Load, move or merge weights."""
        return self._run(work, Runtime.smaller, lambda runtime: None)

    def denoising(self, work: Callable[[Runtime], T]) -> T:
        """Evaluate the UNet on one batch."""
        return self._run(work, Runtime.smaller, Runtime.simpler)

    def converting(self, work: Callable[[Runtime], T]) -> T:
        """Encode or decode one image."""
        return self._run(work, Runtime.smaller_vae, Runtime.simpler_vae)

    def _run(self, work: Callable[[Runtime], T], smaller: Remedy, simpler: Remedy) -> T:
        while True:
            try:
                return work(self.runtime)
            except GeoToonError:
                raise
            # Triton, the compiler and a graph's capture fail with errors of every class.
            except Exception as error:
                short = is_out_of_memory(error)
                runtime = (smaller if short else simpler)(self.runtime)
                if runtime is None:
                    if short:
                        raise too_little_memory(self.runtime.device) from error
                    raise
                cause = "Memory ran out" if short else f"The tuned path failed ({summary(error)})"
                changes = {k: v for k, v in vars(runtime).items() if v != vars(self.runtime)[k]}
                log.warning("%s, so the engine goes on with %s.", cause, changes)
                self.runtime = runtime
            # Only now has the traceback let go of the failed attempt's tensors.
            release_memory()


def finite(result: Tensor, dtype: torch.dtype) -> bool:
    """Whether a result computed in `dtype` is finite. In float32, nothing more can be tried."""
    if result.isfinite().all():
        return True
    if dtype == torch.float32:
        raise EngineError(
            "The models give values that are not finite, even in float32. Their files may be "
            "damaged, or the style strength too high."
        )
    return False


def summary(error: Exception) -> str:
    """An error in one line."""
    return f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(".: ")
