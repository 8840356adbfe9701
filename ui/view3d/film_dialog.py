"""Asks what to film. It is not modal, so that the user can move the camera meanwhile."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Callable

from qgis.core import QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QFile, QSize, Qt
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QPushButton,
    QRadioButton,
    QSpinBox,
)

from ...mapping.i18n import tr
from ...mapping.library import library
from ...mapping.render.frame import crs_text
from ...mapping.results.result_layers import is_result, output_folder
from ...stylize.engines.registry import abilities
from ...stylize.errors import GeoToonError
from ...stylize.film.encoders import SUFFIXES, check_format, ffmpeg
from ...stylize.pipeline.destination import free_name, is_unfinished
from ...stylize.styles import BakedStyle, Style, style_from_dict
from ..bake_dialog import bake_style
from ..message_bar import faults_shown
from ..state import State
from ..style_edits import plain_name
from ..widgets import may_replace, note, row, save_box
from ..words import engine_name
from .camera import Camera
from .film_plan import FilmPlan
from .film_stops import Stops
from .filming import start_film
from .terrain import heights_of
from .views import View

Role = QDialogButtonBox.ButtonRole
SIZES = (640, 360), (960, 540), (1280, 720), (1920, 1080), (3840, 2160), (1080, 1080), (1080, 1920)
DRAWN, AS_IT_IS = range(2)
MOST_SECONDS, RATES = 300, (5, 50)
"""Browsers slow a GIF down if it has more than 50 frames a second."""


class FilmDialog(QDialog):
    """Belongs to one 3D view, and hides when that closes."""

    def __init__(
        self, iface: QgisInterface, view: View, state: State, ready_for: Callable[[Style], bool]
    ) -> None:
        project, crs = QgsProject.instance(), view.mapSettings().crs()
        plan, crs_name = FilmPlan(), crs.authid() or crs_text(crs)
        with faults_shown(iface.messageBar()):
            plan = FilmPlan.of(project)
        super().__init__(iface.mainWindow())
        self.setWindowTitle(tr("Film the 3D view"))
        self._iface, self.view, self._state, self._ready_for = iface, view, state, ready_for
        if plan.crs != crs_name:
            plan = replace(plan, crs=crs_name, orbit=None, stops=(), output="")
        self._plan = plan

        self.orbit = QRadioButton(tr("Orbit what the camera looks at"))
        self.path = QRadioButton(tr("Fly through these positions"))
        self.stops = Stops(view, plan.stops)
        self.path.toggled.connect(self.stops.setVisible)
        self.stops.hide()
        (self.path if plan.stops and not plan.orbit else self.orbit).setChecked(True)
        self.seconds, self.rate, self.sizes = QDoubleSpinBox(), QSpinBox(), QComboBox()
        self.seconds.setRange(0.5, MOST_SECONDS)
        self.seconds.setDecimals(1)
        self.seconds.setSuffix(tr(" s"))
        self.seconds.setValue(plan.seconds)
        self.rate.setRange(*RATES)
        self.rate.setSuffix(tr(" frames a second"))
        self.rate.setValue(plan.rate)
        for size in SIZES:
            self.sizes.addItem("{} × {}".format(*size), QSize(*size))
        self.sizes.setCurrentIndex(max(self.sizes.findData(QSize(*plan.size)), 0))
        first = output_folder(project) / ("Film.mp4" if ffmpeg() else "Film.webp")
        kinds = "MP4 (*.mp4);;WebP (*.webp);;GIF (*.gif)"
        self.file = save_box(plan.output or free_name(first), kinds)
        self.look, self.note = QComboBox(), note()
        self.look.addItems(["", tr("None: the scene is a cartoon already")])
        self.look.setToolTip(tr("Choose another style in GeoToon's dock."))
        self.note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.start, self.resume, self.bake = (
            QPushButton(text) for text in (tr("Film"), tr("Continue the last film"), tr("Bake…"))
        )
        self._lay_out()

        self.start.clicked.connect(self._start)
        self.resume.clicked.connect(self._resume)
        self.bake.clicked.connect(self._bake)
        self.stops.changed.connect(self._keep_stops)
        view.destroyed.connect(self.hide)
        changes = self.path.toggled, self.file.fileChanged, self.sizes.currentIndexChanged
        for signal in (*changes, self.seconds.valueChanged, self.rate.valueChanged):
            signal.connect(self._review)
        self.look.currentIndexChanged.connect(self._review)
        state.style_changed.connect(self._review)

    def showEvent(self, event: QShowEvent) -> None:
        self.look.setCurrentIndex(AS_IT_IS if shows_a_cartoon(self.view) else DRAWN)
        self._review()
        super().showEvent(event)

    def _lay_out(self) -> None:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        buttons.addButton(self.start, Role.AcceptRole)
        for button in (self.resume, self.bake):
            buttons.addButton(button, Role.ActionRole)
        form = QFormLayout(self)
        form.addRow(tr("Camera"), self.orbit)
        form.addRow("", self.path)
        form.addRow("", self.stops)
        form.addRow(tr("Length"), row(self.seconds, self.rate))
        form.addRow(tr("Size"), self.sizes)
        form.addRow(tr("Style"), self.look)
        form.addRow(tr("File"), self.file)
        form.addRow(self.note)
        form.addRow(buttons)
        form.setSizeConstraint(QFormLayout.SizeConstraint.SetFixedSize)
        self.file.setMinimumWidth(48 * self.fontMetrics().averageCharWidth())

    def _style(self) -> Style | None:
        """The dock's. For a diffusion style it is the newest student, if that has been baked."""
        style = self._state.style
        return student_of(style) if abilities(style).can_be_baked else style

    def _asked(self) -> FilmPlan:
        path, size, style = Path(self.file.filePath()), self.sizes.currentData(), self._style()
        camera = Camera.of(self.view).grounded(heights_of(self.view))
        return replace(
            self._plan,
            orbit=camera.pose if self.orbit.isChecked() else None,
            stops=self.stops.poses,
            seconds=self.seconds.value(),
            rate=self.rate.value(),
            size=(size.width(), size.height()),
            output=str(path) if path.suffix.lower() in SUFFIXES else f"{path}.mp4",
            style=style.to_dict() if style and self.look.currentIndex() == DRAWN else {},
        )

    def _review(self) -> None:
        """Say what stands in the way, if anything does."""
        if sip.isdeleted(self.view):
            return
        style, plan, chosen, fault = self._style(), self._asked(), self._state.style, ""
        unbaked = style is None and self.look.currentIndex() == DRAWN
        if unbaked:
            fault = tr("Diffusion is filmed through its baked student, so bake {} first.")
            fault = fault.format(chosen.name)
        elif not Path(plan.output).is_absolute():
            fault = tr("Choose a file for the film.")
        elif not plan.orbit and len(plan.stops) < 2:
            fault = tr("Move the camera in the 3D view, and add at least two positions.")
        else:
            try:
                check_format(Path(plan.output).suffix, *plan.size, round(plan.seconds * plan.rate))
            except GeoToonError as error:
                fault = str(error)
        shown = style or chosen
        self.look.setItemText(DRAWN, f"{shown.name} ({engine_name(shown.engine)})")
        self._say(fault)
        self.start.setEnabled(not fault)
        self.bake.setVisible(unbaked)
        self.resume.setVisible(bool(self._plan.output) and is_unfinished(Path(self._plan.output)))

    def _say(self, text: str) -> None:
        self.note.setText(text)
        self.note.setVisible(bool(text))

    def _keep_stops(self) -> None:
        self._plan = replace(self._plan, stops=self.stops.poses)
        self._plan.keep_in(QgsProject.instance())
        self._review()

    def _start(self) -> None:
        self._film(self._asked())

    def _resume(self) -> None:
        self._film(self._plan)

    def _film(self, plan: FilmPlan) -> None:
        try:
            path = Path(plan.output)
            ready = not plan.style or self._ready_for(style_from_dict(plan.style))
            if ready and may_replace(self, path):
                start_film(self._iface, self.view, plan, QFile.exists(plan.output))
                self._plan = plan
                self.accept()
        except GeoToonError as error:
            self._say(str(error))

    def _bake(self) -> None:
        with faults_shown(self._iface.messageBar()):
            if self._ready_for(self._state.style):
                bake_style(self._iface, self._state)


def shows_a_cartoon(view: View) -> bool:
    """Whether the topmost imagery of a view is one of GeoToon's results."""
    rasters = (layer for layer in view.mapSettings().layers() if isinstance(layer, QgsRasterLayer))
    return is_result(next(rasters, None))


def student_of(teacher: Style) -> Style | None:
    """The newest baked style that has learnt from a diffusion style."""
    origins = {f"Baked from {name}." for name in (teacher.name, plain_name(teacher))}
    students = {
        path: style
        for path, style in library().items()
        if isinstance(style, BakedStyle) and style.description in origins
    }
    return students[max(students, key=lambda path: path.stat().st_mtime)] if students else None
