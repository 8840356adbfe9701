"""Draw a raster, a photo or a vector file as a cartoon, or several as a set."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..stylize.errors import GeoToonError
from ..stylize.styles import DEFAULT_STYLE
from .options import (
    add_input_options,
    add_style_options,
    chosen_style,
    files_of_options,
    input_options,
)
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
    add_style_options(parser, DEFAULT_STYLE)
    add_input_options(parser)
    parser.add_argument(
        "--like", metavar="RESULT", help="match the tone and boldness of an earlier result"
    )
    parser.add_argument(
        "--enlarge",
        type=float,
        default=1.0,
        metavar="K",
        help="the same drawing on K times the pixels a side",
    )


def run(args: argparse.Namespace) -> None:
    """Run the job, and say what ran."""
    from ..api import stylize_file, stylize_files

    options = {**input_options(args), "like": args.like, "enlarge": args.enlarge}
    options.update(style=chosen_style(args), also_read=files_of_options(args))
    # Some rasters are folders too, and those are drawn into a file.
    is_set = len(args.inputs) > 1 or (
        Path(args.inputs[0]).is_dir() and not _names_file(args.output)
    )
    with progress_bar() as report:
        if is_set:
            outcomes = stylize_files(args.inputs, args.output, progress=report, **options)
        else:
            outcomes = {
                args.inputs[0]: stylize_file(
                    args.inputs[0], args.output, progress=report, **options
                )
            }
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
