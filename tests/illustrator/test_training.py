"""The training code, for a few steps on a place made in code."""

import numpy as np
import torch

from geotoon.stylize.analysis.cover import BANDS, Cover
from geotoon.stylize.analysis.recognisers.quick.numpy_layers import NumpyLayers
from geotoon.training import __main__ as command
from geotoon.training import sketches
from geotoon.training.crops import Crops
from geotoon.training.hardware import DEVICE
from geotoon.training.objective import partial_label_loss
from geotoon.training.places import Crop, Place
from geotoon.training.rivers import add_river
from support.keyed import RED_ROOF, Plan


def test_a_label_costs_nothing_among_the_classes_that_it_allows():
    labels = torch.tensor(sketches.blank_labels(1, 1), device=DEVICE)[None]
    labels[..., sketches.ALLOWED] = sketches.BITS["tree"] | sketches.BITS["grass"]

    def loss(cover):
        logits = 20 * torch.eye(BANDS, device=DEVICE)[cover]
        return partial_label_loss(logits[None, :, None, None], labels)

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


def test_the_command_makes_both_sets_of_weights(tmp_path, monkeypatch):
    labels = sketches.blank_labels(120, 130)
    lines = ["tree all", "water box 0 0 40 120", "bare box 100 0 130 30", "roof box 60 50 100 70"]
    sketches.draw_view(sketches.View(["@"], lines), labels, 1, 0.4)
    place = Place("plan", Plan(130, 120).house(80, 60, 41, 21).pixels, labels, 0.4)
    monkeypatch.setattr(command, "training_places", lambda data: [place])
    monkeypatch.setattr(command, "scores", lambda data, recogniser: [])
    monkeypatch.setattr(command, "built_edge_recall", lambda data, style: 0)
    monkeypatch.setattr(command, "HEAD", tmp_path / "head.safetensors")
    monkeypatch.setattr(command, "FILE", tmp_path / "quick.npz")

    def logits():
        return NumpyLayers(command.FILE)(place.pixels[:32, :48, :3])

    command.main([str(tmp_path), "--share", "0.00001"])
    first, head = logits(), command.HEAD.read_bytes()
    assert first.shape == (BANDS, 16, 24)
    assert np.isfinite(first).all()
    assert place.odds.any()
    command.main([str(tmp_path), "--share", "0.0002", "--refine-only"])
    assert command.HEAD.read_bytes() == head
    assert 0 < np.abs(logits() - first).max() < 1


def test_a_synthetic_river_is_labelled_where_it_is_painted():
    rng, overlaps = np.random.default_rng(0), []

    def magenta(*covers):
        pixels = np.full((96, 96, 3), (255, 0, 255), np.float32)
        return Crop(pixels, sketches.blank_labels(96, 96), np.zeros((48, 48, BANDS), np.uint8), 0.6)

    for _ in range(30):
        add_river(crop := magenta(), magenta, rng)
        wet = crop.labels[..., sketches.ALLOWED] == sketches.BITS["water"]
        overlaps += [*(crop.pixels[wet, 0] - crop.pixels[wet, 1] < 150)]
    assert len(overlaps) > 96**2
    assert np.mean(overlaps) > 0.98


def test_every_list_of_labels_can_be_drawn():
    for views in sketches.read_views("japan", "elsewhere", "held_out").values():
        labels = sketches.blank_labels(300, 300)
        for view in views:
            sketches.draw_view(view, labels, 0.03, 1)
        assert (labels[..., sketches.ALLOWED] != sketches.ANY).any()
