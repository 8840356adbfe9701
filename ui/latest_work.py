"""Background work of which only the newest request matters."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..mapping.task import as_fault
from ..stylize.errors import Cancelled, GeoToonError
from ..stylize.progress import Report


class LatestWork(QObject):
    """Runs previews out of sight of the task manager. A new request cancels the one before."""

    done = pyqtSignal(object)
    failed = pyqtSignal(object)
    _ended = pyqtSignal(int, object)

    def __init__(self) -> None:
        super().__init__()
        self._pool = ThreadPoolExecutor(1, "geotoon-preview")
        self._newest = 0
        self._interrupt: Callable[[], None] | None = None
        self._ended.connect(self._deliver)

    def request(
        self, work: Callable[[Report], Any], interrupt: Callable[[], None] | None = None
    ) -> None:
        """`interrupt` ends a wait inside `work` that reports nothing."""
        self.cancel()
        self._interrupt = interrupt
        self._pool.submit(self._run, self._newest, work)

    def cancel(self) -> None:
        self._newest += 1
        if self._interrupt:
            self._interrupt()
        self._interrupt = None

    def close(self) -> None:
        self.cancel()
        self._pool.shutdown(cancel_futures=True)

    def _run(self, number: int, work: Callable[[Report], Any]) -> None:
        def report(stage: str, fraction: float) -> None:
            if number != self._newest:
                raise Cancelled("Cancelled.")

        try:
            report("", 0.0)
            outcome = work(report)
        except Exception as error:  # noqa: BLE001 - the thread's boundary
            outcome = as_fault(error)
        self._ended.emit(number, outcome)

    def _deliver(self, number: int, outcome: Any) -> None:
        if number == self._newest:
            (self.failed if isinstance(outcome, GeoToonError) else self.done).emit(outcome)
