"""Scores one click on a roof, a field or water against surveyed outlines: by colour, and by SAM.

python -m geotoon.benchmarks.click_shapes [--no-sam] ORTHO.tif VECTORS LAYER [LAYER...]
"""

from __future__ import annotations

import argparse
import time
from functools import partial

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from rasterio.warp import transform_geom

from ..execution.opener import open_engine
from ..stylize.engines.contract import EngineRequest
from ..stylize.pipeline.source import Source
from ..stylize.progress import quiet
from ..stylize.raster.canvas import Canvas
from ..stylize.raster.grid import Window
from ..stylize.raster.ground import Ground
from ..stylize.raster.pixels import Pixels
from ..stylize.styles import DEFAULT_STYLE, load_style
from ..stylize.touch_up.picking import SIDE, Finder, View
from ..stylize.touch_up.placing import Placing
from ..stylize.touch_up.sam_shapes import ask_sam

VIEWS, CLICKS, VIEW_METRES, LEAST_SQUARE_METRES = 4, 15, 300, 40


class Ortho(Source):
    """An RGB raster whose units are metres."""

    def __init__(self, dataset: rasterio.DatasetReader) -> None:
        self._dataset, (self.height, self.width) = dataset, dataset.shape
        self.ground = Ground(metres=dataset.res[0])

    def read_finer(self, canvas: Canvas) -> Pixels:
        window, shape = rasterio.windows.Window(*canvas.covering()), (canvas.height, canvas.width)
        smooth = rasterio.enums.Resampling.bilinear
        rgb = self._dataset.read((1, 2, 3), window=window, out_shape=shape, resampling=smooth)
        return np.dstack([*rgb, np.full(shape, 255, np.uint8)])


def outlines(dataset: rasterio.DatasetReader, path: str, layer: str) -> list[shapely.Polygon]:
    """A layer's polygons, in a raster's pixels."""
    meta, _, shapes, _ = pyogrio.raw.read(path, layer=layer, force_2d=True)
    parts = shapely.get_parts(shapely.from_wkb(shapes))
    moved = (shapely.geometry.shape(transform_geom(meta["crs"], dataset.crs, p)) for p in parts)
    found = map(Placing(dataset.transform.to_gdal()).to_pixels, moved)
    return [p.buffer(0) for p in found if p.area * dataset.res[0] ** 2 > LEAST_SQUARE_METRES]


def score(ortho: Ortho, truths: list[shapely.Polygon], is_roof: bool, find: Finder | None) -> str:
    """Clicks the middles of some outlines, in some views that are each centred on one."""
    random, first, best, seconds = np.random.default_rng(0), [], [], []
    half = min(round(VIEW_METRES / ortho.ground.metres / 2), SIDE)
    for middle in random.choice(len(truths), min(VIEWS, len(truths)), replace=False):
        x, y = map(int, truths[middle].representative_point().coords[0])
        window = (
            Canvas(x, y, 0, 0).covering(half).intersect(Window(0, 0, ortho.width, ortho.height))
        )
        view, frame = View(ortho, window), shapely.box(*window[:2], *np.add(window[:2], window[2:]))
        seen = [part for truth in truths if (part := truth & frame).area > truth.area / 2]
        for index in random.permutation(len(seen))[:CLICKS]:
            truth, started = seen[index], time.process_time()
            x, y = shapely.maximum_inscribed_circle(truth, 1).coords[0]
            shapes = view.shapes(x, y, is_roof, find)
            seconds.append(time.process_time() - started)
            shares = [(shape & truth).area / (shape | truth).area for shape in shapes] or [0]
            first.append(shares[0])
            best.append(max(shares))
    return (
        f"{len(first)} clicks, median IoU {np.median(first):.2f}, or {np.median(best):.2f} with "
        f"Smaller and Larger; CPU {np.median(seconds):.2f} s, at most {max(seconds):.2f} s"
    )


def main() -> None:
    """Print a line for each layer and each way to find shapes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ortho")
    parser.add_argument("vectors")
    parser.add_argument("layers", nargs="+")
    parser.add_argument("--no-sam", action="store_true")
    args = parser.parse_args()
    sam = partial(ask_sam, EngineRequest(load_style(DEFAULT_STYLE)), open_engine, report=quiet)
    finders: dict[str, Finder | None] = {"colour": None, **({} if args.no_sam else {"SAM": sam})}
    with rasterio.open(args.ortho) as dataset:
        for layer in args.layers:
            truths = outlines(dataset, args.vectors, layer)
            for name, find in finders.items():
                print(
                    f"{layer}, by {name}:",
                    score(Ortho(dataset), truths, layer == "buildings", find),
                )


if __name__ == "__main__":
    main()
