"""Finds uv, or fetches its release through QGIS's network settings and checks it."""

from __future__ import annotations

import hashlib
import io
import re
import shutil
import subprocess  # nosec B404
import tarfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO, cast

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QEventLoop, QTimer, QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ...execution.pipe.process import NO_CONSOLE
from ...stylize.errors import EngineError
from ...stylize.progress import Report
from ..i18n import tr

ATTEMPTS = 3
POLL_MILLISECONDS = 100

VERSION = (0, 14, 0)
RELEASE = "https://github.com/astral-sh/uv/releases/download/" + ".".join(map(str, VERSION))
ARCHIVES = {
    "linux-aarch64": "uv-aarch64-unknown-linux-gnu.tar.gz",
    "linux-x86_64": "uv-x86_64-unknown-linux-gnu.tar.gz",
    "macos-arm64": "uv-aarch64-apple-darwin.tar.gz",
    "windows-x86_64": "uv-x86_64-pc-windows-msvc.zip",
}
"""By platform. PyTorch has no current build for any other."""


def installed_uv() -> Path | None:
    """The user's own uv, if it is recent enough."""
    if (program := shutil.which("uv")) is None:
        return None
    said = subprocess.run(  # nosec B603
        [program, "--version"], capture_output=True, creationflags=NO_CONSOLE
    )
    version = tuple(map(int, re.findall(rb"\d+", said.stdout)[:3]))
    return Path(program) if version >= VERSION else None


def fetch_uv(platform: str, folder: Path, report: Report) -> Path:
    """Return the uv program in a folder, downloading it unless it is there."""
    program = folder / ("uv.exe" if platform.startswith("windows") else "uv")
    if not program.exists():
        archive = io.BytesIO(_download(f"{RELEASE}/{ARCHIVES[platform]}", report))
        folder.mkdir(parents=True, exist_ok=True)
        draft = program.with_suffix(".part")
        draft.write_bytes(_program_in(archive, ARCHIVES[platform]))
        draft.chmod(0o700)
        draft.replace(program)
    return program


def _program_in(archive: io.BytesIO, name: str) -> bytes:
    if name.endswith(".zip"):
        return zipfile.ZipFile(archive).read("uv.exe")
    with tarfile.open(fileobj=archive) as files:
        member = next(file for file in files if PurePosixPath(file.name).name == "uv")
        return cast(IO[bytes], files.extractfile(member)).read()


def _download(url: str, report: Report) -> bytes:
    for _ in range(ATTEMPTS):
        (data, fault), (checksum, _) = _get(url, report), _get(f"{url}.sha256", report)
        if checksum.startswith(hashlib.sha256(data).hexdigest().encode()):
            return data
    raise EngineError(
        tr(
            "Cannot download the installer from {} ({}). Check the connection and the proxy "
            "in Settings > Options > Network, or install uv yourself."
        ).format(QUrl(url).host(), fault or tr("it arrived empty or damaged"))
    )


def _get(url: str, report: Report) -> tuple[bytes, str]:
    request = QNetworkRequest(QUrl(url))
    # A damaged answer that is cached would answer the retry too.
    request.setAttribute(QNetworkRequest.Attribute.CacheSaveControlAttribute, False)
    follow = QNetworkRequest.RedirectPolicy.NoLessSafeRedirectPolicy
    request.setAttribute(QNetworkRequest.Attribute.RedirectPolicyAttribute, follow)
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
