"""Draw a web map: every zoom afresh, into a folder with a page, PMTiles or MBTiles."""

from __future__ import annotations

import argparse
import sys

from .options import add_drawing_options, drawing_options
from .progress_bar import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("input", metavar="INPUT", help="a raster with a CRS, or a vector file")
    parser.add_argument("output", metavar="OUTPUT", help="a folder, a .pmtiles or a .mbtiles")
    parser.add_argument(
        "--zooms",
        default="",
        metavar="A-B",
        help="by default, from the whole area in one tile to the input's own detail",
    )
    parser.add_argument(
        "--format", choices=("png", "webp"), default="png", help="webp is lossy, and far smaller"
    )
    parser.add_argument("--title", default="", help="the map's name; by default the input's")
    parser.add_argument("--credit", default="", metavar="TEXT", help="add to the input's credits")
    parser.add_argument(
        "--no-original",
        action="store_false",
        dest="original",
        help="publish no tiles of the input, and so no curtain",
    )
    add_drawing_options(parser, "2 gives tiles of 512 pixels, for high-density screens")


def run(args: argparse.Namespace) -> None:
    """Run the job, and say what ran."""
    from ..web_api import tile_file

    own = "zooms", "format", "title", "credit", "original"
    options = {**drawing_options(args), **{name: getattr(args, name) for name in own}}
    with progress_bar() as report:
        result = tile_file(args.input, args.output, progress=report, **options)
    for notice in result.notices:
        print(notice, file=sys.stderr)
    print(result.summary())
