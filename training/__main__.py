"""`python -m geotoon.training DATA` remakes both sets of weights, and scores them."""

from __future__ import annotations

import argparse
import logging
import warnings
from pathlib import Path

import torch
from rasterio.errors import NotGeoreferencedWarning
from transformers import Dinov2Model

from ..stylize.analysis.recognisers.fine.dino import HEAD, DinoNetwork
from ..stylize.analysis.recognisers.models import DINO
from ..stylize.analysis.recognisers.quick.numpy_layers import FILE
from . import train_fine, train_quick
from .objective import has_bfloat16
from .places import training_places
from .scoring import built_edge_recall, scores


def main() -> None:
    """Train, unless asked only to score."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the imagery; see docs/recognition.md")
    parser.add_argument("--score-only", action="store_true")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    warnings.simplefilter("ignore", NotGeoreferencedWarning)
    if not options.score_only:
        dtype = torch.bfloat16 if has_bfloat16() else torch.float32
        backbone = Dinov2Model.from_pretrained(DINO.path, revision=DINO.revision, dtype=dtype)
        places = training_places(options.data)
        train_fine.train_head(train_fine.examples(places, backbone, train_fine.CROPS), HEAD)
        train_quick.teach(places, DinoNetwork(backbone))
        train_quick.train_student(places, FILE)
    for recogniser in ("quick", "fine"):
        for name, value in scores(options.data, recogniser):
            print(f"{recogniser:<6}{name:<52}{value:.3f}")
    for style in ("comic", "storybook"):
        print(f"edge recall on built things, {style}: {built_edge_recall(options.data, style):.3f}")


if __name__ == "__main__":
    main()
