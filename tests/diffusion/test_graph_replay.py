from dataclasses import replace

import torch

from geotoon.stylize.engines.contract import Tile
from geotoon.stylize.engines.diffusion.backends import cuda
from geotoon.tests.diffusion.helpers import FLOAT32, largest_difference, noise, paint, start
from geotoon.tests.diffusion.recorded_graphs import graphs_on_the_cpu

GRAPHS = replace(FLOAT32, graphs=True)


def test_two_graphs_serve_every_step_tile_and_setting(style):
    styles = [
        style,
        style.but(strength=2, control_weight=0.2),
        style.but(prompt="else", guidance=3, steps=3),
        style.but(loras=[]),
    ]
    with graphs_on_the_cpu() as graphs:
        for seed, variant in enumerate(styles):
            engine, pixels = start(variant, GRAPHS), noise(seed=seed)
            assert largest_difference(engine.paint(Tile(pixels)), paint(variant, pixels)) == 0
            assert engine.runtime == GRAPHS
    assert [graph.replays for graph in graphs] == [2 + 2 + 3 + 2, 2 + 2 + 6 + 2]


def test_a_replay_leaves_earlier_results_alone():
    graphs, x = cuda.Graphs(), torch.arange(4.0)
    with graphs_on_the_cpu():
        results = [graphs.run("square", torch.square, x + n) for n in range(3)]
    assert all(torch.equal(result, (x + n) ** 2) for n, result in enumerate(results))


def test_windows_keep_their_own_results_when_graphs_are_dropped(style, monkeypatch):
    monkeypatch.setattr(cuda, "MAX_GRAPHS", 1)
    pixels = noise(64, 1536)
    with graphs_on_the_cpu() as graphs:
        drawn = paint(style.but(steps=1), pixels, replace(GRAPHS, batch=2))
    assert largest_difference(drawn, paint(style.but(steps=1), pixels)) <= 1
    assert len(graphs) == 4
