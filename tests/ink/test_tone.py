import io
import json
from dataclasses import asdict

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from geotoon.api import stylize_array
from geotoon.files import read_picture
from geotoon.scores import colourfulness
from geotoon.scores.pairs import pictures_in
from geotoon.stylize.analysis.tone import Tone, measure_tone
from geotoon.stylize.raster.pixels import with_alpha


def picture(values):
    return with_alpha(np.broadcast_to(values, (300, 300, 3)).clip(0, 255).astype(np.uint8))


def ripples(size):
    field = gaussian_filter(np.random.default_rng(0).normal(size=(300, 300)), size)
    return (field / field.std())[..., None]


def jpeg(pixels, quality):
    file = io.BytesIO()
    Image.fromarray(pixels[..., :3]).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file).convert("RGBA"))


def magnified(pixels, factor):
    side = round(600 / factor)
    part = Image.fromarray(pixels[-side:, :side])
    return np.array(part.resize([round(n * factor) for n in part.size], Image.Resampling.NEAREST))


PLAIN_PHOTOS = {
    "calm water": picture(ripples(1) + np.array([30, 60, 80])),
    "snow": picture(252 + 6 * ripples(5)),
    "gradient": picture(np.linspace((20, 60, 200), (240, 200, 90), 300)),
    "slow gradient": picture(np.linspace((100, 100, 100), (130, 130, 130), 300)),
    "hillshade with a plain": picture(180 + 400 * np.gradient(ripples(8).clip(0, 9), axis=0)),
    "one colour": picture(np.array([170, 211, 223])),
    "one pixel": picture(np.array([9, 9, 9]))[:1, :1],
}


@pytest.mark.parametrize("pixels", PLAIN_PHOTOS.values(), ids=PLAIN_PHOTOS)
def test_plain_photos_are_not_artwork(pixels):
    assert not measure_tone([pixels]).artwork
    assert not measure_tone([jpeg(pixels, 75)]).artwork


def test_a_photo_with_a_wide_collar_is_not_artwork(town):
    assert not measure_tone(
        [np.pad(town, ((300, 300), (0, 0), (0, 0)), constant_values=255)]
    ).artwork


@pytest.mark.parametrize("factor", [1, 2, 3.4, 8, 50])
def test_magnified_imagery_is_a_photo_in_blocks(town, factor):
    tone = measure_tone([magnified(town, factor)])
    assert not tone.artwork
    assert tone.block == pytest.approx(factor, rel=0.05)


def test_real_photos_are_not_artwork(data):
    for folder in ("ortho", "oblique"):
        for name, path in pictures_in(data / folder).items():
            if path.stat().st_size < 2e6:
                assert not measure_tone([read_picture(path)]).artwork, name


def test_maps_are_artwork(street_map):
    lines = Image.new("RGBA", (900, 900), "white")
    for n in range(0, 900, 70):
        ImageDraw.Draw(lines).line((n, 0, 900 - n // 2, 900), "#7d8b8f", 3)
    versions = [jpeg(street_map, 90), jpeg(street_map, 50), magnified(street_map, 2)]
    for pixels in (street_map, np.array(lines.reduce(3)), *versions):
        assert measure_tone([pixels]).artwork


@pytest.mark.parametrize(("gain", "offset"), [(0.45, 120), (0.4, 0)], ids=["hazy", "dark"])
def test_poor_imagery_comes_out_vivid(town, gain, offset):
    good = stylize_array(town)
    rescued = stylize_array(with_alpha((town[..., :3] * gain + offset).astype(np.uint8)))
    assert colourfulness(rescued) > 0.7 * colourfulness(good)
    assert rescued[..., :3].std() > 0.7 * good[..., :3].std()


def test_open_water_is_not_stretched():
    cartoon = stylize_array(picture(3 * ripples(1) + np.array([30, 60, 80])))[..., :3]
    assert cartoon.std((0, 1)).max() < 2
    assert (np.diff(cartoon.mean((0, 1))) > 0).all()


def test_nodata_does_not_count(town):
    padded = np.pad(town, ((0, 500), (0, 0), (0, 0)))
    assert measure_tone([padded]) == measure_tone([town])


def test_tone_travels_as_json(town):
    tone = measure_tone([town])
    assert Tone(**json.loads(json.dumps(asdict(tone)))) == tone


def test_the_default_tone_changes_nothing():
    assert (Tone().curves() == np.arange(256)).all()


def test_stripes_of_nodata_that_every_probe_falls_in():
    pixels = picture(128 + 30 * ripples(2))
    pixels[::2, :, 3] = 0
    assert not measure_tone([pixels] * 4).artwork
