"""Times `geotoon tiles` beside gdal2tiles, which only copies pixels, on the same zooms.

python -m geotoon.benchmarks.web_map RASTER [--zooms A-B] [--styles STYLE...]
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(name: str, command: list[str], folder: Path) -> None:
    """Run a command that writes Z/X/Y files into a folder, and print its row."""
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    seconds = time.perf_counter() - started
    if status:
        sys.exit(f"{command} failed")
    sizes = [file.stat().st_size for file in folder.glob("[0-9]*/*/*")]
    print(
        f"| {name} | {len(sizes)} | {seconds:.1f} s | {len(sizes) / seconds:.1f} "
        f"| {usage.ru_utime + usage.ru_stime:.1f} s | {sum(sizes) / 1e6:.0f} MB "
        f"| {usage.ru_maxrss / 1024:.0f} MiB |",
        flush=True,
    )
    shutil.rmtree(folder)


def main() -> None:
    """Print a row for gdal2tiles, and one for each style."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raster")
    parser.add_argument("--zooms", default="13-19")
    parser.add_argument("--styles", nargs="+", default=["comic", "storybook"])
    args = parser.parse_args()
    if not (peer := shutil.which("gdal2tiles.py") or shutil.which("gdal2tiles")):
        sys.exit("This needs gdal2tiles, which comes with GDAL's Python package.")
    print(f"Load {os.getloadavg()[0]:.1f}, {os.cpu_count()} cores")
    print("| | Tiles | Time | Tiles a second | CPU time | Size | Peak memory |")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "tiles")
        files = [args.raster, str(folder)]
        options = "--xyz", "--exclude", "--webviewer=none", f"--processes={os.cpu_count()}"
        measure("gdal2tiles", [peer, *options, f"--zoom={args.zooms}", *files], folder)
        for style in args.styles:
            command = [sys.executable, "-m", "geotoon", "tiles", *files, "--no-original"]
            measure(f"`{style}`", [*command, "--zooms", args.zooms, "--style", style], folder)


if __name__ == "__main__":
    main()
