"""Distil a diffusion style into a small network that draws in real time."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..stylize.baking import DEFAULT_MINUTES, bake
from ..stylize.engines.contract import EngineRequest
from ..stylize.pipeline.destination import check_output
from ..stylize.progress import Report
from ..stylize.raster.pixels import Pixels
from .options import add_style_options, chosen_style, files_of_options
from .progress_bar import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="imagery to learn from")
    add_style_options(parser, None)
    parser.add_argument(
        "--output",
        required=True,
        type=Path,
        metavar="FILE.json",
        help="the new style; FILE.safetensors and FILE.png go beside it",
    )
    parser.add_argument(
        "--minutes",
        type=float,
        default=DEFAULT_MINUTES,
        metavar="N",
        help="the time for the whole bake (default: %(default)g)",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace those files if they exist"
    )


def run(args: argparse.Namespace) -> None:
    """Bake, and say how well the student did."""
    from ..execution.opener import open_engine
    from ..files import open_source

    request = EngineRequest(chosen_style(args), args.device)
    check_output(args.output, args.overwrite, files_of_options(args))
    with ExitStack() as stack:
        sources = [stack.enter_context(open_source(path)) for path in args.inputs]
        report = stack.enter_context(progress_bar())
        result = bake(
            sources, request, args.output, open_engine, _train, args.minutes, args.overwrite, report
        )
    resumed = f", {result.reused_tiles} kept from before" if result.reused_tiles else ""
    print(
        f"{result.path}: {request.style.name}, baked on {result.device} in {result.seconds:.0f} s "
        f"({result.steps:,} steps on {result.trained_tiles} tiles{resumed})\n"
        f"On {result.held_out_tiles} held-out tile(s): SSIM to the teacher {result.ssim:.3f}, "
        f"edge sharpness {result.sharpness:.0%} of the teacher's\n"
        f"{result.picture}: source, teacher and student"
    )


def _train(
    pictures: Sequence[Pixels], options: dict[str, Any], report: Report
) -> tuple[dict[str, Any], Sequence[Pixels]]:
    """Loads torch within the time budget, and after any bad argument has been refused."""
    from ..execution.local import needs_extra

    with needs_extra("diffusion"):
        from ..stylize.engines.baked.training import train
    return train(pictures, options, report)
