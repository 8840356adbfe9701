"""Tiles that fail, through the toolbar: a task gets them by another way than a script."""

from qgis.core import QgsRasterLayer, QgsRectangle

from support.maps import read
from support.tile_server import tile_server


def run_on(desktop, uri):
    """The canvas stays frozen, so that only the job asks for tiles."""
    from geotoon.mapping.render import renderer

    renderer.RETRY_SECONDS = 0, 0.01, 0.01
    desktop.use_plain_engine()
    desktop.canvas.freeze()
    desktop.project.removeAllMapLayers()
    desktop.iface.messageBar().clearWidgets()
    layer = desktop.project.addMapLayer(QgsRasterLayer(uri, "Online", "wms"))
    desktop.wait_until(lambda: layer in desktop.canvas.layers())
    desktop.project.setCrs(layer.crs())
    desktop.canvas.setExtent(QgsRectangle(-9e6, 1.1e7, 9e6, 1.9e7))
    desktop.click("run")
    desktop.wait_until(lambda: not desktop.controller.runner.queue.jobs)
    return " ".join(desktop.messages())


def test_a_hole_is_never_passed_off_and_a_quota_is_waited_out(desktop):
    with tile_server() as server:
        for fault in (429, 500, "drop", "cut", "empty", "json", "garbage"):
            if fault == 429:
                server.quota, server.seconds = 0, 0
            server.faults = [fault] * 999
            said = run_on(desktop, server.xyz(fault, (2, 2)))
            assert "keeps failing to send tiles" in said and not desktop.results(), (fault, said)
            server.quota = 999

        server.faults = [404] * 999
        assert "the cartoon has holes" in run_on(desktop, server.xyz(404, (2, 2)))

        server.faults, server.served, server.quota, server.seconds = [], [], 4, 1
        said = run_on(desktop, server.xyz("quota", (3, 3)))
        assert (read(desktop.finish().source())[99:-99] == (0, 160, 0, 255)).all(), said
        assert len(server.served) > 2 * server.quota
