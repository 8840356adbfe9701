"""Compares a designer's file with what vtracer makes of the same cartoon.

Run it as `python -m geotoon.benchmarks.design INPUT...`. It needs vtracer and `rsvg-convert`.
Times are of the processor, on all cores together. vtracer's leave out drawing its input.
"""

from __future__ import annotations

import argparse
import io
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Callable
from xml.etree import ElementTree

import numpy as np
import vtracer
from PIL import Image

from geotoon.api import stylize_file
from geotoon.scores import ssim
from geotoon.stylize.pipeline import understanding

SAMPLE = Path(__file__).parents[1] / "sample" / "amsterdam.tif"

TRACERS = {
    "vtracer": {},
    "vtracer, finest": {"filter_speckle": 0, "color_precision": 8, "layer_difference": 4},
}
DIGITS = 2
"""vtracer is given GeoToon's precision, as its own makes its files larger."""

NUMBERS_IN_SEGMENT = {"m": 2, "l": 2, "q": 4, "c": 6}


def nodes(file: Path) -> int:
    """Those of every path. A symbol's count each time that it is used."""
    tree, counts = ElementTree.parse(file), {}
    for path in tree.iterfind(".//{*}path"):
        runs = re.findall(r"([mlqc])([^a-z]*)", path.attrib["d"].lower())
        counts[path.get("id", path)] = sum(
            len(re.findall(r"\d*\.\d+|\d+", run)) // NUMBERS_IN_SEGMENT[kind] for kind, run in runs
        )
    used = (use.attrib["{http://www.w3.org/1999/xlink}href"] for use in tree.iterfind(".//{*}use"))
    return sum(counts.values()) + sum(counts.get(name[1:], 0) for name in used)


def seconds(work: Callable[[], object]) -> float:
    """With nothing recognised beforehand."""
    understanding.ODDS.clear()
    understanding.SCENES.clear()
    started = time.process_time()
    work()
    return time.process_time() - started


def compare(source: Path, style: str, folder: Path) -> Iterator[str]:
    """The rows of a table."""
    png, svg = folder / "cartoon.png", folder / "cartoon.svg"
    draw = partial(stylize_file, source, style=style, overwrite=True, grain=0, wash=0)
    drawing, raster = seconds(partial(draw, png)), np.asarray(Image.open(png))
    name = f"{source.name}, {raster.shape[1]} × {raster.shape[0]}, {style}"
    yield f"| {name} | PNG | {png.stat().st_size / 1e6:.1f} | | | {drawing:.1f} |"
    trace = partial(vtracer.convert_image_to_svg_py, str(png), str(svg), path_precision=DIGITS)
    makers = {name: partial(trace, **options) for name, options in TRACERS.items()}
    for name, make in {"GeoToon": partial(draw, svg), **makers}.items():
        taken = seconds(make)
        shown = subprocess.run(["rsvg-convert", "-u", svg], capture_output=True, check=False).stdout
        score = shown and ssim(raster, np.asarray(Image.open(io.BytesIO(shown)).convert("RGBA")))
        likeness = f"{score:.3f}" if score else "not rendered"
        size = svg.stat().st_size / 1e6
        yield f"| | {name} | {size:.1f} | {nodes(svg):,} | {likeness} | {taken:.1f} |"


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", type=Path, default=[SAMPLE])
    parser.add_argument("--styles", nargs="+", default=["storybook", "comic"])
    arguments = parser.parse_args()
    print("| Picture | File | MB | Nodes | SSIM | CPU seconds |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        stylize_file(SAMPLE, Path(folder) / "warming up.svg", enlarge=0.25)
        for source in arguments.inputs:
            for style in arguments.styles:
                for row in compare(source, style, Path(folder)):
                    print(row, flush=True)


if __name__ == "__main__":
    main()
