"""Runs work on the networks, and recovers from what can go wrong on a GPU."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from typing import Callable, TypeVar

import torch
from torch._dynamo.exc import TorchDynamoException

from ...errors import EngineError
from ...progress import Report
from .backends.passes import NotFinite
from .devices import Runtime, is_out_of_memory
from .models.model_files import NetworkFiles
from .networks import Networks, borrow, release_memory

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass
class Runner:
    """Repeats failed work with a more modest runtime."""

    files: NetworkFiles
    runtime: Runtime

    def run(self, work: Callable[[Networks, Runtime], T], report: Report) -> T:
        """Return `work(networks, runtime)`. `report` hears of any loading."""
        runtime = self.runtime
        while True:
            try:
                return self._attempt(work, runtime, report)
            except NotFinite:
                runtime = self._in_float32(runtime)
            except TorchDynamoException as error:
                if not runtime.compiled:
                    raise
                log.warning("Compiling failed, so the engine runs without it: %s", error)
                self.runtime = runtime = replace(runtime, compiled=False)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                runtime = self._smaller(runtime)
            # Only now has the traceback let go of the failed attempt's tensors.
            release_memory()

    def _attempt(
        self, work: Callable[[Networks, Runtime], T], runtime: Runtime, report: Report
    ) -> T:
        with borrow(self.files, runtime, report) as networks:
            return work(networks, runtime)

    def _in_float32(self, runtime: Runtime) -> Runtime:
        """For this work only, so that no tile depends on those before it."""
        if runtime.dtype == torch.float32:
            raise EngineError(
                "The models give values that are not finite, even in float32. Their files may be "
                "damaged, or the style strength too high."
            )
        log.warning("A tile overflowed in %s, and is drawn again in float32.", runtime.dtype)
        return replace(runtime, dtype=torch.float32, graphs=False, compiled=False)

    def _smaller(self, runtime: Runtime) -> Runtime:
        smaller = runtime.smaller()
        if smaller is None:
            raise EngineError(
                f"There is too little free memory on {runtime.device} for this style. Close "
                "other programs that use it, or choose another device or an ink style."
            )
        log.warning("Memory ran out, so the engine goes on %d window(s) at a time.", smaller.batch)
        if runtime.dtype == self.runtime.dtype:
            self.runtime = smaller
        return smaller
