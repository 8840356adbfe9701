"""Times the ink engine beside `cv2.stylization`.

Run it as `python -m geotoon.benchmarks.ink [RASTER]`. Without a raster it draws a 4096² mosaic
of the bundled sample. The baseline is timed at its best: on 1024² tiles that are already in
memory, with no overlap and nothing written.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Callable

import cv2
import numpy as np
import rasterio

from ..api import stylize_array, stylize_file
from ..files import read_picture
from ..stylize.raster.grid import Tiling, Window
from ..stylize.raster.pixels import Pixels
from ..stylize.styles import builtin_styles, load_style

BASELINE, STYLE = "cv2.stylization", "comic"
SAMPLES = Path(__file__).resolve().parents[1] / "sample"
SIDE = 4096
REPEATS = 3


def stylization(pixels: Pixels) -> Pixels:
    """OpenCV's filter with its defaults, a tile at a time, from RGBA to RGB."""
    whole = Window(0, 0, pixels.shape[1], pixels.shape[0])
    cartoon = np.empty((whole.height, whole.width, 3), np.uint8)
    for tile in Tiling(whole.width, whole.height):
        drawn = cv2.stylization(cv2.cvtColor(pixels[tile.within(whole)], cv2.COLOR_RGBA2BGR))
        cartoon[tile.within(whole)] = cv2.cvtColor(drawn, cv2.COLOR_BGR2RGB)
    return cartoon


def mirrored(pixels: Pixels, width: int, height: int) -> Pixels:
    """Crop a picture, or mirror it until it fills the size."""
    pixels = pixels[:height, :width]
    missing = (0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)
    return np.pad(pixels, missing, "symmetric")


def write_mosaic(path: Path) -> Path:
    """Save a large GeoTIFF made from the bundled sample."""
    sample = min(SAMPLES.glob("*.tif"))
    with rasterio.open(sample) as dataset:
        place = {"crs": dataset.crs, "transform": dataset.transform}
    bands = np.moveaxis(mirrored(read_picture(sample), SIDE, SIDE)[..., :3], -1, 0)
    with rasterio.open(
        path, "w", "GTiff", SIDE, SIDE, 3, dtype="uint8", tiled=True, **place
    ) as out:
        out.write(bands)
    return path


def measure(label: str, megapixels: float, work: Callable[[], object]) -> float:
    """Print the best of a few runs, and return its seconds."""
    runs = []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = min(runs)
    print(f"{label:<36}{wall:>9.3f}{wall / megapixels:>9.3f}{cpu / megapixels:>11.3f}", flush=True)
    return wall


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raster", nargs="?", type=Path, metavar="RASTER")
    raster = parser.parse_args().raster
    with tempfile.TemporaryDirectory() as scratch:
        raster = raster or write_mosaic(Path(scratch, "mosaic.tif"))
        pixels = read_picture(raster)
        height, width = pixels.shape[:2]
        size = width * height / 1e6
        print(f"{width} × {height} pixels, {os.cpu_count()} cores, best of {REPEATS}")
        print(f"{'':<36}{'s':>9}{'s/MP':>9}{'CPU s/MP':>11}")
        theirs = measure(f"{BASELINE}, in memory", size, partial(stylization, pixels))
        to_file = partial(stylize_file, raster, Path(scratch, "cartoon.tif"), STYLE, overwrite=True)
        ours = measure(f"{STYLE}, file to file", size, to_file)
    for style in (name for name in builtin_styles() if load_style(name).engine == "ink"):
        for width, height in ((1920, 1080), (512, 512)):
            work = partial(stylize_array, mirrored(pixels, width, height), style)
            measure(f"{style}, {width} × {height} in memory", width * height / 1e6, work)
    print(f"{STYLE} runs {theirs / ours:.1f}× as fast as {BASELINE}.")


if __name__ == "__main__":
    main()
