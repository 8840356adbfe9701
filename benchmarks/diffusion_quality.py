"""Measures what half precision and the fast preset change, on trained weights.

Run it as `python -m geotoon.benchmarks.diffusion_quality STYLE PICTURE...`. It draws the first
1024² pixels of each picture, and compares every variant with the paper preset in float32.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from skimage.registration import phase_cross_correlation

from geotoon.files import open_source
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.diffusion import DiffusionEngine
from geotoon.stylize.engines.diffusion.backends.runtime import Runtime
from geotoon.stylize.engines.diffusion.devices import choose_runtime
from geotoon.stylize.raster.grid import TILE, Window
from geotoon.stylize.raster.pixels import Pixels
from geotoon.stylize.styles import DiffusionStyle, load_style


def first_tile(path: str) -> Pixels:
    """The top left corner of a picture."""
    with open_source(path) as source:
        return source.read(Window(0, 0, min(source.width, TILE), min(source.height, TILE)))


def draw(style: DiffusionStyle, runtime: Runtime, pictures: list[Pixels]) -> list[Pixels]:
    """Draw each picture as a job of its own."""
    engine = DiffusionEngine(EngineRequest(style), runtime=runtime)
    return [engine.paint(Tile(pixels)) for pixels in pictures]


def scores(drawn: Pixels, reference: Pixels, source: Pixels) -> tuple[float, float, float]:
    """PSNR to the reference, then SSIM and shift to the source."""
    photo = source[..., :3]
    shift, _, _ = phase_cross_correlation(photo.mean(2), drawn.mean(2), upsample_factor=100)
    with np.errstate(divide="ignore"):
        decibels = peak_signal_noise_ratio(reference, drawn)
    return decibels, structural_similarity(photo, drawn, channel_axis=2), np.hypot(*shift)


def main() -> None:
    """Print a row for each variant."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style")
    parser.add_argument("pictures", nargs="+")
    options = parser.parse_args()
    style: Any = load_style(options.style).but(preset="paper", steps=20)
    pictures, tuned = [first_tile(path) for path in options.pictures], choose_runtime("auto")
    plain = replace(tuned, storage=torch.float32, dtype=torch.float32, graphs=False)
    variants = {
        "paper, float32": (style, plain),
        f"paper, {tuned}": (style, tuned),
        "fast, 10 + 10 steps": (style.but(preset="fast", few_step_lora=None), tuned),
        "fast, 5 + 5 steps": (style.but(preset="fast", few_step_lora=None, steps=10), tuned),
    }
    if style.few_step_lora:
        variants["fast, with its few-step LoRA"] = style.but(preset="fast"), tuned
    print("| | Least PSNR | Mean PSNR | Mean SSIM to source | Largest shift |")
    print("|---|---|---|---|---|")
    references: list[Pixels] = []
    for name, variant in variants.items():
        drawn = draw(*variant, pictures)
        references = references or drawn
        psnr, ssim, shift = np.array(list(map(scores, drawn, references, pictures))).T
        cells = f"{psnr.min():.1f} | {psnr.mean():.1f} | {ssim.mean():.3f} | {shift.max():.2f}"
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
