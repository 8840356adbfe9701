"""Options that several subcommands share."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from ..stylize.errors import StyleError
from ..stylize.guides.roles import LAYER_ROLES
from ..stylize.styles import DEFAULT_STYLE, Style, load_style
from ..stylize.styles.ink import RECOGNISERS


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
        "--highlight",
        action="append",
        metavar="NAME",
        help="set off the guides' features of this name, and mute the rest; may be repeated",
    )
    add_device_option(parser)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `input_options` reads, apart from `--device`, and `--recogniser`."""
    parser.add_argument(
        "--recogniser",
        choices=RECOGNISERS,
        help="fine is better, and downloads 244 MB of models",
    )
    parser.add_argument(
        "--guide",
        action="append",
        default=[],
        dest="guides",
        metavar="[ROLE=]FILE",
        help=f"layers that say what is where; may be repeated. Roles: {', '.join(LAYER_ROLES)}",
    )
    parser.add_argument(
        "--pixel-size",
        type=float,
        default=0.0,
        metavar="SIZE",
        help="of the result, in map units; or the metres that a plain photo's pixel spans",
    )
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


def add_drawing_options(parser: argparse.ArgumentParser, enlarge_help: str) -> None:
    """Add the options that `drawing_options` reads."""
    add_style_options(parser, DEFAULT_STYLE)
    add_input_options(parser)
    parser.add_argument(
        "--like", metavar="RESULT", help="match the tone and boldness of an earlier result"
    )
    parser.add_argument("--enlarge", type=float, default=1.0, metavar="K", help=enlarge_help)


def drawing_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that `stylize_file` and `tile_file` share."""
    look = {"style": chosen_style(args), "like": args.like, "enlarge": args.enlarge}
    return {**input_options(args), **look, "also_read": files_of_options(args)}


def band_numbers(text: str) -> tuple[int, ...]:
    """Read numbers with commas between them."""
    return tuple(int(number) for number in text.split(","))


def input_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that the API's functions on files share."""
    names = "guides", "pixel_size", "bands", "nodata", "device", "scheduler", "overwrite"
    return {name: getattr(args, name) for name in names}


def add_device_option(parser: argparse.ArgumentParser) -> None:
    """Add `--device`."""
    parser.add_argument(
        "--device", default="auto", help="auto, cpu, cuda, cuda:N, cuda:all (every GPU) or mps"
    )


def chosen_style(args: argparse.Namespace) -> Style:
    """The style that the options describe."""
    style, changes = load_style(args.style), dict(args.set)
    if args.preset and hasattr(style, "preset"):
        changes["preset"] = args.preset
    elif args.preset:
        print(f"{style.name} is not a diffusion style, so --preset has no effect.", file=sys.stderr)
    if recogniser := getattr(args, "recogniser", None):
        if not hasattr(style, "recogniser"):
            raise StyleError(
                f"--recogniser needs an ink or illustrator style, and {style.name} is not one."
            )
        changes["recogniser"] = recogniser
    if args.highlight:
        changes["highlight"] = args.highlight
    if args.palette:
        from ..files import read_picture
        from ..stylize.engines.ink import palette_from
        from ..stylize.engines.registry import abilities

        if not abilities(style).takes_palette:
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
