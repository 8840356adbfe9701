"""The training code, for a few steps on a place made in code."""

import numpy as np
import torch

from geotoon.stylize.analysis.cover import BANDS, Cover
from geotoon.training import sketches
from geotoon.training.crops import Crops
from geotoon.training.objective import partial_label_loss
from geotoon.training.places import Place
from support.keyed import RED_ROOF, Plan


def test_a_label_costs_nothing_among_the_classes_that_it_allows():
    labels = torch.from_numpy(sketches.blank_labels(1, 1))[None]
    labels[..., sketches.ALLOWED] = sketches.BITS["tree"] | sketches.BITS["grass"]

    def loss(cover):
        return partial_label_loss(20 * torch.eye(BANDS)[cover][None, :, None, None], labels)

    assert max(loss(Cover.TREE), loss(Cover.GRASS)) < 1e-3 < 5 < loss(Cover.WATER)


def test_labels_turn_and_scale_with_their_pixels():
    pixels, labels = Plan().house(150, 120, 81, 41).pixels, sketches.blank_labels(260, 300)
    view = sketches.View(["@"], ["grass all", "building box 110 100 190 140"])
    sketches.draw_view(view, labels, 1, 0.4)
    supply = Crops([Place("plan", pixels, labels, 0.4)], 96, (0.3, 0.9), 0)
    crops = [supply._cut(0, metres) for metres in np.linspace(0.3, 0.9, 12)]
    red = np.stack([np.abs(crop.pixels[..., 0].astype(int) - RED_ROOF[0]) < 30 for crop in crops])
    built = np.stack([crop.labels[..., 0] == sketches.BITS["building"] for crop in crops])
    assert (red & built).sum() / (red | built).sum() > 0.93


def test_every_list_of_labels_can_be_drawn():
    for views in sketches.read_views("japan", "elsewhere", "held_out").values():
        labels = sketches.blank_labels(300, 300)
        for view in views:
            sketches.draw_view(view, labels, 0.03, 1)
        assert (labels[..., sketches.ALLOWED] != sketches.ANY).any()
