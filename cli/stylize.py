"""Draw a raster, a photo or a vector file as a cartoon, or several as a set."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..stylize.errors import GeoToonError
from .options import add_drawing_options, drawing_options
from .progress_bar import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="any raster that GDAL reads, a photo, a folder of them, or a vector file",
    )
    parser.add_argument(
        "output",
        metavar="OUTPUT",
        help="a .tif, .png, .jpg, .svg or .pdf file; for several, a folder",
    )
    add_drawing_options(parser, "the same drawing on K times the pixels a side")


def run(args: argparse.Namespace) -> None:
    """Run the job, and say what ran."""
    from ..api import stylize_file, stylize_files

    options, (first, *others) = drawing_options(args), args.inputs
    with progress_bar() as report:
        # Some rasters are folders too, and those are drawn into a file.
        if others or (Path(first).is_dir() and not _names_file(args.output)):
            outcomes = stylize_files(args.inputs, args.output, progress=report, **options)
        else:
            outcomes = {first: stylize_file(first, args.output, progress=report, **options)}
    failures = []
    for file, outcome in outcomes.items():
        if isinstance(outcome, GeoToonError):
            failures.append(f"{file}: {outcome}")
            continue
        for notice in outcome.notices:
            print(notice, file=sys.stderr)
        print(outcome.summary())
    if failures:
        raise GeoToonError(
            "\n  ".join([f"{len(failures)} of {len(outcomes)} files failed:", *failures])
        )


def _names_file(output: str) -> bool:
    from ..files.sink import OUTPUT_SUFFIXES

    return Path(output).suffix.lower() in OUTPUT_SUFFIXES
