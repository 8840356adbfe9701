"""Each zoom is a drawing of its own, in the colours of the others."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import median_filter

from geotoon import web_api
from geotoon.stylize.pipeline import understanding
from support.pictures import ROOT
from support.web_maps import joined, tiles_in

AMSTERDAM = ROOT / "sample" / "amsterdam.tif"


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """The tiles of the sample, what was recognised for them, and the tone of each zoom."""
    recognised, tones, opener = [], set(), web_api.open_engine

    def spy(request, report):
        paint = (engine := opener(request, report)).paint

        def noting(tile, report):
            if request.recogniser:
                recognised.append(tile.ground)
            else:
                tones.add(replace(tile.tone, block=1.0))
            return paint(tile, report)

        engine.paint = noting
        return engine

    understanding.ODDS.clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(web_api, "open_engine", spy)
        result = web_api.tile_file(AMSTERDAM, tmp_path_factory.mktemp("town") / "map")
    return tiles_in(result.path), recognised, tones


def ink_share(picture):
    opaque = picture[picture[..., 3] == 255]
    return (opaque[:, :3].max(1) < 90).mean()


def test_the_scene_and_the_tone_are_found_once(town):
    tiles, recognised, tones = town
    assert {zoom for zoom, _, _ in tiles} == {16, 17, 18, 19}
    assert (len({ground.metres for ground in recognised}), len(tones)) == (1, 1)
    assert len(recognised) == len(set(recognised))


def test_zoomed_out_it_keeps_its_lines_and_its_colours(town):
    near, far = (joined(town[0], zoom)[0] for zoom in (19, 17))
    assert ink_share(far) > 2 * ink_share(np.asarray(Image.fromarray(near).reduce(4)))
    means = [picture[picture[..., 3] == 255].mean(0)[:3] for picture in (near, far)]
    hues = [mean - mean.mean() for mean in means]
    assert hues[0] == pytest.approx(hues[1], abs=5)


def test_no_border_of_a_tile_or_of_a_window_shows(town):
    picture = joined(town[0], 19)[0].astype(float)
    for view in (picture, picture.swapaxes(0, 1)):
        both = (view[:, 1:, 3] == 255) & (view[:, :-1, 3] == 255)
        steps = (np.abs(np.diff(view[..., :3], axis=1)).mean(2) * both).sum(0)
        steps, start = steps / both.sum(0).clip(1), np.flatnonzero(view[..., 3].any(0))[0]
        borders = [*range(255, len(steps), 256), *range(start + 1023, len(steps), 1024)]
        borders = [border for border in borders if both[:, border].sum() > 400]
        assert (steps[borders] / median_filter(steps, 9)[borders]).max() < 1.3


def test_a_vector_file_is_drawn_at_every_zoom(tmp_path):
    source = shutil.copy(ROOT / "sample" / "helsinki.osm.pbf", tmp_path)
    result = web_api.tile_file(source, tmp_path / "map", zooms="13-15")
    tiles = tiles_in(result.path)
    assert not (result.path / "original").exists()
    assert all(ink_share(joined(tiles, zoom)[0]) > 0.001 for zoom in (14, 15))


def test_a_cluster_draws_the_same_tiles(tmp_path):
    pytest.importorskip("distributed")
    from support.dask import Cluster

    options = {"style": "comic", "zooms": "16-17"}
    here = web_api.tile_file(AMSTERDAM, tmp_path / "here.mbtiles", **options)
    with Cluster(tmp_path) as cluster:
        cluster.add_workers(1)
        there = web_api.tile_file(
            AMSTERDAM, tmp_path / "there.mbtiles", scheduler=cluster.address, **options
        )
    assert (tiles_in(there.path) == tiles_in(here.path), there.device != here.device) == (
        True,
        True,
    )
