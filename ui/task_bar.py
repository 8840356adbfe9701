"""A running task in the message bar: its stage, the time left, and Cancel."""

from __future__ import annotations

import html
import time
from functools import partial
from typing import Any, Callable

from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QProgressBar

from ..mapping.i18n import tr
from ..mapping.task import Task
from .message_bar import tell, tell_fault
from .words import duration

Stop = Callable[[], None]


def start_task(
    iface: QgisInterface, task: Task, title: str, then: Callable[[Any], object], *stops: Stop
) -> None:
    """Show a task's progress and any fault. `then` takes its result, and a cancel calls `stops`."""
    TaskBar(iface, task, title)
    for stop in stops:
        task.cancelling.connect(stop)
    task.succeeded.connect(then)
    task.failed.connect(partial(tell_fault, iface.messageBar()))
    task.start()


class TaskBar(QObject):
    """Goes when its task ends."""

    def __init__(self, iface: QgisInterface, task: Task, title: str) -> None:
        super().__init__(task)
        self._bar, self._title = iface.messageBar(), title
        self._item = tell(self._bar, title, buttons={tr("Cancel"): task.cancel})
        self._progress = QProgressBar()
        self._progress.setMaximumWidth(160)
        self._item.layout().insertWidget(self._item.layout().count() - 1, self._progress)
        self._stage, self._since, self._from = "", 0.0, 0.0
        task.progressed.connect(self._update)
        task.succeeded.connect(self._close)
        task.failed.connect(self._close)

    def _update(self, stage: str, fraction: float) -> None:
        if stage != self._stage:
            self._stage, self._since, self._from = stage, time.monotonic(), fraction
        text, elapsed = f"{self._title} · {tr(stage)}", time.monotonic() - self._since
        if elapsed > 1 and fraction > self._from:
            left = elapsed * (1 - fraction) / (fraction - self._from)
            text += " · " + tr("{} left").format(duration(left))
        if not sip.isdeleted(self._item):
            self._item.setText(html.escape(text, quote=False))
            self._progress.setValue(round(100 * fraction))

    def _close(self) -> None:
        if not sip.isdeleted(self._item):
            self._bar.popWidget(self._item)
