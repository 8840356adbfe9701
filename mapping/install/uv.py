"""Has uv build the private environment. It checks each download against its index's checksum."""

from __future__ import annotations

import os
import subprocess  # nosec B404
from contextlib import suppress
from pathlib import Path
from typing import Callable

from ...execution.pipe.process import NO_CONSOLE
from ...stylize.errors import EngineError
from ...stylize.progress import Report
from ..i18n import tr
from .download import fetch_uv, installed_uv
from .environment import child_environment
from .home import REQUIREMENTS, Home, megabytes_in
from .machine import Build, Machine

PYTHON = "3.11"
POLL_SECONDS = 0.5


def build_environment(home: Home, machine: Machine, report: Report) -> None:
    """Install Python and the packages. uv's cache keeps what an interrupted attempt finished."""
    uv = installed_uv() or fetch_uv(machine.platform, home.tools, report)
    # Elsewhere the Python at hand may be QGIS's own, which cannot load torch's libraries.
    origin = [] if machine.platform.startswith("linux") else ["--managed-python"]
    _run(
        [uv, "venv", "--no-project", "--allow-existing", "-p", PYTHON, *origin, home.environment],
        home,
        lambda: report(tr("Installing Python"), 0.0),
    )
    packages = ["-r", str(REQUIREMENTS), *_torch_arguments(machine.build)]
    stage = tr("Downloading PyTorch and other packages")
    _run(
        [uv, "pip", "install", "--no-build", "-p", home.python, *packages],
        home,
        # uv shows progress only to a terminal, but it unpacks into its cache as it downloads.
        lambda: report(stage, min(megabytes_in(home.cache) / machine.build.disk, 1.0)),
    )


def _torch_arguments(build: Build) -> list[str]:
    """Name the exact build, so that a failure cannot end in a silent CPU fallback."""
    folders = filter(None, os.environ.get("UV_FIND_LINKS", "").split(","))
    at_hand = any(any(Path(f).glob(f"torch-{build.version}-*.whl")) for f in folders)
    index = [] if at_hand or not build.backend else ["--torch-backend", build.backend]
    return [f"torch=={build.version}", *index]


def _run(command: list[Path | str], home: Home, tick: Callable[[], None]) -> None:
    own = {"UV_CACHE_DIR": str(home.cache), "UV_PYTHON_INSTALL_DIR": str(home.tools / "python")}
    with home.log.open("wb") as log:
        process = subprocess.Popen(  # nosec B603
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=home.root,
            env={**child_environment(), **own},
            creationflags=NO_CONSOLE,
        )
    try:
        while process.poll() is None:
            tick()
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
    finally:
        process.kill()
        process.wait()
    if process.returncode:
        said = home.log.read_text("utf-8", "replace").rpartition("error: ")[2]
        raise EngineError(
            tr(
                "The installer stopped: {}. Check the connection and the free space, then "
                "continue; finished downloads are kept. The details are in {}."
            ).format(" ".join(said.split())[-300:].rstrip("."), home.log)
        )
