"""Score a cartoon against its source, or a folder of them against a folder."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("source", metavar="SOURCE", help="the original picture, or a folder")
    parser.add_argument("result", metavar="RESULT", help="its cartoon, or a folder of like names")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--clip", metavar="MODEL", help="a hub id or folder to use as CLIP")


def run(args: argparse.Namespace) -> None:
    """Print the scores."""
    from ..scores import evaluate, format_table
    from ..scores.learned import CLIP

    scores = evaluate(args.source, args.result, args.clip or CLIP)
    if args.json:
        print(json.dumps({name: asdict(score) for name, score in scores.items()}, indent=2))
    else:
        print(format_table(scores))
