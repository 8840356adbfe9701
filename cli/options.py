"""Options that several subcommands share."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from ..stylize.errors import StyleError
from ..stylize.styles import InkStyle, Style, load_style


def add_style_options(parser: argparse.ArgumentParser, default: str | None) -> None:
    """Add the options that `chosen_style` reads, and `--device`."""
    parser.add_argument(
        "--style",
        default=default,
        required=default is None,
        metavar="NAME|FILE.json",
        help="`geotoon styles` lists the names",
    )
    parser.add_argument("--preset", choices=("paper", "fast"), help="for diffusion styles")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="KEY=VALUE",
        help="change a key of the style, as in outline=0.8 or treatment=map; may be repeated",
    )
    parser.add_argument("--palette", metavar="PICTURE", help="take an ink style's colours from it")
    parser.add_argument(
        "--device", default="auto", help="auto, cpu, cuda, cuda:N, cuda:all (every GPU) or mps"
    )


def chosen_style(args: argparse.Namespace) -> Style:
    """The style that the options describe."""
    style, changes = load_style(args.style), dict(args.set)
    if args.preset and style.engine == "diffusion":
        changes["preset"] = args.preset
    if args.palette:
        from ..files import read_picture
        from ..stylize.engines.ink import palette_from

        if not isinstance(style, InkStyle):
            raise StyleError(f"--palette needs an ink style, and {style.name} is not one.")
        changes["palette"] = palette_from(read_picture(args.palette))
    return style.but(**changes)


def files_of_options(args: argparse.Namespace) -> list[Path]:
    """The files that `chosen_style` reads, which no output may replace."""
    from ..files import open_source

    if not args.palette:
        return [Path(args.style)]
    with open_source(args.palette) as palette:
        return [Path(args.style), *palette.files]


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not of the form KEY=VALUE")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value
