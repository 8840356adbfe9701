"""SVG and PDF files, as other programs read them."""

import json
import re

import numpy as np
import pytest
from shapely import LineString, Point, box

from geotoon.api import Cancelled, GeoToonError, stylize_file
from geotoon.cli.main import main
from geotoon.execution.opener import open_engine
from geotoon.scores import ssim
from geotoon.stylize.design import ground_colours, pdf_fonts
from geotoon.stylize.design.design_job import run_design
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.pipeline.job import Job
from geotoon.stylize.raster.pixels import with_alpha
from geotoon.stylize.styles import load_style
from support.designs import SVG, layers, pdf_layers, rendered, run, texts, with_only
from support.guided import FLAT, guided, layer
from support.rasters import write
from support.scenes import DISTANCE, FAR_OUTSIDE, FOOTPRINT, SCENE, SIDE
from support.sheets import canal, cartoon, sheet

HARBOUR = canal()[280:640, 480:900]
NAMED = FLAT.but(labels="on")
MARKUP = "</text><b>&amp; (a\\) \"'"


def saved(file, source, style, **options):
    job = Job(EngineRequest(style, "cpu"), file, overwrite=True, **options)
    return run_design(job, source, open_engine).path


def photo():
    return sheet(HARBOUR, 0, 0, 0.2)


def town(pond="The Pond", *more):
    return guided(
        layer("buildings", box(30, 30, 150, 110) - box(65, 58, 115, 82), box(170, 40, 210, 62)),
        layer("roads", (LineString([(0, 130), (400, 160)]), {"name": "High Street"})),
        layer("water", (box(20, 190, 220, 280), {"name": pond})),
        layer("grass", box(240, 180, 390, 260)),
        layer("trees", box(310, 5, 395, 50), Point(190, 36), Point(60, 114)),
        *more,
    )


def likeness(file, source, style, **options):
    return ssim(cartoon(source, style, **options), rendered(file))


@pytest.mark.parametrize(
    "name", ["storybook", "toytown", "comic", "anime", "poster", "sketch", "watercolour"]
)
def test_a_photo_looks_as_its_raster_does(name, tmp_path):
    style = load_style(name).but(grain=0, wash=0)
    file = saved(tmp_path / "a.svg", photo(), style)
    assert likeness(file, photo(), style) > 0.9
    assert b"<image" not in file.read_bytes()


@pytest.mark.parametrize("suffix", [".svg", ".pdf"])
@pytest.mark.parametrize(
    "changes", [{}, {"rise": 1}, {"highlight": ["The Pond"]}, {"hatching": 0.8, "boldness": 1.5}]
)
def test_a_map_looks_as_its_raster_does(changes, suffix, tmp_path):
    style = NAMED.but(**changes)
    file = saved(tmp_path / f"a{suffix}", town(), style, enlarge=2)
    raster, drawn = cartoon(town(), style, enlarge=2), rendered(file)
    assert ssim(raster, drawn) > 0.9
    assert np.abs(raster.mean((0, 1)) - drawn.mean((0, 1))).max() < 2


def test_inked_artwork_looks_as_its_raster_does(tmp_path):
    source, style = sheet(cartoon(town(), NAMED)), load_style("comic").but(treatment="map")
    assert likeness(saved(tmp_path / "a.svg", source, style), source, style) > 0.93


@pytest.mark.parametrize("suffix", [".svg", ".pdf"])
def test_a_wash_and_the_paper_are_pictures_that_give_the_same_texture(suffix, tmp_path):
    style, errors = load_style("watercolour"), []
    raster = cartoon(photo(), style).astype(int)
    for own in style, style.but(wash=0), style.but(grain=0):
        errors.append(
            np.abs(rendered(saved(tmp_path / f"a{suffix}", photo(), own)) - raster).mean()
        )
    assert errors[0] < min(errors[1] * 0.7, errors[2] * 0.95)


def test_the_layers_have_names_in_both_formats(tmp_path):
    style = NAMED.but(grain=0.2)
    names = ["Ground", "Water", "Roads", "Shadows", "Trees", "Roofs", "Paper texture", "Names"]
    assert list(layers(saved(tmp_path / "a.svg", town(), style))) == names
    assert pdf_layers(saved(tmp_path / "a.pdf", town(), style)) == names


