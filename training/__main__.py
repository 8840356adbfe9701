"""`python -m geotoon.training DATA` remakes both sets of weights, and scores them."""

from __future__ import annotations

import argparse
import logging
import math
import warnings
from collections.abc import Sequence
from pathlib import Path

from rasterio.errors import NotGeoreferencedWarning
from transformers import Dinov2Model

from ..stylize.analysis.recognisers.fine.dino import HEAD, DinoNetwork
from ..stylize.analysis.recognisers.models import DINO
from ..stylize.analysis.recognisers.quick.numpy_layers import FILE
from ..stylize.engines.recognition.pretrained import load_pretrained
from ..stylize.progress import quiet
from . import train_fine, train_quick
from .hardware import DEVICE, precision
from .places import Place, training_places
from .scoring import built_edge_recall, scores


def main(arguments: Sequence[str] | None = None) -> None:
    """Train, unless asked only to score."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the imagery; see docs/recognition.md")
    parser.add_argument("--share", type=float, default=1.0, help="of the usual steps, for a trial")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--refine-only", action="store_true", help="run quick's last stage again")
    only.add_argument("--score-only", action="store_true")
    options = parser.parse_args(arguments)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    warnings.simplefilter("ignore", NotGeoreferencedWarning)
    if not options.score_only:
        train(training_places(options.data), options.share, afresh=not options.refine_only)
    for recogniser in ("quick", "fine"):
        for name, value in scores(options.data, recogniser):
            print(f"{recogniser:<6}{name:<66}{value:.3f}")
    for style in ("comic", "storybook"):
        print(f"edge recall on built things, {style}: {built_edge_recall(options.data, style):.3f}")


def train(places: list[Place], share: float, afresh: bool) -> None:
    """Write over the bundled weights."""
    backbone = load_pretrained(Dinov2Model, DINO, DEVICE, precision(), quiet)
    if afresh:
        crops, steps = (math.ceil(share * usual) for usual in (train_fine.CROPS, train_fine.STEPS))
        train_fine.train_head(train_fine.examples(places, backbone, crops), HEAD, steps)
    train_quick.teach(places, DinoNetwork(backbone, HEAD))
    if afresh:
        train_quick.train_student(places, FILE, share)
    train_quick.refine_student(places, FILE, share)


if __name__ == "__main__":
    main()
