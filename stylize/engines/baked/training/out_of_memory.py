"""Explains a device that has run out of memory."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ....errors import EngineError
from ...diffusion.devices import is_out_of_memory


@contextmanager
def needs_memory(device: torch.device) -> Iterator[None]:
    """The network is tiny, so there is no smaller way to try: another program has the memory."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise EngineError(
            f"There is too little free memory on {device}. Close other programs that use it, or "
            "choose another device."
        ) from error
