"""Notices the tiles that an online layer failed to fetch, which QGIS draws as silent holes."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from qgis.core import (
    QgsApplication,
    QgsNetworkAccessManager,
    QgsNetworkReplyContent,
    QgsNetworkRequestParameters,
)
from qgis.PyQt.QtCore import QCoreApplication, QEvent, Qt, QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ..i18n import tr
from ..main_thread import on_main_thread

NO_SUCH_TILE = ("HTTP 404", "HTTP 204")
BUSY_SECONDS = 10.0
"""The wait for a server that says "too many requests", and not for how long."""

INITIATOR = QNetworkRequest.Attribute(
    int(QgsNetworkRequestParameters.RequestAttributes.AttributeInitiatorClass)
)
LOGGED_URL = re.compile(r"https?://[^\s\])]+")


class Failure(NamedTuple):
    """Why a request brought no picture, and how many seconds the server asks for."""

    host: str
    reason: str
    retry_after: float = 0.0


class _Listener:
    """Lives on the main thread, whose network manager hears of the replies to every other."""

    def __init__(self, thread: int) -> None:
        self.failures: dict[str, Failure] = {}
        self.logged: set[str] = set()
        self.manager, self._thread = QgsNetworkAccessManager.instance(), thread
        self.manager.finished[QgsNetworkReplyContent].connect(self._note_tile)
        log = QgsApplication.messageLog().messageReceived
        log.connect(self._note_message, Qt.ConnectionType.DirectConnection)

    def note(self, reply: QgsNetworkReplyContent) -> None:
        url = reply.request().url()
        if reason := _fault(reply):
            self.failures[url.toString()] = Failure(url.host(), reason, _retry_after(reply))
        else:
            self.failures.pop(url.toString(), None)

    def close(self) -> None:
        QCoreApplication.sendPostedEvents(self.manager, QEvent.Type.MetaCall)
        self.manager.finished[QgsNetworkReplyContent].disconnect(self._note_tile)
        QgsApplication.messageLog().messageReceived.disconnect(self._note_message)
        for url in map(QUrl, self.logged):
            damaged = Failure(url.host(), tr("an image that cannot be decoded"))
            self.failures.setdefault(url.toString(), damaged)
        for text in self.failures:
            # An error page that is cached would answer the retry too.
            self.manager.cache().remove(QUrl(text))

    def _note_tile(self, reply: QgsNetworkReplyContent) -> None:
        # Tiles are fetched on a thread that the canvas shares. Its faults cost only a retry.
        if "Tile" in _initiator(reply):
            self.note(reply)

    def _note_message(self, message: str, tag: str, *_: object) -> None:
        """Only the log tells of a picture that arrived whole and is damaged."""
        if threading.get_ident() == self._thread and tag == "WMS" and "Content-Type" in message:
            self.logged.update(LOGGED_URL.findall(message)[-1:])


@contextmanager
def failed_requests(cancelled: threading.Event) -> Iterator[dict[str, Failure]]:
    """Collect each URL whose last request failed. The result is complete after the block."""
    thread = threading.get_ident()
    listener = on_main_thread(lambda: _Listener(thread), cancelled)
    own = QgsNetworkAccessManager.instance().finished[QgsNetworkReplyContent]
    with ExitStack() as stack:
        stack.callback(on_main_thread, listener.close, cancelled)
        own.connect(listener.note, Qt.ConnectionType.DirectConnection)
        stack.callback(own.disconnect, listener.note)
        yield listener.failures


def _initiator(reply: QgsNetworkReplyContent) -> str:
    return reply.request().attribute(INITIATOR) or ""


def _header(reply: QgsNetworkReplyContent, name: bytes) -> str:
    return bytes(reply.rawHeader(name)).decode("latin-1").strip()


def _fault(reply: QgsNetworkReplyContent) -> str:
    status = reply.attribute(QNetworkRequest.Attribute.HttpStatusCodeAttribute) or 0
    if status >= 400 or status == 204:
        return f"HTTP {status}"
    if reply.error() != QNetworkReply.NetworkError.NoError:
        return reply.errorString().replace(reply.request().url().toString(), "")
    if status != 200:
        return ""
    kind = _header(reply, b"Content-Type")
    # XML and JSON are errors in answer to a request for a picture, but are how features come.
    wants_picture = "ImageDownload" in _initiator(reply)
    if "html" in kind or (wants_picture and re.search("xml|json|text", kind) and "svg" not in kind):
        return tr("{} in place of an image").format(kind)
    empty = wants_picture and _header(reply, b"Content-Length") == "0"
    return tr("an empty answer") if empty else ""


def _retry_after(reply: QgsNetworkReplyContent) -> float:
    """The header holds seconds or a date."""
    if (text := _header(reply, b"Retry-After")).isdecimal():
        return float(text)
    with suppress(TypeError, ValueError):
        return max(parsedate_to_datetime(text).timestamp() - time.time(), 0.0)
    return BUSY_SECONDS * (
        reply.attribute(QNetworkRequest.Attribute.HttpStatusCodeAttribute) == 429
    )
