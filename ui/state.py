"""What the user has chosen. The dock edits it; the toolbar button runs it."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..mapping import settings
from ..mapping.jobs.plan import Choices, plan
from ..mapping.render.area import Shape
from ..mapping.render.frame import Frame
from ..mapping.render.recipe import Recipe
from ..stylize.styles import DEFAULT_STYLE, Style, load_style, style_from_dict


class State(QObject):
    """The style and the choices live in the settings, so they outlast a restart."""

    style_changed = pyqtSignal()
    choices_changed = pyqtSignal()
    library_changed = pyqtSignal()

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._canvas = iface.mapCanvas()
        self.drawn: Shape | None = None

    @property
    def style(self) -> Style:
        saved = settings.STYLE.get()
        return style_from_dict(saved) if saved else load_style(DEFAULT_STYLE)

    def set_style(self, style: Style) -> None:
        settings.STYLE.set(style.to_dict())
        self.style_changed.emit()

    @property
    def choices(self) -> Choices:
        saved = Choices(**settings.CHOICES.get())
        return replace(saved, crisp=tuple(saved.crisp))

    def choose(self, **changes: Any) -> None:
        settings.CHOICES.set(asdict(replace(self.choices, **changes)))
        self.choices_changed.emit()

    def view(self) -> Frame:
        return Frame.of_view(self._canvas.mapSettings())

    def recipe(self, choices: Choices | None = None, drawn: Shape | None = None) -> Recipe:
        view, project = self._canvas.mapSettings(), QgsProject.instance()
        return plan(choices or self.choices, self.style, view, project, drawn or self.drawn)

    def recipe_of_view(self) -> Recipe:
        """The canvas as it is now, whatever area is chosen."""
        return self.recipe(replace(self.choices, area="canvas", resolution="screen"))
