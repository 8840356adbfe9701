"""Notices the tiles that an online layer failed to fetch, which QGIS draws as silent holes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsNetworkAccessManager, QgsNetworkReplyContent
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

NOT_FOUND = "HTTP 404"


@contextmanager
def failed_requests() -> Iterator[dict[str, tuple[str, str]]]:
    """Collect the host and the reason of each URL whose last request from this thread failed."""
    failures: dict[str, tuple[str, str]] = {}
    manager = QgsNetworkAccessManager.instance()

    def note(reply: QgsNetworkReplyContent) -> None:
        url = reply.request().url()
        if reason := _fault(reply):
            failures[url.toString()] = url.host(), reason
            # An error page that is cached would answer the retry too.
            manager.cache().remove(url)
        else:
            failures.pop(url.toString(), None)

    finished = manager.finished[QgsNetworkReplyContent]
    finished.connect(note, Qt.ConnectionType.DirectConnection)
    try:
        yield failures
    finally:
        finished.disconnect(note)


def _fault(reply: QgsNetworkReplyContent) -> str:
    status = reply.attribute(QNetworkRequest.Attribute.HttpStatusCodeAttribute) or 0
    if status >= 400:
        return f"HTTP {status}"
    if reply.error() != QNetworkReply.NetworkError.NoError:
        return reply.errorString().replace(reply.request().url().toString(), "")
    kind = bytes(reply.rawHeader(b"Content-Type")).decode("latin-1")
    if status == 200 and kind.startswith(("text/html", "text/xml", "application/vnd.ogc.se_xml")):
        return f"{kind} in place of an image"
    return ""
