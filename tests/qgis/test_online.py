"""XYZ and WMS layers, from a server on loopback."""

import pytest
from qgis.core import QgsRasterLayer, QgsRectangle

from geotoon.mapping.jobs.job_queue import JobQueue
from geotoon.mapping.jobs.plan import Choices, for_layer, plan
from geotoon.mapping.render import renderer
from geotoon.stylize.errors import Cancelled, SourceError
from geotoon.stylize.styles import load_style
from support.maps import read, view_of
from support.tile_server import tile_server
from support.waiting import wait_until

WORLD = QgsRectangle(-20037508, -20037508, 20037508, 20037508)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(renderer, "RETRY_SECONDS", (0, 0.01, 0.01))
    with tile_server() as server:
        yield server


@pytest.fixture(params=["xyz", "wms"])
def view(request, server, project):
    uri = {
        "xyz": server.xyz(),
        "wms": f"crs=EPSG:3857&format=image/png&layers=green&styles=&url={server.url}/wms",
    }[request.param]
    return view_of([project.addMapLayer(QgsRasterLayer(uri, "Online", "wms"))], WORLD, (512, 512))


@pytest.mark.parametrize("fault", [500, 200, 403, "drop", "json", "empty"])
def test_a_tile_that_keeps_failing_fails_the_job(copy, server, view, fault, tmp_path):
    server.faults = [fault] * 99
    with pytest.raises(SourceError, match=r"127\.0\.0\.1 keeps failing to send tiles"):
        copy(view)
    assert not list(tmp_path.glob("copy*"))


@pytest.mark.parametrize("view", ["wms"], indirect=True)
def test_a_service_exception_fails_the_job(copy, server, view):
    server.faults = ["exception"] * 99
    with pytest.raises(SourceError, match="text/xml in place of an image"):
        copy(view)


@pytest.mark.parametrize("faults", [[], [200], [404], [503, 200]])
def test_a_tile_that_fails_at_first_is_fetched_again(copy, server, view, faults):
    server.faults = list(faults)
    result = copy(view)
    assert (read(result.path)[2:-2, 2:-2] == (0, 160, 0, 255)).all()
    assert not result.notices


@pytest.mark.parametrize("view", ["xyz"], indirect=True)
def test_a_tile_that_does_not_exist_is_a_hole_with_a_warning(copy, server, view):
    server.faults = [404] * 99
    result = copy(view)
    assert read(result.path)[100, 400, 3] == 0
    assert "does not have 1 of this area's tiles" in result.notices[0]


def test_a_cancel_does_not_wait_for_a_stalled_server(server, view, project):
    server.faults, outcomes, queue = ["stall"] * 9, [], JobQueue(project)
    queue.finished.connect(lambda job, outcome: outcomes.append(outcome))
    queue.add(plan(Choices(), load_style("comic"), view, project))
    wait_until(server.stalled.is_set, 30)
    queue.jobs[0].task.cancel()
    # Sooner than QGIS's own network timeout would end it.
    assert isinstance(wait_until(lambda: outcomes, 20)[0], Cancelled)
    queue.close()


@pytest.mark.parametrize("view", ["xyz"], indirect=True)
def test_the_whole_world_at_native_resolution_is_refused_with_a_remedy(copy, view):
    with pytest.raises(SourceError, match=r"past the limit.*130 m per pixel"):
        copy(view, for_layer(Choices(), view.layers()[0]))
