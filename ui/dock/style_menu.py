"""Saving, sharing and making styles."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QAction, QFileDialog, QInputDialog, QMenu

from ...mapping.file_names import file_stem, with_suffix
from ...mapping.i18n import tr
from ...mapping.library import keep, own_file, remove, share
from ...stylize.engines.registry import abilities
from ...stylize.styles import DEFAULT_STYLE, DiffusionStyle, Style, load_style
from ..bake_dialog import bake_style
from ..message_bar import faults_shown
from ..runner import Runner
from ..state import State
from ..style_edits import is_edited, keep_edits, plain_name
from ..widgets import confirm

STYLE_FILES = "GeoToon (*.json)"


class StyleMenu(QMenu):
    """Acts on the dock's style."""

    def __init__(
        self, iface: QgisInterface, state: State, runner: Runner, try_out: QAction
    ) -> None:
        super().__init__()
        self._iface, self._state, self._runner = iface, state, runner
        self._window = iface.mainWindow()
        self.addAction(try_out)
        self.reset = self._add(tr("Reset the style"), state.reset_style)
        self.addSeparator()
        self._add(tr("Save as…"), self.save)
        self._delete = self._add(tr("Delete"), self.delete)
        self._add(tr("Share as a file…"), self.share)
        self._add(tr("Add from a file…"), self.add_file)
        self.addSeparator()
        self._add(tr("Make from your own LoRA…"), self.from_lora)
        self._bake = self._add(tr("Bake this style…"), self.bake)
        self.aboutToShow.connect(self._enable)

    def save(self) -> None:
        style = self._state.style
        name, accepted = QInputDialog.getText(
            self._window, tr("Save the style"), tr("Name"), text=plain_name(style)
        )
        if accepted and name.strip():
            self._adopt(style.but(name=name.strip()))

    def delete(self) -> None:
        file = own_file(plain_name(self._state.style))
        if file and confirm(self._window, "GeoToon", tr("Delete this style from the gallery?")):
            keep_edits(own := load_style(file), own)
            remove(file)
            self._state.use_from_library(load_style(DEFAULT_STYLE))

    def share(self) -> None:
        style = self._state.style
        suggestion = f"{file_stem(style.name)}.json"
        path, _ = QFileDialog.getSaveFileName(
            self._window, tr("Share the style"), suggestion, STYLE_FILES
        )
        if path:
            share(style, with_suffix(Path(path), ".json"))

    def add_file(self) -> None:
        if path := self._open(tr("Add a style"), STYLE_FILES):
            self._adopt(load_style(path))

    def from_lora(self) -> None:
        path = self._open(tr("A LoRA for Stable Diffusion 1.5"), "LoRA (*.safetensors)")
        if path is None:
            return
        ask = tr("Its trigger words, as given on the page that it came from")
        prompt, accepted = QInputDialog.getText(self._window, tr("Trigger words"), ask)
        if accepted:
            current = self._state.style
            base = current if isinstance(current, DiffusionStyle) else DiffusionStyle()
            self._adopt(base.but(name=path.stem, description="", loras=[str(path)], prompt=prompt))

    def bake(self) -> None:
        if self._runner.ready_for(self._state.style):
            bake_style(self._iface, self._state)

    def _add(self, text: str, act: Callable[[], None]) -> QAction:
        def guarded() -> None:
            with faults_shown(self._iface.messageBar()):
                act()

        return self.addAction(text, guarded)

    def _enable(self) -> None:
        style = self._state.style
        self._delete.setEnabled(own_file(plain_name(style)) is not None)
        self.reset.setEnabled(is_edited(style))
        self._bake.setEnabled(abilities(style).can_be_baked)

    def _open(self, title: str, kinds: str) -> Path | None:
        path, _ = QFileDialog.getOpenFileName(self._window, title, "", kinds)
        return Path(path) if path else None

    def _adopt(self, style: Style) -> None:
        self._state.use_from_library(keep(style))
