"""The coordinator's top rate, against two Dask workers on loopback that only echo their tiles.

python -m geotoon.benchmarks.cluster RASTER
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

from geotoon.api import stylize_file
from geotoon.files import open_source
from geotoon.stylize.raster.grid import Tiling
from geotoon.stylize.styles import load_style
from geotoon.tests.support.dask import Cluster

STYLE = load_style("comic").but(boldness=1)
"""At any other boldness, a tile's own pixels would not fill its canvas."""

ECHO = """
import geotoon.stylize.engines.ink as ink

def echo(self, tile, report=None):
    return tile.pixels[tile.canvas.covering().slices][..., :3].copy()

ink.InkEngine.paint = echo
"""


def main(raster: str) -> None:
    """Print the rate, and the rate that the coordinator's own CPU time would allow."""
    with open_source(raster) as source:
        tiles = len(Tiling(source.width, source.height))
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        cluster.add_workers(2, preload=ECHO)
        for name in ("warm-up.tif", "timed.tif"):
            started = time.process_time()
            result = stylize_file(raster, Path(folder, name), STYLE, scheduler=cluster.address)
            busy = time.process_time() - started
    print(f"{tiles / result.seconds:.1f} tiles/s, file to file, sharing this machine's cores")
    print(f"{1000 * busy / tiles:.0f} ms of the coordinator's CPU time a tile")


if __name__ == "__main__":
    main(sys.argv[1])
