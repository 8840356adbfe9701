"""Set up, repair and remove the engine. Each takes long, and so belongs in a task."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ...execution.pipe.process import WorkerProcess
from ...stylize.engines.registry import ENGINES, downloads, is_interactive, recogniser_of
from ...stylize.errors import EngineError, StyleError
from ...stylize.progress import Report
from ...stylize.styles import Style, style_from_dict
from ...stylize.styles.diffusion import Model
from .. import settings
from ..i18n import tr
from . import host
from .environment import child_environment
from .home import FOLDER, FOUND, OWN_PYTHON, Home, engine_python, private_home
from .machine import Machine
from .prerequisites import check_prerequisites
from .uv import build_environment

AGREED = settings.Setting[list[str]]("agreed_models", [])

QGIS_PROGRAM = re.compile(r"qgis[^/]*\.app/|(^|/)qgis[^/]*$", re.IGNORECASE)


def models_to_agree(style: Style) -> list[Model]:
    """The style's downloads that the user has yet to accept. A cluster fetches its own."""
    if settings.SCHEDULER.get():
        return []
    return [model for model in downloads(style) if model.path not in AGREED.get()]


def install(folder: str, machine: Machine, report: Report, afresh: bool = False) -> None:
    """Build the private environment, or continue to. `afresh` keeps nothing but the models."""
    check_prerequisites(machine)
    home = Home(folder)
    with _without_worker(report):
        home.claim()
        FOLDER.set(folder)
        OWN_PYTHON.set("")
        if afresh:
            home.discard(home.environment, home.cache, home.tools)
        build_environment(home, machine, report)
        _verify(home.python, report)
        home.mark_complete()
        # The engine works without this, and Remove will try again.
        with suppress(OSError):
            home.discard(home.cache)


def adopt(python: Path, report: Report) -> None:
    """Use an environment of the user's, if the worker runs in it. Nothing in it is changed."""
    if QGIS_PROGRAM.search(python.as_posix()):
        raise EngineError(
            tr("{} is part of QGIS; choose the python of a separate environment.").format(python)
        )
    with _without_worker(report):
        _verify(python, report)
        OWN_PYTHON.set(str(python))


def fetch_models(style: Style, report: Report) -> None:
    """Download and load the style's models, by opening its engine once."""
    if models := models_to_agree(style):
        request = host.request_for(style)
        for recogniser in {"", recogniser_of(style)}:
            if ENGINES[(one := replace(request, recogniser=recogniser)).engine].needs_worker:
                host.open_engine(one, report).close()
        AGREED.set([*AGREED.get(), *(model.path for model in models)])


def remove(report: Report) -> None:
    """Delete the private environment and its models."""
    with _without_worker(report):
        report(tr("Removing the engine"), 0.0)
        if home := private_home():
            home.remove()
    FOLDER.set("")
    if engine_python() is None:
        AGREED.set([])
        FOUND.set({})
        with suppress(StyleError):
            if not is_interactive(style_from_dict(settings.STYLE.get())):
                settings.STYLE.set({})


def _verify(python: Path, report: Report) -> None:
    """Start the worker just as a job would, and have it import torch and diffusers."""
    worker = WorkerProcess(python, child_environment())
    try:
        found = worker.call("describe", report=lambda *_: report(tr("Checking the engine"), 0.0))
    finally:
        worker.stop()
    FOUND.set(found.data)


@contextmanager
def _without_worker(report: Report) -> Iterator[None]:
    """Let a running job finish and stop its worker, as Windows cannot change files in use."""
    host.HOST.stop_when_free(report)
    try:
        yield
    except OSError as error:
        raise EngineError(
            tr("Cannot change {} ({}); check that it is writable and has room.").format(
                error.filename or tr("the engine's folder"), error.strerror
            )
        ) from error
