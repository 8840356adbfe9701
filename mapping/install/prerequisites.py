"""What would make the set-up fail, found before anything is downloaded."""

from __future__ import annotations

import base64
import os
import platform
import re
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy

from ...stylize.errors import EngineError
from ..i18n import tr
from . import download
from .environment import proxy_for
from .machine import Machine

VISUAL_CPP = ("vcruntime140.dll", "vcruntime140_1.dll", "msvcp140.dll")
VISUAL_CPP_PAGE = "https://aka.ms/vs/17/release/vc_redist.x64.exe"
DARWIN_OF_MACOS_14 = 23
"""A program that was built for an old macOS is told a false version, but the true kernel."""

PROXY_SECONDS = 10


def system_obstacle(machine: Machine) -> str:
    """Why torch cannot run on this computer, if it cannot."""
    if machine.platform not in download.ARCHIVES:
        return tr("PyTorch has no current build for this kind of computer.")
    system = platform.system()
    if system == "Darwin" and int(platform.release().partition(".")[0]) < DARWIN_OF_MACOS_14:
        return tr("PyTorch needs macOS 14 or later; update macOS.")
    # QGIS has a copy of its own, which the worker does not see.
    root = os.environ.get("SYSTEMROOT") if system == "Windows" else None
    if root and not all(Path(root, "System32", name).exists() for name in VISUAL_CPP):
        text = tr("PyTorch needs Microsoft's Visual C++ runtime; install it from {}.")
        return text.format(VISUAL_CPP_PAGE)
    return ""


def check_prerequisites(machine: Machine) -> None:
    """Refuse a set-up that could not succeed, with the cause and the remedy."""
    if obstacle := system_obstacle(machine):
        raise EngineError(obstacle)
    url = QUrl(download.RELEASE)
    proxy = proxy_for(url)
    if proxy.type() != QNetworkProxy.ProxyType.HttpProxy or not (ways := _sign_in_ways(proxy, url)):
        return
    if "basic" in map(str.lower, ways):
        text = tr(
            "The proxy {} wants a valid user name and password; give them in "
            "Settings > Options > Network."
        )
        raise EngineError(text.format(proxy.hostName()))
    text = tr(
        "The proxy {} wants {} sign-in, which the installer lacks. Use another network, or a "
        "local relay such as Px, or your own Python environment."
    )
    raise EngineError(text.format(proxy.hostName(), " or ".join(ways)))


def _sign_in_ways(proxy: QNetworkProxy, url: QUrl) -> list[str]:
    """What the proxy asks for, if it turns away the only sign-in that uv knows."""
    login = base64.b64encode(f"{proxy.user()}:{proxy.password()}".encode()).decode()
    headers = {"Proxy-Authorization": f"Basic {login}"} if proxy.user() else {}
    connection = HTTPConnection(proxy.hostName(), proxy.port(), timeout=PROXY_SECONDS)
    # Any other fault shows in the download, with its own words.
    with suppress(OSError, HTTPException), closing(connection):
        connection.request("CONNECT", f"{url.host()}:{url.port(443)}", headers=headers)
        if (answer := connection.getresponse()).status == 407:
            offers = answer.headers.get_all("Proxy-Authenticate", [])
            return [re.split(r"[\s,]", offer)[0] for offer in offers]
    return []
