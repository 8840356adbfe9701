"""Times the command line and the API on some rasters, with the command's peak memory.

python -m geotoon.benchmarks.interfaces [--style STYLE] RASTER...
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from geotoon.api import stylize_file
from geotoon.files import open_source


def run_command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak MiB of one `geotoon` command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "geotoon", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    """Print a row for each raster."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rasters", nargs="+", type=Path)
    parser.add_argument("--style", default="storybook")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "cartoon.tif")
        # A child's peak memory counts its parent's, so the commands run while this one is small.
        options = "--style", args.style, "--overwrite"
        commands = [run_command("stylize", raster, output, *options) for raster in args.rasters]
        print("| Input | Megapixels | Command line | Peak memory | Python |\n|---|---|---|---|---|")
        for raster, (seconds, peak) in zip(args.rasters, commands):
            with open_source(raster) as source:
                size = source.width * source.height / 1e6
            api = stylize_file(raster, output, args.style, overwrite=True).seconds
            print(
                f"| {raster.name} | {size:.2f} | {seconds:.2f} s | {peak:.0f} MiB | {api:.2f} s |"
            )


if __name__ == "__main__":
    main()
