"""Copies a job's layers a few at a time, so that a large project does not freeze the window."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import Callable

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import QObject, QTimer

from ...stylize.errors import SourceError
from ...stylize.guides.roles import CORRECTIONS, HEIGHT
from ..i18n import tr
from ..main_thread import on_main_thread
from ..task import as_fault
from .guidance import Guidance
from .guides.map_guides import GuideCopy
from .labels import has_labels, prepare_for_labelling
from .recipe import Recipe
from .snapshot import check_readable, snapshot

SLICE_SECONDS = 0.04

Observer = Callable[[str, QgsMapLayer], None]
"""Sees each layer, with its id in the recipe, as it is copied."""


class LayerCopies(QObject):
    """Begins at once, and hurries if a layer is about to be removed."""

    def __init__(
        self,
        recipe: Recipe,
        project: QgsProject,
        spares: Mapping[str, QgsMapLayer],
        observe: Observer | None = None,
    ) -> None:
        super().__init__()
        self.drawn: list[QgsMapLayer] = []
        self.crisp: list[QgsMapLayer] = []
        self.labelled: list[QgsMapLayer] = []
        self.guides: list[GuideCopy] = []
        self._recipe, self._observe = recipe, observe
        self._guidance, self._guided = recipe.guidance or Guidance(), recipe.guided
        self._styles = project.mapThemeCollection().mapThemeStyleOverrides(recipe.theme)
        self._waiting: deque[tuple[str, QgsMapLayer]] = deque()
        self._fault = ""
        for name in recipe.layers:
            if (layer := project.mapLayer(name)) is None and (layer := spares.get(name)) is None:
                text = tr("A layer that this cartoon is made from is not in the project.")
                raise SourceError(text + " " + tr("Open the project that has it."))
            check_readable(layer)
            self._waiting.append((name, layer))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._copy_some)
        self._copy_some()
        if self._waiting:
            project.layersWillBeRemoved.connect(self.finish)
            self._timer.start()

    def finish(self, *_: object) -> None:
        """Copy all the rest now. Call it on the thread that made this."""
        while self._waiting:
            self._copy_some()

    def wait(self, cancelled: threading.Event) -> None:
        """Return when every copy is there. Safe from any thread."""
        while self._waiting:
            on_main_thread(self._copy_some, cancelled)
        if self._fault:
            raise SourceError(self._fault)

    def _copy_some(self) -> None:
        deadline = time.monotonic() + SLICE_SECONDS
        while self._waiting and time.monotonic() < deadline:
            try:
                self._copy(*self._waiting[0])
            except Exception as error:  # noqa: BLE001 - a timer's boundary: `wait` raises it
                self._fault = str(as_fault(error))
            self._waiting.popleft()
        if not self._waiting:
            self._timer.stop()

    def _copy(self, name: str, layer: QgsMapLayer) -> None:
        recipe, style = self._recipe, self._styles.get(name, "")
        if self._observe:
            self._observe(name, layer)
        copy = snapshot(layer, style)
        # A scale limit is for the canvas, which the job's own scale may be far from.
        if recipe.scale and not copy.isInScaleRange(recipe.scale):
            return
        limited = copy.hasScaleBasedVisibility() and recipe.scale == 0
        copy.setScaleBasedVisibility(limited)
        role = self._guidance.role_of(name)
        if role and self._guided:
            self.guides.append(GuideCopy(copy, role, recipe.labels and not has_labels(copy)))
        elif role and role.role in (HEIGHT, CORRECTIONS):
            return
        elif name in recipe.crisp or (self._guided and name in self._guidance.on_top):
            self.crisp.append(copy)
        else:
            self.drawn.append(copy)
        if recipe.labels and has_labels(copy):
            self.labelled.append(prepare_for_labelling(snapshot(layer, style)))
            self.labelled[-1].setScaleBasedVisibility(limited)
