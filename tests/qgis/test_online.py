"""XYZ and WMS layers, from a server on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from qgis.core import QgsRasterLayer, QgsRectangle
from qgis.PyQt.QtCore import QBuffer
from qgis.PyQt.QtGui import QColor, QImage

from geotoon.mapping.jobs.job_queue import JobQueue
from geotoon.mapping.jobs.plan import Choices, for_layer, plan
from geotoon.mapping.render import renderer
from geotoon.stylize.errors import Cancelled, SourceError
from geotoon.stylize.styles import load_style
from support.maps import read, view_of
from support.waiting import wait_until

WORLD = QgsRectangle(-20037508, -20037508, 20037508, 20037508)
CAPABILITIES = """<WMS_Capabilities version="1.3.0" xmlns="http://www.opengis.net/wms"
 xmlns:xlink="http://www.w3.org/1999/xlink"><Service><Name>WMS</Name></Service><Capability>
<Request><GetMap><Format>image/png</Format>
<DCPType><HTTP><Get><OnlineResource xlink:href="{}/wms?"/>
</Get></HTTP></DCPType></GetMap></Request><Layer><Name>green</Name><CRS>EPSG:3857</CRS>
<BoundingBox CRS="EPSG:3857" minx="-2.1e7" miny="-2.1e7" maxx="2.1e7" maxy="2.1e7"/>
</Layer></Capability></WMS_Capabilities>"""


class Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        query = {key.upper(): value for key, value in parse_qsl(urlsplit(self.path).query)}
        if query.get("REQUEST") == "GetCapabilities":
            return self.answer(
                200, "application/xml", CAPABILITIES.format(self.server.url).encode()
            )
        if (query or self.path == "/1/1/0.png") and self.server.faults:
            fault = self.server.faults.pop()
            if fault == "exception":
                return self.answer(200, "text/xml", b"<ServiceExceptionReport/>")
            if fault == "stall":
                self.server.stalled.set()
                self.server.over.wait()
            return None if fault in ("drop", "stall") else self.answer(fault, "text/html", b"No.")
        image = QImage(
            int(query.get("WIDTH", 256)), int(query.get("HEIGHT", 256)), QImage.Format.Format_RGB32
        )
        image.fill(QColor(0, 160, 0))
        image.save(png := QBuffer(), "PNG")
        return self.answer(200, "image/png", bytes(png.data()))

    def answer(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(renderer, "RETRY_SECONDS", (0, 0.01, 0.01))
    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        server.url, server.faults = f"http://127.0.0.1:{server.server_port}", []
        server.stalled, server.over = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture(params=["xyz", "wms"])
def view(request, server, project):
    uri = {
        "xyz": f"type=xyz&zmin=1&zmax=20&url={server.url}/{{z}}/{{x}}/{{y}}.png",
        "wms": f"crs=EPSG:3857&format=image/png&layers=green&styles=&url={server.url}/wms",
    }[request.param]
    return view_of([project.addMapLayer(QgsRasterLayer(uri, "Online", "wms"))], WORLD, (512, 512))


@pytest.mark.parametrize("fault", [500, 200, 403, "drop"])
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
    wait_until(server.stalled.is_set)
    queue.jobs[0].task.cancel()
    # Sooner than QGIS's own network timeout would end it.
    assert isinstance(wait_until(lambda: outcomes, 20)[0], Cancelled)
    queue.close()


@pytest.mark.parametrize("view", ["xyz"], indirect=True)
def test_the_whole_world_at_native_resolution_is_refused_with_a_remedy(copy, view):
    with pytest.raises(SourceError, match=r"past the limit.*130 m per pixel"):
        copy(view, for_layer(Choices(), view.layers()[0]))
