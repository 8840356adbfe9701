"""The layout designer's actions, and web maps from the dock and from Export."""

import json

import numpy as np
from qgis.core import QgsLayoutExporter, QgsLayoutItemLegend, QgsLayoutPoint
from qgis.PyQt.QtWidgets import QAction, QFileDialog

from support.desktop import SAMPLE
from support.layouts import add_layout, make_atlas
from support.maps import add_vector
from support.web_maps import tiles_in

TOWN = SAMPLE.with_name("amsterdam.tif")


def printed(item):
    from geotoon.mapping.render.images import to_pixels

    image = QgsLayoutExporter(item.layout()).renderPageToImage(0, dpi=50)
    return to_pixels(image)[..., :3].astype(int)


def prints_as(item, picture):
    """QGIS smooths a label's edges a few levels differently in some runs."""
    return np.abs(printed(item) - picture).max() <= 8


def test_the_designer_cartoons_an_atlas_and_undoes_it(desktop):
    import qgis.utils

    from geotoon.mapping.layouts.layout_pages import layout_of
    from geotoon.mapping.layouts.map_override import cartoons_in

    ortho = desktop.add_raster(TOWN)
    parts = [ortho.extent().scaled(scale) for scale in (0.8, 0.5)]
    crs = ortho.crs().authid()
    pages = add_vector(
        *(part.asWktPolygon().replace("POLYGON", "Polygon") for part in parts), crs=crs
    )
    add_vector(f"Point({parts[0].center().toString()})".replace(",", " "), label="Here", crs=crs)
    pages.setName("Pages")
    item = add_layout(ortho, (148, 105), 150, margin=8, name="<b>A/6</b>")
    make_atlas(item, pages)
    item.layout().addLayoutItem(legend := QgsLayoutItemLegend(item.layout()))
    legend.attemptMove(QgsLayoutPoint(160, 10))
    entries = legend.model().rowCount()
    designer = desktop.iface.openLayoutDesigner(layout_of(item))
    designer.window().setGeometry(desktop.window.geometry())
    designer.setAtlasPreviewEnabled(True)
    before = printed(item)

    def choose(dialog):
        desktop.screenshot("poster-dialog")
        assert "132 × 89 mm, at 150 dpi, on 2 pages" in dialog.sheet.text()
        dialog.weight.setValue(0.4)
        dialog.accept()

    desktop.answer(choose)
    designer.window().findChild(QAction, "geotoon_cartoon_map").trigger()
    desktop.wait_until(lambda: cartoons_in(item))
    assert "2 pages of 780 × 526 px" in designer.messageBar().currentItem().text()
    designer.view().zoomFull()
    desktop.screenshot("poster", 2500)
    after = printed(item)
    assert (np.abs(after - before).mean() > 10, legend.model().rowCount()) == (True, entries)
    undo = item.layout().undoStack().stack()
    undo.undo()
    assert prints_as(item, before)
    undo.redo()
    assert prints_as(item, after)
    designer.window().findChild(QAction, "geotoon_original_map").trigger()
    assert prints_as(item, before)
    undo.undo()
    assert prints_as(item, after)

    designer.window().findChild(QAction, "geotoon_original_map").trigger()
    desktop.answer(lambda dialog: dialog.accept())
    designer.window().findChild(QAction, "geotoon_cartoon_map").trigger()
    designer.close()
    desktop.wait_until(lambda: any("2 pages" in text for text in desktop.messages()))
    designer = desktop.iface.openLayoutDesigner(layout_of(item))
    qgis.utils.unloadPlugin("geotoon")
    assert designer.window().findChild(QAction, "geotoon_cartoon_map") is None


def test_web_maps_come_from_the_dock_and_from_export(desktop, monkeypatch):
    def saved(name):
        desktop.wait_until(lambda: any(f"Saved {name}" in text for text in desktop.messages()))
        return desktop.home / name

    def export(name, kind):
        chosen = str(desktop.home / name), kind
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: chosen)
        desktop.click("export")

    def choose(dialog):
        dialog.first.setValue(16)
        dialog.last.setValue(17)
        dialog.name.setText("St. Ann")
        dialog.folder.setFilePath(str(desktop.home))
        desktop.screenshot("web-dialog")
        dialog.draw.click()

    ortho = desktop.add_raster(TOWN)
    desktop.answer(choose)
    desktop.click("web_map")
    assert {zoom for zoom, _, _ in tiles_in(saved("St. Ann Comic"))} == {16, 17}

    desktop.canvas.zoomByFactor(4)
    desktop.click("run")
    cartoon = desktop.finish()
    export("site", "Web map: a folder with a page (*)")
    listing = json.loads((saved("site") / "tiles.json").read_text())
    desktop.screenshot("web-saved")
    tone = json.loads(listing["geotoon"]["GEOTOON_MEASUREMENTS"])["tone"]
    assert f'"gamma": {tone["gamma"]}' in cartoon.dataProvider().htmlMetadata().replace(
        "&quot;", '"'
    )
    export("one.pmtiles", "Cloud-optimized GeoTIFF (*.tif)")
    assert saved("one.pmtiles").read_bytes().startswith(b"PMTiles")

    desktop.project.removeMapLayer(ortho)
    export("shrunk", "MBTiles (*.mbtiles)")
    desktop.wait_until((desktop.home / "shrunk.mbtiles").exists)
    assert any("not drawn afresh" in text for text in desktop.messages())
