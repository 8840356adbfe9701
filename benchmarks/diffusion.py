"""Times the diffusion engine beside stock diffusers, on full-size networks with random weights.

Run it as `python -m geotoon.benchmarks.diffusion`. A GPU draws real tiles. A CPU draws a smaller
picture in fewer steps, sized from its matrix rate so that the run takes a few minutes.
"""

from __future__ import annotations

import argparse
import gc
import statistics
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, Callable

import diffusers
import numpy as np
import psutil
import rasterio
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

from geotoon.api import stylize_file
from geotoon.benchmarks.random_models import FULL, SMALL, Design, build, write_models
from geotoon.benchmarks.stock import Stock
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.diffusion import DiffusionEngine
from geotoon.stylize.engines.diffusion.backends.cuda import has_triton
from geotoon.stylize.engines.diffusion.backends.runtime import Runtime
from geotoon.stylize.engines.diffusion.devices import GIB, choose_runtime
from geotoon.stylize.engines.diffusion.networks import unload
from geotoon.stylize.engines.diffusion.presets import plan_for
from geotoon.stylize.engines.diffusion.windows import starts
from geotoon.stylize.raster.pixels import Pixels, with_alpha
from geotoon.stylize.styles import DiffusionStyle, load_style

CPU_SIZES = [(512, 4), (384, 4), (256, 4), (192, 4), (128, 2), (64, 2)]
"""Sides and steps that a CPU may be given, from the largest."""

CPU_SECONDS = 25
"""The longest that a CPU's slowest row should take at the full matrix rate."""


def matrix_rate(device: torch.device, dtype: torch.dtype) -> float:
    """The best operations per second of a large matrix product."""
    side = 8192 if device.type == "cuda" else 2048
    matrix = torch.randn(side, side, device=device).to(dtype)
    return 2 * side**3 / min(seconds(lambda: matrix @ matrix, device) for _ in range(5))


