"""Lets a task use what belongs to QGIS's main thread."""

from __future__ import annotations

import threading
from concurrent.futures import Future, wait
from typing import Any, Callable, TypeVar

from qgis.PyQt.QtCore import QCoreApplication, QObject, Qt, QThread, pyqtSignal, pyqtSlot

from ..stylize.errors import Cancelled

T = TypeVar("T")

POLL_SECONDS = 0.05


class _Messenger(QObject):
    asked = pyqtSignal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.moveToThread(QCoreApplication.instance().thread())
        self.asked.connect(self._answer, Qt.ConnectionType.QueuedConnection)

    @pyqtSlot(object, object)
    def _answer(self, work: Callable[[], Any], answer: Future[Any]) -> None:
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(work())
            except Exception as error:  # noqa: BLE001 - the task that asked raises it
                answer.set_exception(error)


_messengers: list[_Messenger] = []


def on_main_thread(work: Callable[[], T], cancelled: threading.Event) -> T:
    """Do some work there, after the events that are waiting, and return its result."""
    if QThread.currentThread() == QCoreApplication.instance().thread():
        return work()
    if not _messengers:
        _messengers.append(_Messenger())
    answer: Future[T] = Future()
    _messengers[0].asked.emit(work, answer)
    # The main thread may be waiting for this very task to stop.
    while not wait([answer], POLL_SECONDS).done:
        if cancelled.is_set() and answer.cancel():
            raise Cancelled("Cancelled.")
    return answer.result()
