"""Find the buildings, paving, water, trees, grass, crops and bare ground in imagery."""

from __future__ import annotations

import argparse
import sys

from .options import add_device_option, add_input_options, input_options
from .progress_bar import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("input", metavar="INPUT", help="imagery that looks straight down")
    parser.add_argument("output", metavar="OUTPUT", help="a .tif of classes, or a .gpkg of layers")
    add_input_options(parser)
    add_device_option(parser)


def run(args: argparse.Namespace) -> None:
    """Run the job, and say what ran."""
    from ..api import recognise_file

    recogniser = args.recogniser or "quick"
    notices: list[str] = []
    with progress_bar() as report:
        path = recognise_file(
            args.input,
            args.output,
            recogniser,
            progress=report,
            notify=notices.append,
            **input_options(args),
        )
    for notice in notices:
        print(notice, file=sys.stderr)
    print(f"{path}: by the {recogniser} recogniser")
