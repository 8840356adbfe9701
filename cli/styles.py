"""List the built-in styles, or print one as a file to start your own from."""

from __future__ import annotations

import argparse
import json

from ..stylize.engines.registry import listing_order
from ..stylize.styles import DEFAULT_STYLE, builtin_styles, load_style


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("style", nargs="?", metavar="NAME", help="print this style in full")


def run(args: argparse.Namespace) -> None:
    """Print the list, or the style."""
    if args.style:
        print(json.dumps(load_style(args.style).to_dict(), indent=2))
        return
    styles = {name: load_style(name) for name in builtin_styles()}
    for name, style in sorted(styles.items(), key=lambda item: listing_order(item[1])):
        default = " (default)" if name == DEFAULT_STYLE else ""
        print(f"{name:<15}{style.engine:<13}{style.description}{default}")
