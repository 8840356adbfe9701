"""Draw a raster or a photo as a cartoon."""

from __future__ import annotations

import argparse
import sys

from ..stylize.styles import DEFAULT_STYLE
from .options import add_style_options, chosen_style, files_of_options
from .progress_bar import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("input", metavar="INPUT", help="any raster that GDAL reads, or a photo")
    parser.add_argument("output", metavar="OUTPUT", help="a .tif, .png or .jpg file")
    add_style_options(parser, DEFAULT_STYLE)
    parser.add_argument(
        "--bands", type=band_numbers, default=(), metavar="R,G,B", help="one band or three, from 1"
    )
    parser.add_argument(
        "--nodata",
        metavar="VALUE|none",
        help="the value of pixels to leave out; none draws them all, a collar too",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace OUTPUT if it exists")
    parser.add_argument("--scheduler", default="", metavar="ADDRESS", help="run on a Dask cluster")


def band_numbers(text: str) -> tuple[int, ...]:
    """Read numbers with commas between them."""
    return tuple(int(number) for number in text.split(","))


def run(args: argparse.Namespace) -> None:
    """Run the job, and say what ran."""
    from ..api import stylize_file

    with progress_bar() as report:
        result = stylize_file(
            args.input,
            args.output,
            chosen_style(args),
            bands=args.bands,
            nodata=args.nodata,
            also_read=files_of_options(args),
            device=args.device,
            scheduler=args.scheduler,
            overwrite=args.overwrite,
            progress=report,
        )
    for notice in result.notices:
        print(notice, file=sys.stderr)
    print(result.summary())