def test_each_layer_of_a_photo_holds_its_own_kind(tmp_path):
    style = FLAT.but(water="#2266aa", roads="#777788", roofs=["#cc3311"], trees="#227733")
    file = saved(tmp_path / "a.svg", photo(), style)
    found = layers(file)
    assert list(found) == ["Ground", "Water", "Roads", "Ink lines", "Shadows", "Trees", "Roofs"]
    for name, colour in (("Water", style.water), ("Roads", style.roads), ("Trees", style.trees)):
        has = [own for own in found if found[own].findall(f".//*[@fill='{colour}']")]
        assert name in has
        assert set(has) <= {name, "Ground"}
    assert len(found["Water"].findall(f".//{SVG}path[@fill='{style.water}']")) == 1
    assert {part.get("fill") for part in found["Ink lines"]} == {"none"}


def test_a_layer_needs_no_other(tmp_path):
    file = saved(tmp_path / "a.svg", town(), FLAT)
    for name, own in layers(file).items():
        assert not own.findall(f".//{SVG}defs"), name
    assert rendered(with_only(file, "Trees"))[36, 190, 3] == 255


def test_a_touch_up_stays_over_the_road_that_it_covers(tmp_path):
    lawn = layer("corrections", (box(250, 120, 330, 175), {"role": "grass", "colour": "#ff00aa"}))
    file = saved(tmp_path / "a.svg", town("", lawn), FLAT)
    assert np.abs(rendered(file)[152, 290, :3] - np.array([255, 0, 170])).max() < 10


@pytest.mark.parametrize("zoom", [1, 2.7])
def test_the_colours_leave_no_gaps_even_without_their_backing(zoom, tmp_path, monkeypatch):
    monkeypatch.setattr(ground_colours, "TILE", 128)
    file = saved(tmp_path / "a.svg", photo(), load_style("comic"))
    alpha = rendered(with_only(file, "Colours"), zoom)[:-1, :-1, 3]
    assert (alpha < 240).mean() < 2e-4
    assert rendered(file, zoom)[:-1, :-1, 3].min() == 255


def test_no_shape_or_line_ends_at_the_border_of_a_tile(tmp_path, monkeypatch):
    monkeypatch.setattr(ground_colours, "TILE", 128)
    disc = np.hypot(*(np.mgrid[:256, :256] - 128)) < 70
    pixels = with_alpha(np.where(disc[..., None], (170, 60, 50), (190, 200, 150)))
    style = load_style("comic").but(treatment="photo", boldness=1, foliage=0, outline=0.8)
    found = layers(saved(tmp_path / "a.svg", sheet(pixels), style))
    counts = [len(found[name].findall(f".//{SVG}path")) for name in ("Ground", "Ink lines")]
    monkeypatch.undo()
    found = layers(saved(tmp_path / "a.svg", sheet(pixels), style))
    assert counts == [len(found[name].findall(f".//{SVG}path")) for name in ("Ground", "Ink lines")]
    assert counts[1] < 3


@pytest.mark.parametrize("suffix", [".svg", ".pdf"])
@pytest.mark.parametrize("name", ["Töölö", MARKUP[:14], MARKUP[10:], "Озеро"])
def test_names_are_live_text_whatever_they_hold(name, suffix, tmp_path):
    source = town(name)
    source.attribution = MARKUP + "\x01"
    file = saved(tmp_path / f"a{suffix}", source, NAMED)
    assert sorted(texts(file)) == sorted([name, "High Street"])
    told = file.read_text("utf-8") if suffix == ".svg" else run("pdfinfo", "-custom", file).decode()
    assert ("&lt;/text&gt;&lt;b&gt;" if suffix == ".svg" else MARKUP) in told


@pytest.mark.parametrize("embedded", [True, False])
def test_names_in_a_pdf_lie_where_the_raster_has_them(embedded, tmp_path, monkeypatch):
    if not embedded:
        monkeypatch.setattr(pdf_fonts, "_may_embed", lambda file: False)
    file, pond = saved(tmp_path / "a.pdf", town(), NAMED, enlarge=3), np.s_[660:750, 150:570]
    assert ssim(cartoon(town(), NAMED, enlarge=3)[pond], rendered(file)[pond]) > 0.75
    assert "The Pond" in texts(file)
    assert re.search(
        r"Quicksand-Bold +CID TrueType +Identity-H +yes", run("pdffonts", file).decode()
    )


