"""The set-up dialog: shows what is missing, and runs the steps that the user agrees to."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Callable

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ...mapping import settings
from ...mapping.i18n import tr
from ...mapping.install import OWN_PYTHON, steps
from ...mapping.install.home import FOLDER, Home, default_folder, free_megabytes, private_home
from ...mapping.install.machine import examine
from ...mapping.task import Task
from ...stylize.engines.registry import abilities
from ...stylize.errors import Cancelled, GeoToonError
from ...stylize.progress import Report
from ...stylize.styles import Style
from ..style_edits import is_edited
from ..widgets import confirm, folder_box, note
from . import wording
from .advanced import AdvancedBox

Role = QDialogButtonBox.ButtonRole
WIDTH_IN_LETTERS = 88


class SetupDialog(QDialog):
    """Closing it hides running work, which goes on in the task manager and brings it back."""

    @classmethod
    def show_for(cls, parent: QWidget, style: Style, close_when_ready: bool) -> None:
        """Wait on the dialog that is still at work, or else on a new one."""
        earlier = parent.window().findChildren(cls)
        working = next((dialog for dialog in earlier if dialog.task), None)
        for dialog in earlier:
            dialog.close()
        dialog = working or cls(parent.window(), style)
        dialog._close_when_ready = close_when_ready
        dialog.exec()

    def __init__(self, parent: QWidget, style: Style) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("GeoToon engine set-up"))
        self._style, self._close_when_ready = style, False
        self._machine = examine()
        self.task: Task | None = None

        self.status, self.space, self.outcome = _label(), _label(), _label()
        self.graphics = _label(wording.graphics(self._machine, style))
        self.downloads = QLabel(wordWrap=True, openExternalLinks=True)
        self.downloads.setFrameShape(QLabel.Shape.StyledPanel)
        self.folder = folder_box(FOLDER.get() or default_folder())
        self.advanced = AdvancedBox()
        self.progress = QProgressBar()
        self._buttons = QDialogButtonBox()
        # With the accepting role, Enter in any field would count as agreement.
        self.agree = self._button(tr("Agree and install"), Role.YesRole, self._set_up)
        self.repair = self._button(tr("Repair"), Role.ResetRole, partial(self._set_up, True))
        self.remove = self._button(tr("Remove…"), Role.ResetRole, self._remove)
        self.stop = self._button(tr("Cancel"), Role.ActionRole, self._stop)
        self.leave = self._button(tr("Close"), Role.RejectRole, self.reject)
        self.repair.setToolTip(tr("Downloads and installs the software again. The models stay."))
        self._lay_out()

        self.folder.fileChanged.connect(self._refresh)
        self.advanced.changed.connect(self._refresh)
        self.advanced.collapsedStateChanged.connect(self._fit, Qt.ConnectionType.QueuedConnection)
        self.finished.connect(self._go_if_idle)
        self._refresh()

    def _button(
        self, text: str, role: QDialogButtonBox.ButtonRole, act: Callable[[], object]
    ) -> QPushButton:
        button = self._buttons.addButton(text, role)
        button.setAutoDefault(False)
        button.clicked.connect(lambda: act())
        return button

    def _lay_out(self) -> None:
        form = QGridLayout()
        form.addWidget(QLabel(tr("Graphics card")), 0, 0, Qt.AlignmentFlag.AlignTop)
        form.addWidget(QLabel(tr("Folder")), 1, 0)
        for row, widget in enumerate((self.graphics, self.folder, self.space)):
            form.addWidget(widget, row, 1)
        form.setColumnStretch(1, 1)
        column = QVBoxLayout(self)
        column.setSpacing(10)
        column.addWidget(self.status)
        column.addWidget(self.downloads)
        column.addLayout(form)
        column.addWidget(self.advanced)
        column.addStretch()
        for widget in (self.outcome, self.progress, self._buttons):
            column.addWidget(widget)
        self.setMinimumWidth(WIDTH_IN_LETTERS * self.fontMetrics().averageCharWidth())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fit()

    def _fit(self) -> None:
        width = max(self.width(), self.minimumWidth())
        self.layout().activate()
        self.resize(width, self.layout().totalHeightForWidth(width))

    @property
    def _lacks_software(self) -> bool:
        home = private_home()
        return not self.advanced.own_python and not (home and home.complete)

    def _refresh(self) -> None:
        busy, own, placed = self.task is not None, self.advanced.own_python, bool(FOLDER.get())
        build = self._machine.build if self._lacks_software else None
        models = steps.models_to_agree(self._style)
        fetching, switching = bool(build or models), own != OWN_PYTHON.get()
        self.status.setText(wording.status(self._machine, self._style, fetching, switching))
        self.downloads.setText(wording.downloads(build, models))
        self.downloads.setVisible(fetching)

        folder = Path(self.folder.filePath())
        needed = (build.disk if build else 0) + sum(model.megabytes for model in models)
        free = free_megabytes(folder)
        # A continued install has already taken some of its room.
        fits = bool(own) or (folder.is_absolute() and (placed or needed < free))
        self.space.setText("" if own else wording.space(Home(folder).root, needed, free))
        self.folder.setEnabled(not (busy or own or placed))
        self.advanced.setEnabled(not busy)

        self.agree.setText(wording.agreement(fetching, bool(build), placed and not own))
        self.agree.setVisible(not busy and (fetching or switching))
        self.agree.setEnabled(fits)
        self.repair.setVisible(placed and not (busy or own))
        self.remove.setVisible(placed and not busy)
        self.stop.setVisible(busy)
        self.progress.setVisible(busy)
        self.outcome.setVisible(bool(self.outcome.text()))
        self.leave.setText(tr("Continue in the background") if busy else tr("Close"))
        self._fit()

    def _set_up(self, afresh: bool = False) -> None:
        own, folder = self.advanced.own_python, self.folder.filePath()
        building = afresh or self._lacks_software or bool(OWN_PYTHON.get())
        style, machine = self._style, self._machine

        def work(report: Report) -> None:
            if own:
                steps.adopt(Path(own), report)
            elif building:
                steps.install(folder, machine, report, afresh)
            if not afresh:
                steps.fetch_models(style, report)

        self._start(work, self._end if afresh else self._become_default)

    def _remove(self) -> None:
        question = tr("Delete the engine and its models? Your styles and cartoons stay.")
        if confirm(self, self.windowTitle(), question):
            self._start(steps.remove, self._end)

    def _start(self, work: Callable[[Report], None], then: Callable[[], None]) -> None:
        self.task = Task(self.windowTitle(), work)
        self.task.progressed.connect(self._show_progress)
        self.task.succeeded.connect(lambda _: then())
        self.task.failed.connect(self._fail)
        # Unloading the plugin ends the task with neither of those signals.
        self.task.taskTerminated.connect(self._go_if_abandoned)
        self._show_progress(tr("Starting"), 0.0)
        self._refresh()
        self.task.start()

    def _stop(self) -> None:
        if self.task:
            self.task.cancel()

    def _show_progress(self, stage: str, fraction: float) -> None:
        self.outcome.setText(stage)
        self.progress.setRange(0, 100 if fraction else 0)
        self.progress.setValue(round(100 * fraction))

    def _become_default(self) -> None:
        """A recogniser is also set up for touch-ups, and edits belong to their project."""
        if abilities(self._style).needs_worker and not is_edited(self._style):
            settings.STYLE.set(self._style.to_dict())
            self._end(tr("{} is now the default style.").format(self._style.name))
        else:
            self._end()
        if self._close_when_ready and not wording.unused_gpu(self._machine):
            self.accept()

    def _fail(self, error: GeoToonError) -> None:
        cancelled = isinstance(error, Cancelled)
        self._end(tr("Cancelled. Finished downloads are kept.") if cancelled else f"⚠ {error}")

    def _end(self, outcome: str = "") -> None:
        self.task, self._close_when_ready = None, self._close_when_ready and self.isVisible()
        self.outcome.setText(outcome)
        self._refresh()
        self.show()

    def _go_if_idle(self) -> None:
        if self.task is None:
            self.deleteLater()

    def _go_if_abandoned(self) -> None:
        if not self.isVisible():
            self.deleteLater()


def _label(text: str = "") -> QLabel:
    label = note(text)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label
