"""Waits in Qt's event loop."""

import time

from qgis.PyQt.QtCore import QEventLoop, QTimer


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition, seconds=120):
    """Returns the first true value of the condition."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        pause(5)
    return value
