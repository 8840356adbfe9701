"""Starts an engine on this computer, outside QGIS: in this process, or in one for each GPU."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from ..stylize.engines.contract import DEVICES, Engine, EngineRequest
from ..stylize.engines.registry import ENGINES, needs_torch, start, start_in_numpy
from ..stylize.errors import EngineError
from ..stylize.progress import Report, quiet
from .pipe.remote import EnginePool, open_in_own_worker


def open_local_engine(request: EngineRequest, report: Report = quiet) -> Engine:
    """Start an engine. Each is imported only when asked for, as torch takes seconds to load."""
    if not DEVICES.fullmatch(request.device):
        raise EngineError(
            f'There is no device "{request.device}"; use auto, cpu, cuda, cuda:N, cuda:all or mps.'
        )
    if not needs_torch(request, _has_gpu):
        return start_in_numpy(request, report)
    engine = ENGINES[request.engine]
    with needs_extra("diffusion"):
        if request.device != "cuda:all":
            return start(engine.torch, request, report)
        import torch
    # With no GPU, asking for the first one gives the message that says why.
    count = max(torch.cuda.device_count(), 1)
    return open_on_each([f"cuda:{index}" for index in range(count)], request, report)


def open_on_each(devices: Sequence[str], request: EngineRequest, report: Report) -> Engine:
    """Start one worker process for each device, and share the tiles among them."""
    share = request.megapixels / len(devices)
    with ExitStack() as unless_all_start:
        engines = []
        for device in devices:
            own = replace(request, device=device, megapixels=share)
            engines.append(open_in_own_worker(sys.executable, None, own, report))
            unless_all_start.callback(engines[-1].close)
        unless_all_start.pop_all()
    return EnginePool(engines)


def describe_installation() -> dict[str, Any]:
    """What the diffusion engine finds in this environment, as JSON data."""
    with needs_extra("diffusion"):
        from ..stylize.engines.diffusion import describe_devices
    return {"python": sys.version.split()[0], "prefix": sys.prefix, **describe_devices()}


def _has_gpu() -> bool:
    if find_spec("torch") is None:
        return False
    import torch

    return torch.accelerator.is_available()


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise EngineError(
            f"This needs {error.name}, which is not installed; "
            f'run pip install ".[{extra}]" in the GeoToon folder.'
        ) from error
