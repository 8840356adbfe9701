"""Maps that are drawn from vectors alone."""

from contextlib import closing

import numpy as np
import pytest
from matplotlib import font_manager
from shapely import LineString, MultiPolygon, Point, Polygon, box, force_3d

from geotoon.stylize.analysis.scene import Trees
from geotoon.stylize.errors import SourceError
from geotoon.stylize.guides import lettering
from geotoon.stylize.guides.feature_parts import LONGEST_PIECE
from geotoon.stylize.styles import DiffusionStyle, load_style
from geotoon.stylize.styles.role_colours import given_colours, role_colours
from support.guided import FLAT, guided, layer, page, use_small_windows
from support.keyed import Keyed
from support.pictures import Plain
from support.sheets import drawing_of

ROLES = {"water": "#2266aa", "grass": "#88cc44", "trees": "#227733", "ground": "#eeddcc"}
BRAND = FLAT.but(**ROLES, roads="#777788", roofs=["#cc3311"], grain=0.3)
TOY = BRAND.but(rise=1)


def code(text):
    return list(bytes.fromhex(text[1:]))


def has(picture, text):
    return (picture == code(text)).all(-1)


def town():
    return [
        layer("buildings", box(30, 30, 150, 110) - box(65, 58, 115, 82), box(170, 40, 210, 62)),
        layer(
            "roads",
            (LineString([(0, 140), (400, 150)]), {"highway": "primary", "name": "High Street"}),
            (LineString([(230, 0), (225, 146)]), {"name": "Mill Lane"}),
            (LineString([(100, 143), (110, 300)]), {"bridge": "yes"}),
        ),
        layer("railways", LineString([(250, 0), (300, 60), (400, 90)])),
        layer(
            "water",
            (box(20, 190, 200, 280), {"name": "The Pond"}),
            LineString([(200, 240), (400, 290)]),
        ),
        layer("grass", box(230, 170, 390, 240), name="parks"),
        layer("trees", box(310, 5, 395, 50), Point(200, 100)),
    ]


def test_flat_fills_hold_exactly_the_colours_of_their_roles():
    picture = page(guided(*town()), BRAND)
    places = {"#2266aa": (50, 235), "#eeddcc": (10, 10), "#777788": (40, 139), "#cc3311": (90, 36)}
    for text, (x, y) in {**places, "#88cc44": (300, 205), "#227733": (200, 100)}.items():
        assert has(
            picture[y - 6 : y + 7, x - 20 : x + 21][:, -30:] if x > 20 else picture[:9], text
        ).any(), text
    assert has(picture[62:78, 80:110], "#eeddcc").any(), "The courtyard is roofed over."


def test_a_palette_is_matched_to_roles_and_trees_are_never_navy():
    navy, orange, cream, teal, green = "#14213d", "#f27f1b", "#f5efe0", "#4ea8de", "#3a8f4b"
    given = given_colours(FLAT.but(palette=[navy, orange, cream, teal, green]))
    assert given == {"water": (teal,), "trees": (green,), "ground": (cream,), "roads": (orange,)}
    crown = page(guided(layer("trees", Point(50, 50))), FLAT.but(palette=[navy, orange]))[50, 50]
    assert crown[1] > max(crown[0], crown[2]) + 40


def test_a_junction_has_no_line_across_it_and_a_main_road_is_wider():
    picture = page(guided(*town()), BRAND.but(shadow=0))
    assert has(picture[100:150, 225], "#777788").all()
    assert (
        has(picture[120:170, 60], "#777788").sum() > has(picture[100, 210:245], "#777788").sum() + 3
    )


def test_a_bridge_lies_over_the_road_that_it_crosses_and_a_tunnel_is_not_drawn():
    def crossing(**tags):
        roads = LineString([(0, 50), (100, 50)]), (LineString([(50, 0), (50, 100)]), tags)
        return has(page(guided(layer("roads", *roads), size=(100, 100)), BRAND), "#777788")

    assert crossing()[50].all() and not crossing(bridge="yes")[50].all()
    assert crossing(bridge="yes")[:, 50].all()
    assert not crossing(tunnel="yes")[:30].any()


def trees_of(source):
    with closing(drawing_of(source, FLAT)) as drawing:
        scene = drawing.understanding
        return Trees(*np.concatenate([scene.scene(cell).trees for cell in scene.cells.all()]).T)


