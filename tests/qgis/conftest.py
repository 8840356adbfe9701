"""Tests on real QGIS, without its desktop."""

import gc
import os

import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsSettings,
)
from qgis.PyQt.QtCore import QSettings

from geotoon.stylize.pipeline.destination import free_name
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from support.pictures import Plain, as_pixels


@pytest.fixture(scope="session")
def application(tmp_path_factory):
    profile = str(tmp_path_factory.mktemp("profile"))
    os.environ.update(QT_QPA_PLATFORM="offscreen", PROJ_NETWORK="OFF", XDG_CACHE_HOME=profile)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, profile)
    app = QgsApplication([], True, profile)
    app.initQgis()
    yield app
    # Layers that outlive their providers crash the interpreter as it leaves.
    gc.collect()
    app.exitQgis()


@pytest.fixture(autouse=True)
def project(application, tmp_path):
    """An empty project and fresh settings, with results going to `tmp_path`/out."""
    from geotoon.mapping import settings

    QgsSettings().remove("geotoon")
    settings.OUTPUT_FOLDER.set(str(tmp_path / "out"))
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture
def plain_engine(monkeypatch):
    """Every job of the plugin runs on an engine that changes nothing."""
    from geotoon.mapping.jobs import job_queue

    engine = Plain()
    monkeypatch.setattr(job_queue, "open_engine", engine.open)
    monkeypatch.setattr(job_queue, "request_for", as_pixels)
    return engine


@pytest.fixture
def copy(project, plain_engine, tmp_path):
    """Runs a view, with some choices, through that engine into a new file."""
    from geotoon.mapping.jobs.job_queue import draw_map
    from geotoon.mapping.jobs.plan import Choices, plan
    from geotoon.mapping.render.map_source import MapSource

    def run(view, choices=None, drawn=None, **changes):
        recipe = plan(choices or Choices(**changes), load_style("comic"), view, project, drawn)
        return draw_map(MapSource(recipe, project), free_name(tmp_path / "copy.tif"), quiet)

    return run


@pytest.fixture
def run(project, tmp_path):
    """Runs an algorithm of Processing, and returns its OUTPUT."""
    from geotoon.mapping.processing import Provider

    registry, provider = QgsApplication.processingRegistry(), Provider()
    registry.addProvider(provider)

    def run(algorithm, **parameters):
        if isinstance(algorithm, str):
            algorithm = registry.createAlgorithmById(f"geotoon:{algorithm}")
        context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
        context.setProject(project)
        parameters = {"OUTPUT": str(tmp_path / "out.tif"), **parameters}
        outputs, succeeded = algorithm.run(parameters, context, feedback)
        context.temporaryLayerStore().removeAllMapLayers()
        if not succeeded:
            raise QgsProcessingException(feedback.textLog())
        return outputs.get("OUTPUT")

    yield run
    registry.removeProvider(provider)


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """A pretend installer."""
    from support.installer import staged

    with staged(tmp_path, monkeypatch) as pretend:
        yield pretend
