"""Speaks through QGIS's message bar. Text stays text, whatever a layer or a file is called."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Callable

from qgis.core import Qgis
from qgis.gui import QgsMessageBar, QgsMessageBarItem
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QPushButton

from ..stylize.errors import Cancelled, GeoToonError

Buttons = Mapping[str, Callable[[], object]]

NAME = "geotoonMessage"
Level = Qgis.MessageLevel
SECONDS = {Level.Success: 8, Level.Info: 8}
"""Other levels, and messages that ask something, stay until they are closed."""


def tell(
    bar: QgsMessageBar,
    text: str,
    level: Qgis.MessageLevel = Level.Info,
    buttons: Buttons | None = None,
) -> QgsMessageBarItem:
    """Show a message. Each button closes it and then acts."""
    item = bar.createMessage("GeoToon", html.escape(text, quote=False))
    item.setObjectName(NAME)
    for label, act in (buttons or {}).items():
        button = QPushButton(label)
        button.clicked.connect(lambda _=False: bar.popWidget(item))
        button.clicked.connect(lambda _=False, act=act: act())
        item.layout().addWidget(button)
    bar.pushWidget(item, level, 0 if buttons and level == Level.Info else SECONDS.get(level, 0))
    return item


def tell_saved(
    bar: QgsMessageBar, text: str, buttons: Buttons | None = None, notices: Iterable[str] = ()
) -> None:
    """Show a success, with any warnings over it."""
    tell(bar, text, Level.Success, buttons)
    for notice in notices:
        tell(bar, notice, Level.Warning)


def opener(path: Path) -> Callable[[], object]:
    """What a button does to open a file or a folder in its usual program."""
    return partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(path)))


def withdraw_all(bar: QgsMessageBar) -> None:
    """Close GeoToon's messages, whose buttons would outlive the plugin."""
    for item in bar.items():
        if item.objectName() == NAME:
            bar.popWidget(item)


def tell_fault(bar: QgsMessageBar, error: GeoToonError) -> None:
    """Show why something failed. The user knows of their own cancel."""
    if not isinstance(error, Cancelled):
        tell(bar, str(error), Level.Warning)


@contextmanager
def faults_shown(bar: QgsMessageBar) -> Iterator[None]:
    """Show a fault of the enclosed code as a message."""
    try:
        yield
    except GeoToonError as error:
        tell_fault(bar, error)
