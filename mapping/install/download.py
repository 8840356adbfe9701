"""Fetches uv from its wheel, through QGIS's network settings, and checks it."""

from __future__ import annotations

import hashlib
import io
import zipfile
from pathlib import Path

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QEventLoop, QTimer, QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ...stylize.engine import Report
from ...stylize.errors import EngineError
from ..i18n import tr

ATTEMPTS = 3
POLL_MILLISECONDS = 100

_listing = Path(__file__).with_name("uv-wheels.txt").read_text("ascii").splitlines()
WHEELS = dict(line.split() for line in _listing if not line.startswith("#"))
"""By platform. PyTorch has no current build for any other."""


def fetch_uv(platform: str, folder: Path, report: Report) -> Path:
    """Return the uv program in a folder, downloading it unless it is there."""
    url, _, checksum = WHEELS[platform].partition("#sha256=")
    program = folder / checksum[:12] / ("uv.exe" if platform.startswith("windows") else "uv")
    if not program.exists():
        with zipfile.ZipFile(io.BytesIO(_download(url, checksum, report))) as wheel:
            member = next(n for n in wheel.namelist() if n.endswith(f"/scripts/{program.name}"))
            program.parent.mkdir(parents=True, exist_ok=True)
            draft = program.with_suffix(".part")
            draft.write_bytes(wheel.read(member))
        draft.chmod(0o700)
        draft.replace(program)
    return program


def _download(url: str, checksum: str, report: Report) -> bytes:
    for _ in range(ATTEMPTS):
        data, fault = _get(url, report)
        if hashlib.sha256(data).hexdigest() == checksum:
            return data
    raise EngineError(
        tr(
            "Cannot download the installer from {} ({}). Check the connection, and the proxy "
            "in Settings > Options > Network."
        ).format(QUrl(url).host(), fault or tr("it arrived empty or damaged"))
    )


def _get(url: str, report: Report) -> tuple[bytes, str]:
    request = QNetworkRequest(QUrl(url))
    # A damaged answer that is cached would answer the retry too.
    request.setAttribute(QNetworkRequest.Attribute.CacheSaveControlAttribute, False)
    reply, loop = QgsNetworkAccessManager.instance().get(request), QEventLoop()
    try:
        while not reply.isFinished():
            size = reply.header(QNetworkRequest.KnownHeaders.ContentLengthHeader)
            report(tr("Downloading the installer"), reply.bytesAvailable() / size if size else 0)
            QTimer.singleShot(POLL_MILLISECONDS, loop.quit)
            loop.exec()
        if reply.error() != QNetworkReply.NetworkError.NoError:
            return b"", reply.errorString()
        return bytes(reply.readAll()), ""
    finally:
        reply.abort()
        reply.deleteLater()
