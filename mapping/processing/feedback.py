"""Tells Processing of a job's progress, its faults and its outcome."""

from __future__ import annotations

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Callable

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import Qt

from ...stylize.errors import Cancelled, GeoToonError
from ...stylize.progress import Report
from ..i18n import tr


@contextmanager
def reporting_to(feedback: QgsProcessingFeedback, cancel: Callable[[], None]) -> Iterator[Report]:
    """Tell progress, take cancelling, and show faults."""

    def report(stage: str, fraction: float) -> None:
        if feedback.isCanceled():
            raise Cancelled(tr("Cancelled."))
        feedback.setProgress(100 * fraction)

    feedback.canceled.connect(cancel, Qt.ConnectionType.DirectConnection)
    try:
        with as_processing_fault():
            yield report
    finally:
        feedback.canceled.disconnect(cancel)
        # A fault keeps this frame, which would keep the job's layers.
        del cancel


@contextmanager
def as_processing_fault() -> Iterator[None]:
    """Show a fault as Processing does, without a traceback."""
    try:
        yield
    except GeoToonError as error:
        traceback.clear_frames(error.__traceback__)
        raise QgsProcessingException(str(error)) from None


def tell_outcome(feedback: QgsProcessingFeedback, notices: Iterable[str], summary: str) -> None:
    """Log what went otherwise than asked, and then what ran."""
    for notice in notices:
        feedback.pushWarning(notice)
    feedback.pushInfo(summary)
