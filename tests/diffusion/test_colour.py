import pytest
import torch

from geotoon.stylize.engines.diffusion import colour_matching


def flat(*rgb):
    return torch.tensor(rgb).view(1, 3, 1, 1).repeat(1, 1, 128, 256)


def vivid(image):
    return 0.1 + 1.1 * image - 0.3 * image**2


def test_a_palette_learns_a_smooth_grade_and_ignores_outlines():
    drawn = vivid(colour_matching.chart())
    drawn[..., ::64, :] = drawn[..., ::64] = 0
    palette, water = (
        colour_matching.Palette.measure(colour_matching.chart(), drawn),
        flat(0.12, 0.27, 0.35),
    )
    torch.testing.assert_close(palette(water), vivid(water), rtol=0, atol=1 / 255)


def test_only_flat_areas_are_evened_out():
    palette = colour_matching.Palette.measure(
        colour_matching.chart(), vivid(colour_matching.chart())
    )
    source, cartoon = flat(0.2, 0.3, 0.4), flat(0.5, 0.5, 0.5)
    cartoon[..., ::4, 96:] = 0
    evened = colour_matching.even_out(cartoon, source, palette)
    torch.testing.assert_close(evened[..., :64], vivid(source)[..., :64], rtol=0, atol=1 / 255)
    torch.testing.assert_close(evened[..., 192:], cartoon[..., 192:], rtol=0, atol=1 / 255)


@pytest.mark.parametrize("fidelity", [0, 0.5, 1])
def test_fidelity_moves_broad_colour_and_keeps_lines(fidelity):
    source, shifted, lines = flat(0.2, 0.3, 0.4), flat(0.6, 0.5, 0.4), flat(0.1, 0.1, 0.1)
    lines[..., ::2] *= -1
    held = colour_matching.hold(shifted + lines, source, fidelity)
    torch.testing.assert_close(held, shifted.lerp(source, fidelity) + lines)


def test_dither_keeps_the_mean_and_stays_within_a_level():
    pixels = colour_matching.to_bytes(flat(0.0, 100.3 / 255, 1.0)).float()
    assert pixels.shape == (128, 256, 3)
    assert pixels[..., 1].mean() == pytest.approx(100.3, abs=0.02)
    assert (pixels - torch.tensor([0, 100.3, 255])).abs().max() < 1.5