def test_trees_stand_in_parks_and_along_avenues_and_never_on_anything_else():
    house, pond, avenue = (
        box(40, 40, 120, 90) | box(20, 241, 120, 280),
        box(150, 30, 260, 110),
        LineString([(0, 230), (400, 230)]),
    )
    trees = trees_of(
        guided(
            layer("grass", box(0, 0, 400, 170), name="parks"),
            layer("buildings", house),
            layer("water", pond),
            layer("roads", (avenue, {"highway": "secondary"})),
        )
    )
    assert (trees.y < 170).sum() > 30
    assert (
        min(((trees.y > 230) & (trees.y < 260)).sum(), ((trees.y > 200) & (trees.y < 230)).sum())
        > 10
    )
    taken = house | pond | avenue.buffer(10)
    assert not any(taken.contains(Point(x, y)) for x, y in zip(trees.x, trees.y))


def test_awkward_geometries_are_drawn_as_plain_ones():
    left, right = Polygon([(20, 20), (60, 50), (20, 80)]), Polygon([(100, 20), (100, 80), (60, 50)])
    bow = Polygon([(20, 20), (100, 80), (100, 20), (20, 80)])
    endless = Polygon([(0, 0), (np.inf, 5), (3, 9)])
    plain, *others = (
        page(guided(layer("buildings", *shapes), size=(120, 100)), BRAND.but(outline=0))
        for shapes in (
            [left, right],
            [bow, Polygon(), endless],
            [force_3d(MultiPolygon([left, right]), 9)],
        )
    )
    assert has(plain, "#cc3311").sum() > 300
    assert all((np.abs(other - plain).max(2) > 8).mean() < 0.03 for other in others)


def test_in_toytown_a_building_stands_on_its_footprint_and_is_as_tall_as_its_height():
    def rows(height):
        source = guided(layer("buildings", (box(60, 200, 140, 240), {"height": height})))
        return np.flatnonzero(~has(page(source, TOY.but(shadow=0))[:, 100], "#eeddcc"))

    low, tall = rows(6.4), rows(32)
    assert (low[-1], tall[-1]) == pytest.approx((240, 240), abs=1)
    assert low[0] - tall[0] == pytest.approx((32 - 6.4) / 0.5, abs=2)


@pytest.mark.parametrize("order", [1, -1])
def test_in_toytown_what_is_nearer_hides_what_is_behind(order):
    tower = box(80, 100, 160, 130), {"height": 40, "colour": "#2040e0"}
    # The house has a wing behind the tower's front, and another before it.
    house = box(40, 60, 70, 170) | box(40, 136, 150, 170), {"height": 6.4}
    trees = layer("trees", Point(300, 96), Point(340, 134))
    row = layer("buildings", (box(270, 100, 370, 130), {"height": 9.6}))
    blue = TOY.but(roofs=[])
    alone, tree = page(guided(layer("buildings", house), row), blue), page(guided(trees), blue)
    whole = page(guided(layer("buildings", *[tower, house][::order]), row, trees), blue)
    assert np.abs(whole - alone)[125:150, 85:140].max() < 8
    assert np.abs(whole - alone)[84:96, 295:305].max() < 8
    assert np.array_equal(whole[120:126, 337:343], tree[120:126, 337:343])
    assert not np.array_equal(whole[:100, 85:140], alone[:100, 85:140])


def test_in_toytown_a_tower_hides_the_roof_behind_it():
    tower, hut = (box(80, 100, 160, 130), {"height": 40}), (box(100, 70, 140, 95), {"height": 3})
    alone, both = (page(guided(layer("buildings", *own)), TOY) for own in ([tower], [tower, hut]))
    assert np.abs(both - alone)[55:100, 95:145].max() < 8


@pytest.mark.parametrize(
    ("style", "enlarge"), [("storybook", 1), ("toytown", 1), ("watercolour", 2)]
)
def test_tiled_equals_untiled(monkeypatch, style, enlarge):
    whole = page(guided(*town()), style, enlarge=enlarge)
    use_small_windows(monkeypatch, 100 * enlarge)
    assert np.abs(page(guided(*town()), style, enlarge=enlarge) - whole).max() <= 1


def test_two_sheets_agree_where_they_overlap():
    style = load_style("toytown").but(labels="off")
    whole, part = (page(guided(*town(), corner=corner), style) for corner in ((0, 0), (-90, -70)))
    assert np.abs(whole[20:200, 20:280] - part[90:270, 110:370]).max() <= 1


def test_a_wall_that_just_faces_the_reader_does_so_in_every_sheet():
    # The cosine of its west wall is exactly the least that is drawn.
    house = Polygon([(543.1, 30), (600, 30), (600, 85.689), (544.214, 85.689)])
    whole, *parts = (
        page(guided(layer("buildings", house), size=(640 - x, 110), corner=(x, 0)))[:, -110:]
        for x in (0, 256, 400, 512)
    )
    assert all(np.abs(part - whole).max() <= 1 for part in parts)


