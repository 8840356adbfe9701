"""What for? The answer decides the resolution, and what the main button does."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from qgis.core import QgsProject, QgsUnitTypes
from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtCore import QSignalBlocker
from qgis.PyQt.QtWidgets import QAction, QButtonGroup, QSizePolicy, QToolButton, QWidget

from ...mapping.i18n import tr
from ...mapping.jobs.print_size import DPIS, PAPERS
from ..state import State
from ..widgets import action_button, column, options, question, row, select


class Purpose(NamedTuple):
    """`action` is what the main button does, and `others` are offered beside the settings."""

    label: str
    hint: str
    action: str
    others: tuple[str, ...] = ()
    in_3d: str = ""
    """The action while a 3D view is in use. With none, the purpose is always about the map."""


PURPOSES = {
    "screen": Purpose(
        tr("Screen"), tr("A layer of the map, or a picture for slides."), "run", in_3d="scene_view"
    ),
    "print": Purpose(
        tr("Print"), tr("A layer with enough pixels for a sheet of paper."), "run", ("layout",)
    ),
    "web": Purpose(tr("Web"), tr("Tiles for every zoom, and a page that shows them."), "web_map"),
    "design": Purpose(tr("Design"), tr("SVG or PDF, with layers and live text."), "design"),
    "film": Purpose(
        tr("Film"),
        tr("A flight through a 3D view."),
        "scene_film",
        ("scene_raise", "scene_view"),
        in_3d="scene_film",
    ),
}


def purpose_of(state: State) -> Purpose:
    """The one that is chosen."""
    return PURPOSES.get(state.choices.purpose, PURPOSES["screen"])


class PurposePanel(QWidget):
    """Edits `State.choices`. Each widget is named after the choice that it holds."""

    def __init__(self, state: State, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._state, self._project = state, QgsProject.instance()
        self._group = QButtonGroup(self)
        self.buttons = {name: self._button(name, purpose) for name, purpose in PURPOSES.items()}
        self._others = {
            name: [action_button(actions[other]) for other in purpose.others]
            for name, purpose in PURPOSES.items()
        }
        self.resolution = options(
            {
                "screen": tr("Pixels as on screen"),
                "native": tr("The imagery's own pixels"),
                "custom": tr("Pixels of this size"),
            }
        )
        self.paper = options({paper: paper for paper in PAPERS})
        self.dpi = options({dpi: tr("{} dpi").format(dpi) for dpi in DPIS})
        for key in ("resolution", "paper", "dpi"):
            getattr(self, key).activated.connect(partial(self._store, key))
        self.pixel_size = QgsDoubleSpinBox()
        self.pixel_size.setShowClearButton(False)
        self.pixel_size.setKeyboardTracking(False)
        self.pixel_size.valueChanged.connect(lambda size: state.choose(pixel_size=size))
        others = (button for buttons in self._others.values() for button in buttons)
        self.setLayout(
            column(
                question(tr("3. What for?")),
                row(*self.buttons.values()),
                row(self.resolution, self.pixel_size, self.paper, self.dpi, *others),
            )
        )
        for signal in (self._project.crsChanged, state.choices_changed):
            signal.connect(self._follow)
        self._follow()

    def shut_down(self) -> None:
        self._project.crsChanged.disconnect(self._follow)

    def _button(self, name: str, purpose: Purpose) -> QToolButton:
        button = QToolButton(text=purpose.label, toolTip=purpose.hint, checkable=True)
        button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        button.clicked.connect(partial(self._choose, name))
        self._group.addButton(button)
        return button

    def _choose(self, purpose: str) -> None:
        resolution = self._state.choices.resolution.replace("paper", "screen")
        self._state.choose(
            purpose=purpose, resolution="paper" if purpose == "print" else resolution
        )

    def _store(self, key: str, index: int) -> None:
        self._state.choose(**{key: getattr(self, key).itemData(index)})

    def _follow(self) -> None:
        choices = self._state.choices
        chosen = choices.purpose if choices.purpose in PURPOSES else "screen"
        self.buttons[chosen].setChecked(True)
        for key in ("resolution", "paper", "dpi"):
            select(getattr(self, key), getattr(choices, key))
        in_pixels = chosen not in ("print", "film")
        self.resolution.setVisible(in_pixels)
        self.pixel_size.setVisible(in_pixels and choices.resolution == "custom")
        self.paper.setVisible(chosen == "print")
        self.dpi.setVisible(chosen == "print")
        for name, buttons in self._others.items():
            for button in buttons:
                button.setVisible(name == chosen)
        self._follow_pixel_size(choices.pixel_size)

    def _follow_pixel_size(self, size: float) -> None:
        crs, box = self._project.crs(), self.pixel_size
        with QSignalBlocker(box):
            box.setDecimals(8 if crs.isGeographic() else 3)
            box.setRange(10 ** -box.decimals(), 1e6)
            box.setSuffix(" " + QgsUnitTypes.toAbbreviatedString(crs.mapUnits()))
            box.setValue(size)
