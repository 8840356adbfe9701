"""Notices the tiles that an online layer failed to fetch, which QGIS draws as silent holes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsNetworkAccessManager, QgsNetworkReplyContent
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

NOT_FOUND = "HTTP 404"
IMAGE_REQUEST = re.compile(r"request=Get(Map|Tile)", re.IGNORECASE)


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
    # XML is an error in answer to a request for a map, but is how WFS sends features.
    asked_for_image = IMAGE_REQUEST.search(reply.request().url().query())
    if status == 200 and ("html" in kind or ("xml" in kind and asked_for_image)):
        return f"{kind} in place of an image"
    return ""