def test_the_fonts_are_those_that_are_installed_now(tmp_path, monkeypatch):
    (added := tmp_path / "added.ttf").write_bytes(lettering.FONT.read_bytes())
    gone = font_manager.FontEntry("/no/such/font.ttf", "Gone Sans", weight=700)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [gone])
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda *paths, **options: [str(added)])
    assert set(lettering._system_fonts.__wrapped__()) == {str(added)}


def test_the_swatch_of_streets_is_the_colour_that_a_map_has():
    street = page(guided(layer("roads", LineString([(0, 50), (99, 50)]))))[50, 50]
    assert street == pytest.approx(code(*role_colours(FLAT, imagery=False)["roads"]), abs=9)


def labels_of(source, **keys):
    with closing(drawing_of(source, FLAT.but(labels="auto", **keys))) as drawing:
        return drawing.labels


def test_names_are_lettered_along_their_streets_and_inside_their_areas():
    labels = {label.text: label for label in labels_of(guided(*town()))}
    assert sorted(labels) == ["High Street", "Mill Lane", "The Pond"]
    assert (labels["High Street"].y, labels["High Street"].angle) == pytest.approx(
        (145, 1.4), abs=4
    )
    assert labels["Mill Lane"].angle == pytest.approx(-88, abs=1)
    assert labels["The Pond"][1:3] == pytest.approx((110, 235), abs=2)
    lettered = page(guided(*town()), FLAT.but(labels="auto")) != page(guided(*town()))
    rows, columns = np.nonzero(lettered.any(2)[200:])
    assert (columns.mean(), rows.mean() + 200) == pytest.approx((110, 235), abs=3)


def test_of_two_names_in_one_place_the_more_important_stays():
    places = [
        (Point(x, 150), {"name": n, "place": kind})
        for x, n, kind in ((240, "Eastside", "suburb"), (200, "B", "town"))
    ]
    assert [label.text for label in labels_of(guided(layer("labels", *places)))] == ["B"]


@pytest.mark.parametrize("name", ["Töölö <b>&amp; $x^2$", "Москва", "'); DROP TABLE features;--"])
def test_a_name_stays_text(name):
    labels = labels_of(guided(layer("labels", (Point(200, 150), {"name": name}))))
    assert " ".join(label.text for label in labels).replace("- ", "-") == name


def test_a_highlighted_feature_keeps_its_colour_and_the_rest_is_muted():
    plain, lit = (page(guided(*town()), FLAT.but(highlight=names)) for names in ([], ["the pond"]))
    assert np.array_equal(plain[200:270, 30:90], lit[200:270, 30:90])
    assert np.ptp(lit[40, 60]) < 0.3 * np.ptp(plain[40, 60])


def test_a_name_that_nothing_has_mutes_nothing_and_says_so():
    style = FLAT.but(highlight=["Nowhere"])
    assert '"Nowhere"' in drawing_of(guided(*town()), style).notices[0]
    assert np.array_equal(page(guided(*town()), style), page(guided(*town())))


def test_no_recogniser_runs():
    keyed = Keyed()
    assert drawing_of(guided(*town()), "comic", keyed.open).style.engine == "illustrator"
    assert keyed.painted == 0


def test_diffusion_draws_over_a_map_and_the_names_go_on_top():
    keyed, diffusion = Keyed(), Plain()

    def open_engine(request, report):
        return (diffusion if request.engine == "diffusion" else keyed).open(request, report)

    assert "Storybook" in drawing_of(guided(*town()), DiffusionStyle(), open_engine).notices[0]
    result = page(guided(*town()), DiffusionStyle(), engine=open_engine)
    assert np.array_equal(result, page(guided(*town()), "storybook"))


def test_a_tile_carries_only_the_near_part_of_a_long_line():
    source = guided(layer("railways", LineString([(-1e6, 50), (70, 50), (1e6, 50)])))
    with closing(drawing_of(source, FLAT)) as drawing:
        scene = drawing.understanding
        points = scene.index.near(scene.grid, scene.grid.whole, 0).outlines.points
    assert 400 < np.ptp(points[:, 0]) <= 2 * LONGEST_PIECE and [70, 50] in points.tolist()


def test_a_district_is_not_drawn_as_a_building():
    source = guided(layer("buildings", box(10, 10, 30, 30), box(100, 0, 20_000, 300)))
    assert "are no buildings: 1." in drawing_of(source, FLAT).notices[0]
    assert has(page(source, BRAND)[:, 100:], "#eeddcc").all()


def test_an_area_with_no_features_is_refused():
    with pytest.raises(SourceError, match="nothing to draw"):
        page(guided(layer("buildings", box(9000, 0, 9010, 10))))
