"""What the self-check found, kept on disk for each device, design and set of versions."""

from __future__ import annotations

import hashlib
import json
import logging
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import diffusers
import torch

from ...version import VERSION
from .backends.runtime import Runtime

SLOWEST = 0.9
"""A speed ratio under this is slower by more than the noise in so short a timing."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    """One way of running the tuned UNet or VAE, against the plain one."""

    part: str
    kernels: bool
    error: float = 0.0
    """The length of the difference between the results, over that of the plain result."""
    tolerance: float = 0.0
    ratio: float | None = None
    """The plain backend's time over the tuned one's."""
    failure: str = ""

    @property
    def fault(self) -> str:
        """Why it must not be used; empty if it may."""
        if self.failure:
            return f"failed ({self.failure})"
        if not self.error <= self.tolerance:
            return "wrong"
        return "slower" if self.ratio is not None and self.ratio < SLOWEST else ""

    def __str__(self) -> str:
        findings = [] if self.failure else [f"error {self.error:.1e} (limit {self.tolerance:g})"]
        if self.ratio is not None:
            findings.append(f"speed ratio {self.ratio:.2f} to plain")
        name = f"tuned {self.part}{' with Triton kernels' if self.kernels else ''}"
        return f"{name}: {', '.join([*findings, self.fault or 'passed'])}"


@dataclass(frozen=True)
class Verdict:
    """All the trials on one device."""

    device: str
    trials: tuple[Trial, ...]

    def allow(self, runtime: Runtime) -> Runtime:
        """The runtime without whatever did not pass."""
        # One switch serves both networks, so a fault in either's kernels turns them all off.
        kernels = runtime.kernels and not any(t.fault for t in self.trials if t.kernels)
        passed = {t.part for t in self.trials if t.kernels == kernels and not t.fault}
        return replace(runtime, kernels=kernels, tuned="UNet" in passed, tuned_vae="VAE" in passed)

    def lines(self) -> list[str]:
        """A sentence for each trial."""
        return [f"{self.device}: {trial}" for trial in self.trials]


def recall(runtime: Runtime, design: Any) -> Verdict | None:
    """The verdict for this runtime and these networks' configurations, if there is one."""
    return _read(_file(runtime, design))


def remember(runtime: Runtime, design: Any, verdict: Verdict) -> None:
    """Keep a verdict. If that fails, the next job checks again."""
    path = _file(runtime, design)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(verdict)), encoding="utf-8")
    except OSError as error:
        log.warning("The self-check's verdict cannot be kept: %s", error)


def remembered() -> list[str]:
    """Every trial on record for the versions now installed."""
    found = filter(None, map(_read, _files()))
    return [line for verdict in found for line in verdict.lines()]


def forget_verdicts() -> None:
    """Have every device checked again on its next use."""
    for path in _files():
        with suppress(OSError):
            path.unlink()


def _read(path: Path) -> Verdict | None:
    try:
        data = json.loads(path.read_bytes())
        verdict = Verdict(data["device"], tuple(Trial(**trial) for trial in data["trials"]))
        verdict.lines()
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return verdict


def _file(runtime: Runtime, design: Any) -> Path:
    settings = runtime.tuned, runtime.kernels, runtime.graphs, runtime.streamed, runtime.least_head
    return _folder() / f"{_versions()}-{_digest([str(runtime), settings, design])}.json"


def _files() -> list[Path]:
    return sorted(_folder().glob(f"{_versions()}-*.json"))


def _folder() -> Path:
    return Path(torch.hub.get_dir()).with_name("geotoon-checks")


def _versions() -> str:
    versions = [VERSION, torch.__version__, diffusers.__version__]
    for name in ("triton", "triton-windows", "nvidia-cudnn-cu12", "nvidia-cudnn-cu13"):
        with suppress(metadata.PackageNotFoundError):
            versions.append(metadata.version(name))
    return _digest(versions)


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()[:12]
