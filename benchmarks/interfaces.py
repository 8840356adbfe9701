"""Times each feature through the command line and the API, with the command's peak memory.

python -m geotoon.benchmarks.interfaces [--style STYLE] [--features NAME,...] INPUT...

`desktop.py` times the same features through the toolbar and Processing.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from geotoon import api
from geotoon.benchmarks.illustrator import seconds

FEATURES = {
    "cartoon": ("stylize", api.stylize_file, "cartoon.tif"),
    "classes": ("recognise", api.recognise_file, "classes.tif"),
    "scene": ("recognise", api.recognise_file, "scene.gpkg"),
    "web": ("tiles", api.tile_file, "tiles.pmtiles"),
    "design": ("stylize", api.stylize_file, "design.svg"),
}
"""The command, the function and the output of each."""


def run_command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak MiB of one `geotoon` command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "geotoon", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    """Print a row for each feature and input."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--style", default="storybook")
    parser.add_argument("--features", default=",".join(FEATURES))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        # A child's peak memory counts its parent's, so the commands run while this one is small.
        for feature in args.features.split(","):
            command, function, name = FEATURES[feature]
            style = [] if command == "recognise" else [args.style]
            options = ["--overwrite", *(f"--style={name}" for name in style)]
            for source in args.inputs:
                files = source, Path(folder, name)
                call = partial(function, *files, *style, overwrite=True)
                rows.append((feature, source, *run_command(command, *files, *options), call))
        print("| Feature | Input | Command line | Peak memory | Python |")
        for feature, source, taken, peak, call in rows:
            print(
                f"| {feature} | {source.name} | {taken:.2f} s | {peak:.0f} MiB "
                f"| {seconds(call, 1):.2f} s |",
                flush=True,
            )


if __name__ == "__main__":
    main()
