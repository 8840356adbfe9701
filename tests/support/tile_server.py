"""An XYZ and WMS server on loopback, whose pictures are green."""

import io
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

CAPABILITIES = """<WMS_Capabilities version="1.3.0" xmlns="http://www.opengis.net/wms"
 xmlns:xlink="http://www.w3.org/1999/xlink"><Service><Name>WMS</Name></Service><Capability>
<Request><GetMap><Format>image/png</Format>
<DCPType><HTTP><Get><OnlineResource xlink:href="{}/wms?"/>
</Get></HTTP></DCPType></GetMap></Request><Layer><Name>green</Name><CRS>EPSG:3857</CRS>
<BoundingBox CRS="EPSG:3857" minx="-2.1e7" miny="-2.1e7" maxx="2.1e7" maxy="2.1e7"/>
</Layer></Capability></WMS_Capabilities>"""


BODIES = {
    "exception": ("text/xml", b"<ServiceExceptionReport/>"),
    "json": ("application/json", b'{"error": "quota"}'),
    "empty": ("image/png", b""),
    "garbage": ("image/png", b"This is no picture."),
}


class Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        query = {key.upper(): value for key, value in parse_qsl(urlsplit(self.path).query)}
        if query.get("REQUEST") == "GetCapabilities":
            return self.answer(
                200, "application/xml", CAPABILITIES.format(self.server.url).encode()
            )
        if not self.server.allows():
            return self.answer(
                429, "text/plain", b"Slow down.", {"Retry-After": self.server.seconds}
            )
        size = int(query.get("WIDTH", 256)), int(query.get("HEIGHT", 256))
        Image.new("RGB", size, (0, 160, 0)).save(png := io.BytesIO(), "PNG")
        picture = png.getvalue()
        if not ((query or self.path.endswith("/1/0.png")) and self.server.faults):
            return self.answer(200, "image/png", picture)
        fault = self.server.faults.pop()
        if fault in BODIES:
            return self.answer(200, *BODIES[fault])
        if fault == "cut":
            return self.answer(200, "image/png", picture[:99], {"Content-Length": len(picture)})
        if fault == "stall":
            self.server.stalled.set()
            self.server.over.wait()
        return None if fault in ("drop", "stall") else self.answer(fault, "text/html", b"No.")

    def answer(self, status, kind, body, headers=()):
        self.send_response(status)
        for name, value in {
            "Content-Type": kind,
            "Content-Length": len(body),
            **dict(headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class TileServer(ThreadingHTTPServer):
    """`faults` are the answers for one tile. It serves at most `quota` tiles in `seconds`."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Tiles)
        self.url, self.faults = f"http://127.0.0.1:{self.server_port}", []
        self.quota, self.seconds, self.served = 10**6, 1, []
        self.stalled, self.over = threading.Event(), threading.Event()

    def allows(self):
        now = time.monotonic()
        if allowed := sum(now - then < self.seconds for then in self.served) < self.quota:
            self.served.append(now)
        return allowed

    def xyz(self, folder="tiles", zooms=(1, 20)):
        url = f"{self.url}/{folder}/{{z}}/{{x}}/{{y}}.png"
        return f"type=xyz&zmin={zooms[0]}&zmax={zooms[1]}&url={url}"


@contextmanager
def tile_server():
    with TileServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()
