"""A map as a designer's file, with what QGIS itself draws on it."""

from dataclasses import replace

import numpy as np
import pytest
from qgis.core import (
    QgsFillSymbol,
    QgsLineSymbol,
    QgsPalLayerSettings,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsSingleSymbolRenderer,
)

from geotoon.mapping.jobs.job_queue import draw_map
from geotoon.mapping.jobs.map_design import VectorRenderer, save_design
from geotoon.mapping.jobs.plan import Choices, plan
from geotoon.mapping.processing.design_file import DesignFile
from geotoon.mapping.render.map_source import MapSource
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from support.designs import SVG, layers, pdf_layers, rendered, texts
from support.maps import add_features, add_raster, add_vector, box, read, view_of, write
from support.scenes import SCENE

NAME = "Café <b> & Co"


@pytest.fixture
def both(project, tmp_path):
    """Draws layers over grey as a design, and returns it with the raster of the same recipe."""
    ortho = add_raster(write(tmp_path / "in.tif", np.full((200, 400, 3), 150, np.uint8)))

    def draw(suffix, *over, crisp=(), boldness=1):
        style = load_style("comic").but(treatment="photo", boldness=boldness)
        view, ids = view_of([*over, ortho], size=(400, 200)), tuple(own.id() for own in crisp)
        recipe = replace(plan(Choices(), style, view, project, None), crisp=ids)
        raster = read(draw_map(MapSource(recipe, project), tmp_path / "a.tif", quiet, True).path)
        parts = MapSource(recipe, project), VectorRenderer(recipe, project)
        return save_design(*parts, tmp_path / f"a{suffix}", True, quiet).path, raster

    return draw


def wrong_share(file, raster):
    """Of the pixels that are not the ground's."""
    raster = raster.astype(int)
    drawn = np.abs(raster - raster[0, 0]).max(2) > 30
    assert drawn.sum() > 1000
    return (np.abs(rendered(file) - raster).max(2) > 110).sum() / drawn.sum()


def labelled(shape, text, placement=None):
    layer = add_vector(shape, label=text)
    layer.renderer().symbol().setOpacity(0)
    if placement is not None:
        settings = layer.labeling().settings()
        settings.placement = placement
        layer.labeling().setSettings(settings)
    return layer


@pytest.mark.parametrize("suffix", [".svg", ".pdf"])
@pytest.mark.parametrize("boldness", [1, 2])
def test_a_label_is_live_text_where_qgis_puts_it(both, suffix, boldness):
    line = labelled("LineString(500005 5999925, 500195 5999975)", NAME, QgsPalLayerSettings.Line)
    file, raster = both(suffix, line, boldness=boldness)
    assert texts(file) == [NAME]
    assert wrong_share(file, raster) < 0.12
    if suffix == ".svg":
        names = layers(file)["Names"]
        assert [len(names.findall(f".//{SVG}{tag}")) for tag in ("use", "path")] == [1, 0]


def test_a_curved_label_is_live_a_letter_at_a_time(both):
    bend = "LineString(500005 5999925, 500070 5999960, 500130 5999960, 500195 5999925)"
    file, raster = both(".svg", labelled(bend, "Ringway", QgsPalLayerSettings.Curved))
    assert "".join(texts(file)) == "Ringway"
    assert wrong_share(file, raster) < 0.12


@pytest.mark.parametrize("suffix", [".svg", ".pdf"])
def test_crisp_layers_keep_their_names_and_their_symbols(both, suffix):
    ring = box(10, 10, 50)[:-1] + "," + box(20, 20, 25)[8:]
    plots, hatched = add_vector(ring, name="Ground"), add_vector(box(130, 10, 50), name=NAME)
    route = add_vector("LineString(500010 5999915, 500100 5999930, 500100 5999990)", name="1")
    for layer, symbol in (
        (hatched, QgsFillSymbol.createSimple({"style": "dense4", "color": "black"})),
        (route, QgsLineSymbol.createSimple({"line_style": "dash", "line_width": "2.5"})),
    ):
        layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    crisp = route, plots
    file, raster = both(suffix, *crisp, crisp=crisp)
    assert wrong_share(file, raster) < 0.04
    file, raster = both(suffix, hatched, *crisp, crisp=(hatched, *crisp))
    shown, part = rendered(file), np.s_[30:110, 270:350]
    assert shown[part].mean() == pytest.approx(raster[part].mean(), abs=8)
    if suffix == ".pdf":
        assert pdf_layers(file)[-3:] == ["Ground", "1", NAME]
    else:
        assert {"1", NAME} <= set(layers(file))
        assert file.read_text("utf-8").count('id="Ground"') == 1


def test_layers_with_roles_are_drawn_as_things(project, tmp_path):
    houses = add_features("buildings", box(20, 20, 25), box(120, 50, 20))
    lake = add_features("water", box(55, 15, 60), name=["Long Pond"])
    view = view_of([houses, lake], houses.extent().buffered(15))
    recipe = plan(Choices(), load_style("toytown"), view, project, None)
    parts = MapSource(recipe, project), VectorRenderer(recipe, project)
    file = save_design(*parts, tmp_path / "a.svg", False, quiet).path
    assert {"Ground", "Water", "Roofs", "Shadows"} <= set(layers(file))
    assert texts(file) == ["Long Pond"]


def test_the_algorithm_saves_either_format_and_refuses_others(project, tmp_path):
    ortho = add_raster(write(tmp_path / "in.tif", SCENE))

    def run(name, **more):
        (context := QgsProcessingContext()).setProject(project)
        given = {"EXTENT": ortho.extent(), "PIXEL_SIZE": 0.5, "OUTPUT": str(tmp_path / name)}
        feedback = QgsProcessingFeedback()
        outputs, _ = DesignFile().create().run({**given, **more}, context, feedback)
        return outputs.get("OUTPUT") or feedback.textLog()

    assert run("a.svg") == str(tmp_path / "a.svg")
    assert {"Ground", "Roofs", "Trees"} <= set(layers(tmp_path / "a.svg"))
    assert "already exists" in run("a.svg")
    assert rendered(tmp_path / run("a.pdf", STYLE="comic")).shape == (*SCENE.shape[:2], 4)
    assert "must end in .svg or .pdf" in run("a.tif")
    assert "pixels, not shapes" in run("b.svg", STYLE="cute-cartoon")
