"""The plan's decisions. `test_simulated_cards` shows that jobs fit in what it allows."""

import pytest
import torch

from geotoon.benchmarks.random_models import FULL, build
from geotoon.stylize.engines.diffusion import devices
from geotoon.stylize.engines.diffusion.backends.runtime import Runtime
from geotoon.stylize.engines.diffusion.devices import GIB, HEADROOM, claim_memory
from geotoon.stylize.engines.diffusion.memory_plan import fit

CARD = torch.device("cuda:0")
BEST = Runtime(CARD, torch.float16, torch.float16, 4, 2**25, graphs=True)


@pytest.fixture(scope="module")
def unet():
    return dict(build(FULL)["unet"].config)


@pytest.mark.parametrize(
    ("free", "batch", "graphs", "offload", "streamed"),
    [
        (11, 4, True, False, False),
        (7, 4, True, True, False),
        (4.5, 2, True, True, False),
        (3.3, 1, False, True, False),
        (2.6, 1, False, True, True),
    ],
)
def test_less_memory_gives_up_the_cheapest_things_first(
    unet, free, batch, graphs, offload, streamed
):
    plan = fit(BEST, unet, 96, int(free * GIB))
    assert (plan.batch, plan.graphs, plan.offload, plan.streamed) == (
        batch,
        graphs,
        offload,
        streamed,
    )
    assert (plan.largest_map > 1344**2 * 256 * 2) == (free >= 7)


def test_the_cap_follows_free_memory_and_never_passes_the_users_own(monkeypatch):
    state = {"free": 5 * GIB + HEADROOM, "share": 1.0}
    monkeypatch.setattr(devices, "_caps", {})
    for name, answer in {
        "mem_get_info": lambda device: (state["free"], 16 * GIB),
        "memory_reserved": lambda device: 3 * GIB,
        "get_per_process_memory_fraction": lambda device: state["share"],
        "set_per_process_memory_fraction": lambda share, device: state.update(share=share),
    }.items():
        monkeypatch.setattr(torch.cuda, name, answer)
    assert (claim_memory(CARD), state["share"]) == (8 * GIB, 0.5)
    state["free"] += 4 * GIB
    assert (claim_memory(CARD), state["share"]) == (12 * GIB, 0.75)
    state["share"] = 0.25
    assert [claim_memory(CARD), claim_memory(CARD)] == [4 * GIB] * 2
