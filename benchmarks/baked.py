"""Times a baked style: a tile in NumPy, and with an NVIDIA GPU, a tile and a whole bake there.

Run it as `python -m geotoon.benchmarks.baked`. The weights are random, which does not change the
time. Without a GPU it needs only NumPy, so the Python of a QGIS can run it too.
"""

from __future__ import annotations

import os
import statistics
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from geotoon.stylize.baking import bake
from geotoon.stylize.engines.baked import BakedEngine
from geotoon.stylize.engines.baked.network import weight_shapes
from geotoon.stylize.engines.baked.weights import encode_weights
from geotoon.stylize.engines.contract import Engine, EngineRequest, Tile
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.raster.grid import TILE
from geotoon.stylize.raster.pixels import Pixels, with_alpha
from geotoon.stylize.styles import BakedStyle, load_style

RANDOM = np.random.default_rng(0)


def noise(side: int) -> Pixels:
    """An opaque square."""
    return with_alpha(RANDOM.integers(0, 256, (side, side, 3), np.uint8))


def random_style(folder: Path) -> BakedStyle:
    """A style whose weights are small enough to stay finite in half precision."""
    weights = {n: RANDOM.normal(0, 0.05, s).astype(np.float32) for n, s in weight_shapes().items()}
    (file := folder / "random.safetensors").write_bytes(encode_weights(weights))
    return BakedStyle(weights=str(file))


def tile_time(engine: Engine, repeats: int) -> str:
    """The median, from bytes on the host to bytes on the host, after one tile to warm up."""
    tile, walls = Tile(noise(TILE)), []
    engine.paint(tile)
    processor = time.process_time()
    for _ in range(repeats):
        started = time.perf_counter()
        engine.paint(tile)
        walls.append(time.perf_counter() - started)
    processor = (time.process_time() - processor) / repeats
    return f"{1000 * statistics.median(walls):.1f} ms ({1000 * processor:.0f} ms of CPU time)"


def has_gpu() -> bool:
    """Whether torch is installed and finds an NVIDIA GPU."""
    if find_spec("torch") is None:
        return False
    import torch

    return torch.cuda.is_available()


def gpu_times(style: BakedStyle, folder: Path) -> tuple[str, str]:
    """A tile, and a bake with the default time from a full-size teacher with random weights."""
    from geotoon.benchmarks.random_models import FULL, write_models
    from geotoon.execution.opener import open_engine
    from geotoon.stylize.engines.baked.training import TorchBakedEngine, train

    engine = TorchBakedEngine(style, "cuda")
    tile = f"{tile_time(engine, 100)} on {engine.info.device}"
    request = EngineRequest(load_style(write_models(folder, FULL)).but(treatment="photo"), "cuda")
    done = bake([ArraySource(noise(8 * TILE))], request, folder / "baked.json", open_engine, train)
    return tile, f"{done.seconds:.0f} s: {done.steps:,} steps on {done.trained_tiles} tiles"


def main() -> None:
    """Print the table."""
    with tempfile.TemporaryDirectory() as name:
        style = random_style(Path(name))
        print("| Baked style | Time |\n|---|---|")
        machine = f"NumPy {np.__version__}, {os.cpu_count()} cores"
        print(f"| A {TILE}² tile, {machine} | {tile_time(BakedEngine(style), 7)} |", flush=True)
        times = gpu_times(style, Path(name)) if has_gpu() else ("not measured: no GPU",) * 2
        print(f"| A {TILE}² tile, CUDA | {times[0]} |\n| A whole bake, CUDA | {times[1]} |")


if __name__ == "__main__":
    main()
