"""Runs work in QGIS's task manager."""

from __future__ import annotations

import traceback
from typing import Any, Callable

from qgis.core import Qgis, QgsApplication, QgsMessageLog, QgsTask
from qgis.PyQt.QtCore import pyqtSignal

from ..stylize.errors import Cancelled, GeoToonError
from ..stylize.progress import Report
from .i18n import tr

STOP_MILLISECONDS = 10_000

# Python would otherwise collect a task that QGIS is still running.
_running: set[Task] = set()


class Task(QgsTask):
    """Calls `work(report)` in the background. Exactly one of `succeeded` and `failed` follows."""

    progressed = pyqtSignal(str, float)
    cancelling = pyqtSignal()
    succeeded = pyqtSignal(object)
    failed = pyqtSignal(object)
    """Carries a `GeoToonError`, which is `Cancelled` if the user stopped the task."""

    def __init__(self, description: str, work: Callable[[Report], Any]) -> None:
        super().__init__(description, QgsTask.Flag.CanCancel)
        self._work = work
        self._result: Any = None
        self._error: GeoToonError = Cancelled("Cancelled.")

    def start(self) -> None:
        _running.add(self)
        QgsApplication.taskManager().addTask(self)

    def run(self) -> bool:
        try:
            self._result = self._work(self._report)
        except Exception as error:  # noqa: BLE001 - the task's boundary: `run` must not raise
            self._error = as_fault(error)
            return False
        return True

    def cancel(self) -> None:
        super().cancel()
        self.cancelling.emit()

    def finished(self, result: bool) -> None:
        _running.discard(self)
        if result:
            self.succeeded.emit(self._result)
        else:
            self.failed.emit(self._error)

    def _report(self, stage: str, fraction: float) -> None:
        if self.isCanceled():
            raise Cancelled("Cancelled.")
        self.setProgress(100 * fraction)
        self.progressed.emit(stage, fraction)


def as_fault(error: Exception) -> GeoToonError:
    """An error fit to show. An unforeseen one goes to the log with its traceback."""
    if isinstance(error, GeoToonError):
        # Its frames hold layers and pixels, which must not outlive the job.
        return type(error)(str(error))
    QgsMessageLog.logMessage(traceback.format_exc(), "GeoToon", Qgis.MessageLevel.Critical)
    return GeoToonError(tr("Unexpected error: {}. The log has the details.").format(repr(error)))


def stop_all_tasks() -> None:
    """Cancel every task and wait for it, with no signal reaching an interface that is going."""
    for task in list(_running):
        task.cancel()
        for signal in (task.progressed, task.succeeded, task.failed):
            if task.receivers(signal):
                signal.disconnect()
        task.waitForFinished(STOP_MILLISECONDS)