def test_nodata_is_left_empty(tmp_path):
    source = sheet(with_alpha(SCENE, FOOTPRINT * np.uint8(255)), 5, 9)
    alpha = rendered(saved(tmp_path / "a.svg", source, load_style("comic")))[..., 3]
    assert not alpha[FAR_OUTSIDE].any()
    assert alpha[DISTANCE < 0.62 * SIDE - 2].min() == 255


@pytest.mark.parametrize("name", ["storybook", "sketch"])
@pytest.mark.parametrize("size", [(2, 2), (3, 200), (40, 40)])
@pytest.mark.parametrize("suffix", [".svg", ".pdf"])
def test_a_plain_sliver_is_drawn(name, size, suffix, tmp_path):
    source, style = sheet(with_alpha(np.full((*size, 3), 120))), load_style(name)
    file = saved(tmp_path / f"a{suffix}", source, style.but(treatment="photo"))
    assert rendered(file).shape == (*size, 4)


def test_the_command_line_writes_one_file_and_leaves_its_neighbours(tmp_path, capsys):
    source, world = write(tmp_path / "in.tif", SCENE), tmp_path / "map.wld"
    world.write_text("1")
    assert main(["stylize", str(source), str(tmp_path / "map.SVG"), "--style", "comic"]) == 0
    assert "Comic, by the ink engine" in capsys.readouterr().out
    assert {file.name for file in tmp_path.iterdir()} == {"in.tif", "map.wld", "map.SVG"}
    with pytest.raises(GeoToonError, match="already exists"):
        stylize_file(source, tmp_path / "map.SVG")


def test_a_vector_file_becomes_a_map_and_its_font_is_named(tmp_path):
    ring = [[24.94, 60.17], [24.943, 60.17], [24.943, 60.171], [24.94, 60.171], [24.94, 60.17]]
    lake = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}}
    lake["properties"] = {"natural": "water", "name": "Lampi"}
    (source := tmp_path / "lake.geojson").write_text(json.dumps(lake))
    result = stylize_file(source, tmp_path / "a.svg", pixel_size=0.5)
    assert texts(result.path) == ["Lampi"]
    assert "Quicksand-Bold.ttf" in result.notices[-1]


def test_diffusion_is_refused_as_pixels_before_anything_is_read(tmp_path):
    with pytest.raises(GeoToonError, match="diffusion engine, whose results are pixels"):
        stylize_file(tmp_path / "missing.tif", tmp_path / "a.pdf", "cute-cartoon")
    assert not list(tmp_path.iterdir())


def test_too_large_a_picture_is_refused_with_a_boldness_that_fits(tmp_path):
    source = guided(layer("water", box(0, 0, 9, 9)))
    source.width, source.height, source.read = 10_000, 9_000, pytest.fail
    with pytest.raises(GeoToonError, match=r"at most 25 million .* 90.0 million.* boldness of 1.9"):
        saved(tmp_path / "a.svg", source, FLAT.but(boldness="auto"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stage", ["Drawing", "Tracing", "Saving"])
def test_a_cancelled_job_keeps_the_file_that_was_there(stage, tmp_path):
    def cancel(now, fraction):
        if now == stage:
            raise Cancelled

    (file := tmp_path / "a.svg").write_text("mine")
    with pytest.raises(Cancelled):
        stylize_file(
            write(tmp_path / "in.tif", SCENE), file, "comic", overwrite=True, progress=cancel
        )
    assert file.read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_photo_with_guides_looks_as_its_raster_does(tmp_path):
    def source():
        road = LineString([(0, 200), (420, 120)]), {"name": "Quay Road", "bridge": "yes"}
        own = layer("roads", road), layer("buildings", box(40, 40, 130, 100))
        return guided(*own, pixels=HARBOUR, metres=0.2)

    file = saved(tmp_path / "a.svg", source(), NAMED)
    assert likeness(file, source(), NAMED) > 0.9
    assert texts(file) == ["Quay Road"]
