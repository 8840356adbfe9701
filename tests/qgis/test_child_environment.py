"""What uv and the worker inherit from QGIS."""

import json
import os
import subprocess
import venv

import pytest
from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

from geotoon.mapping.install import child_environment

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the pretend programs are scripts")


def test_a_child_sees_nothing_of_qgis_but_keeps_the_drivers(tmp_path, monkeypatch):
    venv.create(tmp_path / "venv", symlinks=True)
    folders = [tmp_path / name for name in ("QGIS 3.44/bin", "GIS/bin", "nvidia")]
    for folder in folders:
        folder.mkdir(parents=True)
    junk = ["PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE", "PROJ_LIB", "PROJ_DATA", "GDAL_DATA"]
    for name in [*junk, "SSL_CERT_FILE"]:
        monkeypatch.setenv(name, "/junk")
    for name in ("PATH", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(name, os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("OSGEO4W_ROOT", str(tmp_path / "GIS"))
    before = dict(os.environ)
    code = "import json, os, sys; print(json.dumps([sys.prefix, dict(os.environ)]))"
    command = [tmp_path / "venv/bin/python", "-c", code]
    prefix, seen = json.loads(subprocess.check_output(command, env=child_environment()))
    assert prefix == str(tmp_path / "venv")
    assert "/junk" not in seen.values()
    assert seen["PATH"] == seen["LD_LIBRARY_PATH"] == str(folders[2])
    assert dict(os.environ) == before


@pytest.mark.parametrize(("kind", "scheme"), [("HttpProxy", "http"), ("Socks5Proxy", "socks5h")])
def test_a_child_gets_the_proxy_of_qgis(kind, scheme, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    manager = QgsNetworkAccessManager.instance()
    before = QNetworkProxy(manager.fallbackProxy())
    proxy = QNetworkProxy(getattr(QNetworkProxy.ProxyType, kind), "127.0.0.1", 8, "a\\b", "c@d")
    manager.setFallbackProxyAndExcludes(proxy, [], ["https://mirror.test/simple", "localhost"])
    seen = child_environment()
    manager.setFallbackProxyAndExcludes(before, [], [])
    assert seen["HTTPS_PROXY"] == f"{scheme}://a%5Cb:c%40d@127.0.0.1:8"
    assert seen["NO_PROXY"] == "mirror.test,localhost"
    assert "https_proxy" not in seen
