import pytest
import torch

from geotoon.stylize.engines.diffusion import colour_fidelity


def flat(*rgb):
    return torch.tensor(rgb).view(1, 3, 1, 1).repeat(1, 1, 128, 256)


@pytest.mark.parametrize("fidelity", [0, 0.5, 1])
def test_fidelity_moves_broad_colour_and_keeps_lines(fidelity):
    source, shifted, lines = flat(0.2, 0.3, 0.4), flat(0.6, 0.5, 0.4), flat(0.1, 0.1, 0.1)
    lines[..., ::2] *= -1
    held = colour_fidelity.hold(shifted + lines, source, fidelity)
    torch.testing.assert_close(held, shifted.lerp(source, fidelity) + lines)
