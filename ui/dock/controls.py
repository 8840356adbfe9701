"""Sliders and lists for the current style, made from its declared keys."""

from __future__ import annotations

from dataclasses import Field, fields
from typing import Any, Callable

from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import QSignalBlocker, Qt
from qgis.PyQt.QtWidgets import QComboBox, QGridLayout, QLabel, QSlider, QWidget

from ...mapping.i18n import tr
from ...stylize.styles import Style
from ..state import State
from ..widgets import SPACING, clear, column, row
from .situation import Situation
from .wheel import leave_wheel_to_scrolling

STEPS_PER_UNIT = 100


class StyleControls(QWidget):
    """Rebuilt when the engine changes. It shows only the keys that would change the cartoon."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._kind: type[Style] | None = None
        self._setters: dict[str, Callable[[Any], None]] = {}
        self._situation = Situation()
        self._rows: dict[str, tuple[QWidget, QWidget]] = {}
        self._plain, self._expert = _form(), _form()
        self._group = group = QgsCollapsibleGroupBoxBasic(tr("Expert settings"))
        group.setLayout(self._expert)
        group.setCollapsed(True)
        group.collapsedStateChanged.connect(self._follow)
        self.setLayout(column(self._plain, group, None))
        state.style_changed.connect(self._follow)
        self._follow()

    def show_for(self, situation: Situation) -> None:
        self._situation = situation
        self._follow()

    def _follow(self) -> None:
        style = self._state.style
        if type(style) is not self._kind:
            self._build(style)
        for name, show in self._setters.items():
            show(getattr(style, name))
            for widget in self._rows[name]:
                folded = widget.parent() is self._group and self._group.isCollapsed()
                widget.setVisible(not folded and self._situation.is_affected_by(name, style))

    def _build(self, style: Style) -> None:
        self._kind, self._setters, self._rows = type(style), {}, {}
        for form in (self._plain, self._expert):
            clear(form)
        for key in fields(style):
            if label := key.metadata.get("label"):
                widget = self._slider(key) if "range" in key.metadata else self._list(key)
                widget.setToolTip(tr(key.metadata["help"] or label))
                form = self._expert if key.metadata["expert"] else self._plain
                self._rows[key.name], below = (QLabel(tr(label)), widget), form.rowCount()
                for place, part in enumerate(self._rows[key.name]):
                    form.addWidget(part, below, place)
        leave_wheel_to_scrolling(self)

    def _slider(self, key: Field[Any]) -> QWidget:
        whole = isinstance(key.default, int)
        scale = 1 if whole else STEPS_PER_UNIT
        slider, number = QSlider(Qt.Orientation.Horizontal), QLabel()
        slider.setObjectName(key.name)
        slider.setRange(*(round(end * scale) for end in key.metadata["range"]))
        slider.valueChanged.connect(lambda step: self._change(key.name, step / scale))
        number.setMinimumWidth(number.fontMetrics().horizontalAdvance("00.00"))

        def show(value: float) -> None:
            with QSignalBlocker(slider):
                slider.setValue(round(value * scale))
            number.setText(str(value) if whole else f"{value:.2f}")

        self._setters[key.name] = show
        (pair := QWidget()).setLayout(row(slider, number))
        return pair

    def _list(self, key: Field[Any]) -> QWidget:
        options, box = key.metadata["options"], QComboBox()
        box.setObjectName(key.name)
        box.addItems([tr(o).capitalize() if isinstance(o, str) else f"{o:g}×" for o in options])
        box.activated.connect(lambda index: self._change(key.name, options[index]))

        def show(value: object) -> None:
            # A style file may hold a number that the list does not offer.
            box.setPlaceholderText(f"{value}×")
            box.setCurrentIndex(options.index(value) if value in options else -1)

        self._setters[key.name] = show
        return box

    def _change(self, name: str, value: object) -> None:
        self._state.edit_style(**{name: value})


def _form() -> QGridLayout:
    """Unlike a form layout, it leaves no gap for a hidden row."""
    grid = QGridLayout()
    grid.setVerticalSpacing(SPACING)
    grid.setColumnStretch(1, 1)
    return grid
