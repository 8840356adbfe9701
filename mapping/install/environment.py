"""The environment variables of a child process: the user's, without those of QGIS."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyFactory, QNetworkProxyQuery

from . import download
from .home import OWN_PYTHON, private_home

DROPPED = ("PYTHON", "__PYVENV", "VIRTUAL_ENV", "CONDA_", "PROJ_", "GDAL_", "QT_", "DYLD_")

PATH_LISTS = (
    "PATH",
    "LD_LIBRARY_PATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
)
"""These are filtered, not dropped: they may lead to the GPU's driver or a firm's certificates."""

QGIS_FOLDER = re.compile(r"(^|[\\/])(qgis|osgeo4w)", re.IGNORECASE)

PROXY_SCHEMES = {
    QNetworkProxy.ProxyType.HttpProxy: "http",
    QNetworkProxy.ProxyType.HttpCachingProxy: "http",
    QNetworkProxy.ProxyType.Socks5Proxy: "socks5h",
}


def child_environment() -> dict[str, str]:
    """The environment for uv and the worker."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(DROPPED)}
    for name in PATH_LISTS:
        if kept := [p for p in variables.pop(name, "").split(os.pathsep) if _worth_keeping(p)]:
            variables[name] = os.pathsep.join(kept)
    for name, value in _proxy_variables().items():
        # Clients disagree on which spelling wins, so only one may remain.
        variables.pop(name.lower(), None)
        variables[name] = value
    if (home := private_home()) and not OWN_PYTHON.get():
        variables["HF_HUB_CACHE"] = str(home.models)
    return variables


def _worth_keeping(path: str) -> bool:
    if (root := os.environ.get("OSGEO4W_ROOT")) and Path(path).is_relative_to(root):
        return False
    return os.path.exists(path) and not QGIS_FOLDER.search(path)  # noqa: PTH110 - never raises


def proxy_for(url: QUrl) -> QNetworkProxy:
    """QGIS's proxy, with any stored credentials. A system's proxy script is asked about the URL."""
    manager = QgsNetworkAccessManager.instance()
    if not manager.useSystemProxy():
        return manager.fallbackProxy()
    return next(
        iter(QNetworkProxyFactory.systemProxyForQuery(QNetworkProxyQuery(url))), QNetworkProxy()
    )


def _proxy_variables() -> dict[str, str]:
    """Children know no proxy scripts, so they get the answer for one address on the internet."""
    manager, proxy = QgsNetworkAccessManager.instance(), proxy_for(QUrl(download.RELEASE))
    if proxy.type() not in PROXY_SCHEMES or not proxy.hostName():
        return {}
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    host = f"[{proxy.hostName()}]" if ":" in proxy.hostName() else proxy.hostName()
    url = f"{PROXY_SCHEMES[proxy.type()]}://{login}{host}:{proxy.port()}"
    direct = (QUrl.fromUserInput(entry).host() for entry in manager.noProxyList())
    return {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": ",".join(filter(None, direct))}
