"""What the user has chosen. The dock edits it; the toolbar button runs it."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..mapping import settings
from ..mapping.i18n import tr
from ..mapping.jobs.plan import Choices, plan
from ..mapping.library import library
from ..mapping.render.area import Shape
from ..mapping.render.frame import Frame
from ..mapping.render.recipe import Recipe
from ..stylize.engines.registry import underpainting
from ..stylize.errors import StyleError
from ..stylize.styles import DEFAULT_STYLE, Style, load_style, style_from_dict
from .message_bar import Level, tell
from .style_edits import MARK, keep_edits, plain_name, with_edits


class State(QObject):
    """The style and the choices live in the settings, and edits to a style in the project."""

    style_changed = pyqtSignal()
    choices_changed = pyqtSignal()
    library_changed = pyqtSignal()

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._canvas = iface.mapCanvas()
        self.drawn: Shape | None = None
        self._undo: list[Style] = []
        self._last_edit = ""
        project = QgsProject.instance()
        self._project_signals = project.cleared, project.readProject
        for signal in self._project_signals:
            signal.connect(self._follow_project)
        self.styles = library()
        """The gallery's, by their files."""
        try:
            self._mark_old_edits()
            underpainting(self.style)
        except StyleError as error:
            # Or else the dock, where another is chosen, could never open again.
            settings.STYLE.set({})
            text = tr("Your last style cannot be used, so {} is chosen. {}")
            tell(iface.messageBar(), text.format(self.style.name, error), Level.Warning)

    def close(self) -> None:
        for signal in self._project_signals:
            signal.disconnect(self._follow_project)

    @property
    def style(self) -> Style:
        saved = settings.STYLE.get()
        return with_edits(style_from_dict(saved) if saved else load_style(DEFAULT_STYLE))

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def set_style(self, style: Style) -> None:
        """Use a style. If it differs from its namesake in the gallery, that is an edit."""
        if original := self._original_of(style):
            keep_edits(original, style)
        settings.STYLE.set((original or style).to_dict())
        self.style_changed.emit()

    def use_from_library(self, style: Style) -> None:
        """Choose a style after the library's files have changed."""
        self.styles = library()
        self.set_style(style)
        self.library_changed.emit()

    def edit_style(self, **changes: Any) -> None:
        """The steps of one slider, with nothing between them, are undone together."""
        before = self.style
        if (what := f"{plain_name(before)} {list(changes)}") != self._last_edit:
            self._undo.append(before)
        self._last_edit = what
        self.set_style(before.but(**changes))

    def undo_edit(self) -> None:
        self._last_edit = ""
        if self._undo:
            self.set_style(self._undo.pop())

    def reset_style(self, *keys: str) -> None:
        """Take back the edits to some keys, or to all."""
        if original := self._original_of(style := self.style):
            self._undo.append(style)
            self._last_edit = ""
            own = {key: getattr(original, key) for key in keys}
            self.set_style(style.but(**own) if keys else original)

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

    def _follow_project(self, *_: object) -> None:
        self.drawn, self._undo, self._last_edit = None, [], ""
        self.style_changed.emit()

    def _mark_old_edits(self) -> None:
        """Version 0.1.0 kept an edited style in the settings, under the plain name."""
        if saved := settings.STYLE.get():
            style = style_from_dict(saved)
            if (original := self._original_of(style)) and original != style:
                settings.STYLE.set(replace(style, name=original.name + MARK).to_dict())

    def _original_of(self, style: Style) -> Style | None:
        styles = {
            other.name: other for other in self.styles.values() if other.engine == style.engine
        }
        return styles.get(style.name) or styles.get(plain_name(style))