def work(design: Design, style: DiffusionStyle, side: int) -> float:
    """The operations that stock diffusers spends on a square picture."""

    def count(network: Any, *inputs: Any) -> int:
        with FlopCounterMode(display=False) as counter:
            network(*inputs)
        return counter.get_total_flops()

    plan, networks = plan_for(style), build(design)
    window, windows = min(side // 8, plan.window), len(starts(side // 8, plan.window)) ** 2
    with torch.device("meta"), torch.no_grad():
        inputs = torch.ones(1, 4, window, window), 1, torch.ones(1, 77, design.text_width)
        unet = count(networks["unet"], *inputs)
        control = count(networks["controlnet"], *inputs, torch.ones(1, 3, 8 * window, 8 * window))
        vae = count(networks["vae"], torch.ones(1, 3, side, side))
    return vae + windows * (plan.inversion_steps * unet + plan.sampling_steps * (unet + control))


def seconds(function: Callable[[], Any], device: torch.device) -> float:
    """Time a call, to the end of the work that it queued on the device."""
    synchronize = torch.cpu.synchronize if device.type == "cpu" else torch.accelerator.synchronize
    synchronize(device)
    start = time.perf_counter()
    function()
    synchronize(device)
    return time.perf_counter() - start


@contextmanager
def peak_memory(device: torch.device) -> Iterator[list[int]]:
    """Collect readings in bytes: what torch reserves on a GPU, or else what the process holds."""
    readings: list[int] = []
    if device.type == "cuda":
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats(device)
        yield readings
        readings.append(torch.cuda.max_memory_reserved(device))
        return
    done = threading.Event()

    def watch() -> None:
        while not readings or not done.wait(0.05):
            readings.append(psutil.Process().memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield readings
    finally:
        done.set()
        watcher.join()


def picture(side: int) -> Pixels:
    """Opaque RGBA noise."""
    return with_alpha(np.random.default_rng(0).integers(0, 256, (side, side, 3), np.uint8))


def first_tile(stock: bool, style: DiffusionStyle, runtime: Runtime, side: int) -> float:
    """The seconds to load the models and paint one tile, in a process that has done neither."""

    def run() -> None:
        device, request = runtime.device, EngineRequest(style, str(runtime.device))
        painter = Stock(style, device, runtime.dtype) if stock else DiffusionEngine(request)
        painter.paint(Tile(picture(side)))

    hush()
    return seconds(run, runtime.device)


@dataclass
class Bench:
    """Prints a table. The first timed row of a group is the baseline of the rows after it."""

    design: Design
    style: DiffusionStyle
    runtime: Runtime
    side: int
    repeats: int
    """How many warm tiles are timed. With 1, the warm-up is only a small one."""
    baseline: float = 0.0

    def tiles(self) -> None:
        """Warm tiles, with each way of painting them."""
        runtime, style = self.runtime, self.style
        stock = partial(Stock, style, runtime.device)
        compiles = runtime.device.type == "cuda" and has_triton()
        self._tile("Stock diffusers", partial(stock, runtime.dtype))
        if runtime.dtype == torch.bfloat16:
            self._tile("Stock diffusers, float32", partial(stock, torch.float32), torch.float32)
        if compiles:
            self._tile("Stock with torch.compile", lambda: stock(runtime.dtype).compile())
        # Any LoRA can stand in for a few-step one, as all cost the same once merged.
        fast = style.but(preset="fast")
        styles = {"paper": style, "fast": fast}
        if style.steps > 2 * style.few_steps:
            styles["fast, few-step LoRA"] = replace(fast, few_step_lora=style.loras[0])
        tunings = {"": runtime}
        if runtime.kernels:
            tunings[", no Triton"] = replace(runtime, kernels=False)
            tunings[", compiled"] = replace(runtime, compiled=True)
        for tuning, tuned in tunings.items():
            for name, variant in styles.items():
                engine = partial(DiffusionEngine, EngineRequest(variant), runtime=tuned)
                self._tile(f"GeoToon {name}{tuning}", engine, style=variant)
        plain = replace(runtime, tuned=False, tuned_vae=False)
        engine = partial(DiffusionEngine, EngineRequest(style), runtime=plain)
        self._tile("GeoToon paper, plain backend", engine)

    def raster(self, folder: Path, side: int) -> None:
        """A whole job, file to file, tuned as a user's would be, against one warm tile."""
        profile = {"width": side, "height": side, "count": 3, "dtype": "uint8", "tiled": True}
        place = {"crs": "EPSG:3857", "transform": rasterio.Affine(1, 0, 1000, 0, -1, 1000)}
        with rasterio.open(folder / "source.tif", "w", "GTiff", **profile, **place) as file:
            file.write(picture(side).transpose(2, 0, 1)[:3])
        device, paths = self.runtime.device, (folder / "source.tif", folder / "cartoon.tif")
        self.baseline = 0
        self._tile(
            "GeoToon, one tile", lambda: DiffusionEngine(EngineRequest(self.style, str(device)))
        )
        with peak_memory(device) as readings:
            took = seconds(partial(stylize_file, *paths, self.style, device=str(device)), device)
        self._row(f"GeoToon, {side}² file, per tile", took * (self.side / side) ** 2, max(readings))

    def cold_starts(self) -> None:
        """The first tile of a new process, with the models on disk. Imports are not counted."""
        self._clear()
        self.baseline = 0
        for name, stock in (("Stock", True), ("GeoToon", False)):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                took = process.submit(first_tile, stock, self.style, self.runtime, self.side)
                self._row(f"{name}, load and first tile", took.result())

    def _tile(
        self,
        name: str,
        start: Callable[[], Any],
        dtype: torch.dtype | None = None,
        style: DiffusionStyle | None = None,
    ) -> None:
        self._clear()
        device, tile = self.runtime.device, Tile(picture(self.side))
        try:
            painter = start()
            for warm_up in [tile, tile] if self.repeats > 1 else [Tile(picture(64))]:
                painter.paint(warm_up)
        except torch.OutOfMemoryError:
            print(f"| {name} | out of memory | | | |")
            return
        with peak_memory(device) as readings:
            times = [seconds(lambda: painter.paint(tile), device) for _ in range(self.repeats)]
        took = statistics.median(times)
        rate = work(self.design, style or self.style, self.side) / took
        share = rate / matrix_rate(device, dtype or self.runtime.dtype)
        self._row(name, took, max(readings), share)

    def _row(self, name: str, took: float, memory: int = 0, share: float = 0) -> None:
        self.baseline = self.baseline or took
        cells = [name, f"{took:.2f}", f"{self.baseline / took:.2f}×"]
        cells += [f"{memory / GIB:.1f}" if memory else "", f"{share:.0%}" if share else ""]
        print(f"| {' | '.join(cells)} |", flush=True)

    def _clear(self) -> None:
        torch.compiler.reset()
        gc.collect()
        unload()


def cpu_size(design: Design, style: DiffusionStyle, device: torch.device) -> tuple[int, int]:
    """The largest side and steps that fit in the time."""
    budget = CPU_SECONDS * matrix_rate(device, torch.float32)
    fitting = (s for s in CPU_SIZES if work(design, style.but(steps=s[1]), s[0]) <= budget)
    return next(fitting, CPU_SIZES[-1])


def hush() -> None:
    """Keep the libraries' progress bars and advice out of the table."""
    warnings.simplefilter("ignore")
    for library in (diffusers, transformers):
        library.utils.logging.set_verbosity_error()
        library.utils.logging.disable_progress_bar()


def main() -> None:
    """Write the models to a temporary folder, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--small", action="store_true", help="try every row on toy networks")
    options = parser.parse_args()
    hush()
    design, runtime = SMALL if options.small else FULL, choose_runtime(options.device)
    on_gpu = runtime.device.type != "cpu"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        style: Any = load_style(write_models(Path(name), design))
        side, steps = (128, 10) if options.small else (1024, 20)
        if not (on_gpu or options.small):
            side, steps = cpu_size(design, style, runtime.device)
        bench = Bench(design, style.but(steps=steps), runtime, side, 5 if on_gpu else 1)
        print(
            f"{runtime}; torch {torch.__version__}, diffusers {diffusers.__version__}; "
            f"{'toy' if options.small else 'full-size'} networks with random weights.\n"
            f"A tile is {side}² in {steps} + {steps} steps, or "
            f"{work(design, bench.style, side) / 1e12:.3g} TFLOP on stock diffusers. The measured "
            f"matrix rate is {matrix_rate(runtime.device, runtime.dtype) / 1e12:.3g} TFLOP/s.\n\n"
            "| | Seconds | Speed | Peak GiB | Share of matrix rate |\n|---|---|---|---|---|"
        )
        bench.tiles()
        if on_gpu or options.small:
            bench.raster(Path(name), 4 * side)
            bench.cold_starts()
    print("\nStock's memory includes a second UNet, for inversion without the LoRA.")
    if not on_gpu:
        print("Not measured, as no GPU was used: 1024² tiles, torch.compile, CUDA graphs.")


if __name__ == "__main__":
    main()
