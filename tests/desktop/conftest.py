"""Tests in the real QGIS desktop, under Xvfb, with the plugin installed from its ZIP.

A test that takes the `desktop` fixture is run by a second pytest inside a QGIS of its own.
`@pytest.mark.screen(scale=2, theme="Night Mapping", size=(1920, 1080))` sets up that QGIS.
A test that needs several runs of QGIS takes `launch`, and calls it with functions of its module.
"""

import os
import sys
from pathlib import Path

import pytest

from support.launch import INSIDE, Launcher


@pytest.fixture(scope="session")
def plugin_zip(tmp_path_factory):
    sys.path.insert(0, str(Path(__file__).parents[2] / "scripts"))
    from build_zip import build_zip

    return build_zip(tmp_path_factory.mktemp("zip"))


@pytest.fixture
def launch(request, tmp_path_factory, plugin_zip):
    marker = request.node.get_closest_marker("screen")
    folder = tmp_path_factory.mktemp("desktop")
    return Launcher(folder, plugin_zip, **(marker.kwargs if marker else {}))


@pytest.fixture
def desktop(request):
    if INSIDE not in os.environ:
        yield request.getfixturevalue("launch")
        return
    from support.desktop import Desktop

    driver = Desktop(Path(os.environ[INSIDE]))
    yield driver
    driver.check_for_errors()


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if INSIDE in os.environ or "desktop" not in pyfuncitem.fixturenames:
        return None
    pyfuncitem.funcargs["desktop"].run(f"{pyfuncitem.path}::{pyfuncitem.name}")
    return True
