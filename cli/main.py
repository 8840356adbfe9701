"""Parses the command line, and turns faults into a sentence and an exit status."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Sequence

from ..stylize.errors import GeoToonError
from ..stylize.version import VERSION
from . import bake, doctor, evaluate, recognise, styles, stylize, tiles

COMMANDS = (stylize, tiles, recognise, styles, doctor, evaluate, bake)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    # Redirected output on Windows is in a code page that lacks most letters of other scripts.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(
        "geotoon", description="Turns aerial imagery, maps and photos into cartoons."
    )
    parser.add_argument("--version", action="version", version=f"GeoToon {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    args = parser.parse_args(arguments)
    try:
        args.run(args)
    except GeoToonError as error:
        print(f"geotoon: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("geotoon: There is not enough free memory for this input.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("geotoon: Stopped. Run the same command to continue.", file=sys.stderr)
        return 130
    return 0
