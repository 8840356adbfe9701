"""Tests on real QGIS, without its desktop."""

import os

import pytest
from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.PyQt.QtCore import QSettings


@pytest.fixture(scope="session")
def application(tmp_path_factory):
    profile = str(tmp_path_factory.mktemp("profile"))
    os.environ.update(QT_QPA_PLATFORM="offscreen", PROJ_NETWORK="OFF", XDG_CACHE_HOME=profile)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, profile)
    app = QgsApplication([], True, profile)
    app.initQgis()
    yield app
    app.exitQgis()


@pytest.fixture(autouse=True)
def project(application, tmp_path):
    """An empty project and fresh settings, with results going to `tmp_path`/out."""
    from geotoon.mapping import settings

    QgsSettings().remove("geotoon")
    settings.OUTPUT_FOLDER.set(str(tmp_path / "out"))
    yield QgsProject.instance()
    QgsProject.instance().clear()
