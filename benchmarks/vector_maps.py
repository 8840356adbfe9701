"""Times maps that are drawn from vectors, beside QGIS's own rendering of the same layers.

python -m geotoon.benchmarks.vector_maps [--town FILE] [--qgis PYTHON]
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely

from ..execution.opener import open_engine
from ..files import FileSink, open_guided
from ..files.dataset import ground_in
from ..stylize.engines.contract import EngineRequest
from ..stylize.engines.illustrator.roof_plans import _plan
from ..stylize.pipeline.job import Job, run_job
from ..stylize.styles import load_style
from .interfaces import run_command

HERE = Path(__file__).resolve().parent
SCREEN, BLOCK, PLOT = (1920, 1080), 5, 20.0
"""A block has so many plots along each side, of so many metres."""


def write_city(path: Path, count: int) -> None:
    """Houses of many sizes and angles on a grid of streets. Every third is L-shaped."""
    random, side = np.random.default_rng(count), int(np.ceil(count**0.5))
    plot = np.column_stack(np.divmod(np.arange(count), side))
    middle = (plot + plot // BLOCK * 0.6) * PLOT + (400_000, 6_600_000)
    corners = np.array([(-1, -1), (1, -1), (1, 0.1), (0.1, 0.1), (0.1, 1), (-1, 1)])
    box = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1), (-1, -1)])
    shapes = np.where(np.arange(count)[:, None, None] % 3, box, corners)
    sized = shapes * random.uniform(4, 8, (count, 1, 2)) @ (1, 1j)
    turned = sized * np.exp(0.1j * random.normal(size=(count, 1)))
    houses = shapely.polygons(np.dstack([turned.real, turned.imag]) + middle[:, None])
    step = (BLOCK + 0.6) * PLOT
    ends = np.indices((side // BLOCK + 1,) * 2).reshape(2, -1).T * step + middle[0] - 0.8 * PLOT
    streets = [shapely.linestrings(np.stack([ends, ends + way], 1)) for way in step * np.eye(2)]
    for name, kind, features in (
        ("roads", "LineString", np.concatenate(streets)),
        ("buildings", "Polygon", shapely.remove_repeated_points(houses)),
    ):
        data = shapely.to_wkb(features)
        pyogrio.raw.write(path, data, [], [], layer=name, geometry_type=kind, crs="EPSG:32635")


def draw_screen(town: Path, output: Path, style: str) -> float:
    """The seconds for the middle of a town, as wide as a screen, from reading to the saved file."""
    _plan.cache_clear()
    with open_guided(town) as whole:
        size = whole.georeference["transform"].a * whole.width / SCREEN[0]
    started = time.perf_counter()
    with open_guided(town, pixel_size=size) as source:
        place = source.georeference
        place["transform"] *= rasterio.Affine.translation(0, (source.height - SCREEN[1]) // 2)
        source.width, source.height = SCREEN
        source.ground = ground_in(place["crs"], place["transform"], *SCREEN)
        source.guides = replace(source.guides, geotransform=place["transform"].to_gdal())
        job = Job(EngineRequest(load_style(style)), output, overwrite=True)
        run_job(job, source, partial(FileSink, source), open_engine)
    return time.perf_counter() - started


def qgis_seconds(python: str, vectors: Path, like: Path) -> str:
    """QGIS's time for the same ground and pixels, with its default symbols and no labels."""
    command = [python, HERE / "qgis_rendering.py", vectors, like, like.with_name("qgis.tif")]
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    return "no QGIS" if done.returncode else f"{float(done.stdout.split()[-1]):.2f} s"


def main() -> None:
    """Print a table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--town", type=Path, default=HERE.parent / "sample" / "helsinki.osm.pbf")
    parser.add_argument("--qgis", default="/usr/bin/python3", help="a Python that has QGIS")
    parser.add_argument("--counts", type=int, nargs="*", default=[10_000, 30_000, 100_000])
    args = parser.parse_args()
    print("| Map | Megapixels | GeoToon | Peak memory | QGIS |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "map.tif")
        for count in args.counts:
            # A child's peak memory counts its parent's, so the city is made in another.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_city, city := Path(folder, f"{count}.gpkg"), count).result()
            seconds, peak = run_command("stylize", city, output, "--pixel-size", 1, "--overwrite")
            with rasterio.open(output) as result:
                size = result.width * result.height / 1e6
            plain = qgis_seconds(args.qgis, city, output)
            print(
                f"| {count:,} buildings | {size:.1f} | {seconds:.1f} s | {peak:.0f} MiB | {plain} |"
            )
        for style in ("storybook", "toytown"):
            seconds = min(draw_screen(args.town, output, style) for _ in range(3))
            plain = qgis_seconds(args.qgis, args.town, output)
            print(f"| {args.town.name}, {style} | 2.1 | {seconds:.2f} s | | {plain} |")


if __name__ == "__main__":
    main()
