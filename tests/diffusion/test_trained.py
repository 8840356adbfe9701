"""What only trained weights can show. GEOTOON_TEST_STYLE names the style, which may be any."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from skimage.filters import gaussian
from skimage.io import imread
from skimage.registration import phase_cross_correlation

from geotoon.stylize.engines.diffusion import method
from geotoon.stylize.engines.diffusion.devices import choose_runtime
from geotoon.stylize.raster.pixels import with_alpha
from geotoon.stylize.styles import load_style
from geotoon.tests.diffusion.helpers import FLOAT32, decibels, paint

PHOTO = imread(Path(__file__).parents[2] / "sample/town.jpg")[:448, :512]
SOURCE = with_alpha(PHOTO)


@pytest.fixture(scope="module")
def trained(trained_style):
    return load_style(trained_style).but(preset="paper", colour_fidelity=0)


@pytest.fixture(scope="module")
def cartoon(trained):
    return draw(trained)


def draw(style, pixels=SOURCE):
    return paint(style, pixels, choose_runtime("auto"))


def likeness(drawn):
    """How well the local detail follows the photo's, whatever its tone and contrast."""
    details = [p - gaussian(p, 4) for p in (drawn.mean(2), PHOTO.mean(2))]
    return np.corrcoef(*(detail.ravel() for detail in details))[0, 1]


def resemblance(drawn):
    """How well the broad shapes and colours follow the photo's."""
    broad = (gaussian(picture, 4, channel_axis=2).ravel() for picture in (drawn, PHOTO))
    return np.corrcoef(*broad)[0, 1]


def test_one_network_in_both_passes_retraces_the_photo(trained):
    """Inversion is exact only in the limit of small steps."""
    same = trained.but(strength=0, control_weight=0, prompt="", guidance=1)
    coarse, fine = (decibels(draw(same.but(steps=steps)), PHOTO) for steps in (10, 100))
    assert fine > max(coarse, 24)


def test_without_the_lora_it_stays_closer_to_the_photo(trained, cartoon):
    plain = draw(trained.but(strength=0))
    assert decibels(plain, cartoon) < 30
    assert decibels(plain, PHOTO) > decibels(cartoon, PHOTO)


def test_without_the_controlnet_it_strays_from_the_photo(trained, cartoon):
    loose = draw(trained.but(control_weight=0))
    assert decibels(loose, cartoon) < 30
    assert resemblance(loose) < resemblance(cartoon)


def test_without_inversion_it_keeps_less_detail(trained, cartoon, monkeypatch):
    def random_noise(x, *others):
        return torch.randn(x.shape, generator=torch.Generator().manual_seed(0)).to(x.device)

    monkeypatch.setattr(method, "invert", random_noise)
    assert likeness(draw(trained)) < likeness(cartoon)


def test_nothing_shifts(cartoon):
    shift, _, _ = phase_cross_correlation(PHOTO.mean(2), cartoon.mean(2), upsample_factor=100)
    assert np.hypot(*shift) < 0.25


def test_the_tuned_path_is_within_40_decibels_of_float32(trained, cartoon):
    device = choose_runtime("auto").device
    assert decibels(cartoon, paint(trained, SOURCE, replace(FLOAT32, device=device))) >= 40


def test_the_fast_preset_draws_the_same_cartoon(trained, cartoon):
    assert decibels(draw(trained.but(preset="fast")), cartoon) > decibels(PHOTO, cartoon)


def test_colour_fidelity_brings_back_the_sources_colours(trained, cartoon):
    def drift(drawn):
        return np.abs((drawn - PHOTO.astype(float)).reshape(4, 112, 4, 128, 3).mean((1, 3))).mean()

    assert drift(draw(trained.but(colour_fidelity=1))) < drift(cartoon) / 3


def test_nodata_does_not_darken_its_surroundings(trained, cartoon):
    holed = SOURCE.copy()
    holed[:, 300:] = 0
    rim = np.s_[:, 292:300]
    assert draw(trained, holed)[rim].mean() > cartoon[rim].mean() - 5
