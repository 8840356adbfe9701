"""A layout's map, drawn for paper."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from qgis.core import (
    QgsLayoutExporter,
    QgsMapLayerStyle,
    QgsPrintLayout,
    QgsProcessingException,
    QgsProperty,
    QgsReadWriteContext,
    QgsRectangle,
    QgsSymbolLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from geotoon.mapping.layouts import poster_job
from geotoon.mapping.layouts.cartoon_in_layout import show_cartoons
from geotoon.mapping.layouts.layout_pages import maps_of
from geotoon.mapping.layouts.map_override import LAYERS, cartoons_in, remove_override
from geotoon.mapping.layouts.poster_job import PosterJob, PosterOptions
from geotoon.mapping.render.images import to_pixels
from geotoon.stylize.errors import Cancelled
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from support.layouts import add_layout, make_atlas
from support.maps import add_raster, add_vector, marked, marker_offset, read, write
from support.pictures import ROOT, Plain, as_pixels, noise

GREEN = 0, 200, 0


def box(left, right, bottom=5999930, top=5999990):
    corners = (left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)
    return f"Polygon(({', '.join(f'{500000 + x} {y}' for x, y in corners)}))"


def printed(item, dpi=127):
    return to_pixels(QgsLayoutExporter(item.layout()).renderPageToImage(0, dpi=dpi))[..., :3]


def count(pixels, colour):
    return (pixels[..., :3] == colour).all(2).sum()


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setattr(poster_job, "open_engine", (engine := Plain()).open)
    monkeypatch.setattr(poster_job, "request_for", as_pixels)
    return engine


@pytest.fixture
def green(plain):
    plain.function = lambda tile: np.full_like(tile.pixels[..., :3], GREEN)
    return plain


@pytest.fixture
def ortho(tmp_path):
    return add_raster(write(tmp_path / "marked.tif", marked()))


@pytest.fixture
def draw(tmp_path):
    def draw(item, name="map.tif", report=quiet):
        job = PosterJob(item, load_style("comic"), PosterOptions())
        return job.save_maps(tmp_path / name, False, report)

    return draw


@pytest.mark.parametrize("rotation", [0, 30])
def test_it_has_the_maps_extent_rotation_and_dpi(run, plain, ortho, rotation):
    item = add_layout(ortho, (110, 90), margin=5, rotation=rotation)
    result = run("stylizelayout", LAYOUT="Sheet", MAP=item.uuid())
    pixels, sheet = read(result), printed(item)[25:-25, 25:-25]
    assert (pixels.shape, marker_offset(result) < 1) == ((400, 500, 4), True)
    white = [(picture[..., 0] > 157) & (pixels[..., 3] == 255) for picture in (pixels, sheet)]
    middles = [np.median(np.argwhere(mask), 0) for mask in white]
    assert middles[0] == pytest.approx(middles[1], abs=2)
    assert read(run("stylizelayout", LAYOUT="Sheet", DPI=254, OVERWRITE=True)).shape[1] == 1000


@pytest.mark.parametrize(("millimetres", "dpi"), [(0.4, 300), (0.8, 300), (0.8, 150)])
@pytest.mark.parametrize("kind", ["things", "photo", "map"])
def test_lines_have_their_weight_on_paper(run, tmp_path, kind, millimetres, dpi):
    style = "storybook" if kind == "things" else "comic"
    if kind == "things":
        layer = add_vector(box(20, 80), name="buildings")
        settings = '{"roofs": ["#e0c0a0"], "shadow": 0}'
    else:
        photo = (noise(200, 160)[..., :3] // 16 + 230).astype(np.uint8)
        photo[20:140, 40:160] -= np.array([0, 100, 130], np.uint8)
        layer = add_raster(write(tmp_path / "roof.tif", photo if kind == "photo" else photo & 224))
        settings = f'{{"treatment": "{kind}", "shadow": 0}}'
    add_layout(layer, (50, 40), dpi, extent=QgsRectangle(500000, 5999920, 500100, 6000000))
    pixels = read(
        run(
            "stylizelayout", LAYOUT="Sheet", STYLE=style, SETTINGS=settings, LINE_WEIGHT=millimetres
        )
    )
    height, width = pixels.shape[:2]
    across = pixels[height * 2 // 5 : height * 3 // 5, width // 10 : width * 3 // 10, 0].mean(0)
    darkest = across.argmin()
    reach = round(1.5 * millimetres * dpi / 25.4)
    ink = 0
    for side in (across[darkest - reach : darkest][::-1], across[darkest : darkest + reach]):
        # From the ink to what lies beside it, which differs on the two sides.
        ink += ((side[-1] - side) / (side[-1] - across[darkest])).clip(0, 1).sum()
    assert ink / dpi * 25.4 == pytest.approx(millimetres, rel=0.25)


def test_labels_have_their_printed_size(run, green, ortho):
    add_vector("Point(500030 5999950)", label="H")
    item = add_layout(ortho, dpi=300)
    pictures = read(run("stylizelayout", LAYOUT="Sheet")), printed(item, 300)
    heights = [np.ptp(np.argwhere((p[..., :3] == (0, 0, 255)).all(2))[:, 0]) for p in pictures]
    assert heights[0] == pytest.approx(heights[1], abs=2) and heights[0] > 80


def test_locked_layers_and_styles_are_drawn(run, plain, ortho):
    shapes = add_vector(box(10, 30))
    add_vector(box(50, 90), colour="#ffff00", name="Not in the map")
    (item := add_layout(ortho)).setKeepLayerSet(True)
    item.setLayers([shapes, ortho])
    (style := QgsMapLayerStyle()).readFromLayer(shapes)
    item.setKeepLayerStyles(True)
    item.setLayerStyleOverrides({shapes.id(): style.xmlData()})
    shapes.renderer().symbol().setColor(QColor("#0000ff"))
    pixels = read(run("stylizelayout", LAYOUT="Sheet"))
    found = [count(pixels, colour) > 0 for colour in ((255, 0, 0), (0, 0, 255), (255, 255, 0))]
    assert (found, shapes.renderer().symbol().color().name()) == ([True, False, False], "#0000ff")


def test_an_atlas_has_one_tone_one_pen_and_its_own_variables(run, plain, tmp_path):
    photo = noise(400, 160)[..., :3] // 3
    photo[:, 200:] += 150
    ortho = add_raster(write(tmp_path / "halves.tif", photo))
    coverage = add_vector(box(10, 90), box(110, 150, 5999950, 5999980), box(900, 980))
    colour = QgsProperty.fromExpression("if(@atlas_featurenumber = 2, '#0000ff', '#ff0000')")
    fill = (
        add_vector(box(20, 140, 5999960, 5999970), name="Band").renderer().symbol().symbolLayer(0)
    )
    fill.setDataDefinedProperty(QgsSymbolLayer.Property.PropertyFillColor, colour)
    make_atlas(add_layout(ortho), coverage)
    first = Path(run("stylizelayout", LAYOUT="Sheet"))
    pages = sorted(tmp_path.glob("out*"))
    assert [page.name for page in pages] == [first.name, "out-002.tif"]
    assert [count(read(page), (0, 0, 255)) > 0 for page in pages] == [False, True]
    assert len({(tile.tone.gamma, tile.tone.black) for tile in plain.tiles}) == 1
    assert len({tile.ground.metres for tile in plain.tiles}) == 2


def test_a_page_with_nothing_to_draw_does_not_stop_an_atlas(run, tmp_path):
    houses = add_vector(box(20, 80), name="buildings")
    make_atlas(add_layout(houses, (40, 30)), add_vector(box(9000, 9080), box(10, 90), name="Pages"))
    assert Path(run("stylizelayout", LAYOUT="Sheet")).name == "out-002.tif"


def test_a_stopped_atlas_shows_nothing_and_continues(draw, plain, ortho, tmp_path):
    def stop(stage, fraction):
        if len(plain.tiles) == 3:
            raise Cancelled("Cancelled.")

    make_atlas(item := add_layout(ortho), add_vector(box(0, 30), box(30, 60), box(60, 90)))
    with pytest.raises(Cancelled):
        draw(item, report=stop)
    assert [path.name for path in tmp_path.glob("map*")] == ["map.tif.unfinished"]
    plain.tiles.clear()
    assert (len(draw(item)), len(plain.tiles) <= 1, len([*tmp_path.glob("map*")])) == (3, True, 3)


@pytest.mark.parametrize("namesake", [False, True])
def test_the_layout_shows_the_cartoon_until_asked_for_the_original(
    draw, green, ortho, project, tmp_path, namesake
):
    add_vector("Point(500030 5999950)", label="H")
    if namesake:
        hidden = add_vector("Point(500070 5999950)", label="X")
        project.layerTreeRoot().findLayer(hidden).setItemVisibilityChecked(False)
    item = add_layout(ortho)
    own = QgsProperty.fromExpression("NULL")
    item.dataDefinedProperties().setProperty(LAYERS, own)
    before, layers = printed(item), len(project.mapLayers())
    for name in ("first.tif", "second.tif", "third.tif"):
        show_cartoons(item, pages := draw(item, name))
    after = printed(item)
    assert (count(after, GREEN) > 0.97 * 500 * 400, len(project.mapLayers())) == (True, layers + 2)
    assert count(after, (0, 0, 255)) == pytest.approx(count(before, (0, 0, 255)), rel=0.25)
    assert (count(read(pages[0].path), (0, 0, 255)) > 0) == namesake
    assert len(project.layerTreeRoot().findLayers()) == layers
    remove_override(item)
    assert np.array_equal(printed(item), before)
    assert item.dataDefinedProperties().property(LAYERS) == own


def test_a_saved_atlas_shows_each_pages_cartoon_pixel_for_pixel(draw, plain, project, tmp_path):
    ortho = add_raster(write(tmp_path / "noise.tif", noise(200, 160)[..., :3]))
    plain.function = lambda tile: noise(*tile.pixels.shape[1::-1], len(plain.tiles))[..., :3]
    (table := tmp_path / "pages.csv").write_text(f'WKT,n\n"{box(0, 80)}",1\n"{box(20, 100)}",2\n')
    (coverage := project.addMapLayer(QgsVectorLayer(str(table), "Pages"))).setCrs(ortho.crs())
    make_atlas(item := add_layout(ortho), coverage)
    show_cartoons(item, pages := draw(item))
    project.write(path := str(tmp_path / "atlas.qgs"))
    project.clear()
    project.read(path)
    layout = project.layoutManager().layoutByName("Sheet")
    layout.atlas().beginRender()
    for page in pages:
        layout.atlas().next()
        assert np.abs(printed(maps_of(layout)[0]) - read(page.path)[..., :3].astype(int)).mean() < 2


def test_a_rotated_cartoon_keeps_its_lines_in_the_layout(draw, plain, ortho, project):
    def stripes(tile):
        pixels = np.zeros_like(tile.pixels[..., :3])
        pixels[np.arange(len(pixels)) % 8 < 4] = 255
        return pixels

    plain.function = stripes
    item = add_layout(ortho, (40, 30), rotation=25, extent=ortho.extent().scaled(0.5))
    show_cartoons(item, draw(item))
    edges = printed(item, 508)[100:500, 100:700, 0]
    assert (np.ptp(edges.mean(1)) > 240, edges.std(1).mean() < 12) == (True, True), edges.std(
        1
    ).mean()


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="it needs pdftoppm")
def test_a_pdf_has_every_sheet_and_the_project_is_unchanged(run, green, ortho, project, tmp_path):
    make_atlas(add_layout(ortho, margin=10), add_vector(box(10, 50), box(50, 90)))
    layers = set(project.mapLayers())
    path = run("stylizelayout", LAYOUT="Sheet", OUTPUT=str(tmp_path / "atlas.pdf"))
    subprocess.run(["pdftoppm", "-r", "25.4", path, tmp_path / "sheet"], check=True)
    sheets = [np.asarray(Image.open(file)) for file in tmp_path.glob("sheet*")]
    assert np.array([sheet[[40, 3], [50, 3]] for sheet in sheets]) == pytest.approx(
        np.array([[GREEN, (255, 255, 255)]] * 2), abs=3
    )
    assert set(project.mapLayers()) == layers
    assert [file.name for file in tmp_path.glob("atlas*")] == ["atlas.pdf"]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"LAYOUT": "Other"}, "no print layout"),
        ({"MAP": "Inset"}, "no map"),
        ({"LINE_WEIGHT": 9}, "from 0.1 to 2 mm"),
        ({"OUTPUT": "sheet.png"}, "must end in"),
        ({"OUTPUT": "marked.tif", "OVERWRITE": True}, "is an input"),
    ],
)
def test_bad_requests_are_refused(run, ortho, tmp_path, parameters, cause):
    add_layout(ortho)
    output = str(tmp_path / parameters.get("OUTPUT", "out.tif"))
    with pytest.raises(QgsProcessingException, match=cause):
        run("stylizelayout", **{"LAYOUT": "Sheet", **parameters, "OUTPUT": output})


def test_a_stored_layout_knows_its_cartoons_and_its_own_layers(project):
    (document := QDomDocument()).setContent((ROOT / "tests/stored/layout-1.qpt").read_text())
    (layout := QgsPrintLayout(project)).loadFromTemplate(document, QgsReadWriteContext())
    (item,) = maps_of(layout)
    assert cartoons_in(item) == ["Cartoon_for_Poster_1", "Cartoon_for_Poster_2"]
    assert "Cartoon_for_Poster_1" in item.dataDefinedProperties().property(LAYERS).asExpression()
    remove_override(item)
    assert item.dataDefinedProperties().property(LAYERS).asExpression() == "'ortho'"
