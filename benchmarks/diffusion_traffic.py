"""Counts the kernels and the bytes in a diffusion step, on a simulated card and at full size.

Run it as `python -m geotoon.benchmarks.diffusion_traffic`; it needs no GPU. A kernel is taken to
read each input and write each output once. These are counts, and say nothing exact about time.
"""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable

import torch

from geotoon.benchmarks.diffusion import hush
from geotoon.benchmarks.random_models import FULL, write_models
from geotoon.benchmarks.simulated_card import Card, Simulation
from geotoon.stylize.engines.diffusion.backends.layers import channels_last
from geotoon.stylize.engines.diffusion.backends.plain import PlainBackend
from geotoon.stylize.engines.diffusion.backends.runtime import Runtime
from geotoon.stylize.engines.diffusion.devices import choose_runtime
from geotoon.stylize.engines.diffusion.models import loading
from geotoon.stylize.engines.diffusion.models.model_files import NetworkFiles, locate_networks
from geotoon.stylize.engines.diffusion.models.prompts import Text
from geotoon.stylize.engines.diffusion.networks import Networks
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style

CARD = Card("RTX 4090", (8, 9), 24, 23)
Counts = tuple[int, int]
"""Kernels, and bytes."""


def stock_backend(files: NetworkFiles, runtime: Runtime) -> PlainBackend:
    """diffusers' modules in the layout in which its pipeline loads them."""
    unet = loading.load_unet(files.unet)
    others = loading.load_controlnet(files.controlnet, unet), loading.load_vae(files.vae, unet)
    for network in (unet, *others):
        weights = {k: w.to(runtime.device, runtime.dtype) for k, w in network.state_dict().items()}
        network.load_state_dict(weights, assign=True)
    return PlainBackend(unet, *others, zoom=8)


def count(
    card: Simulation, backend: Any, runtime: Runtime, batch: int, window: int
) -> list[Counts]:
    """A step of inversion, a step of sampling, and a 1024² image through the VAE and back."""

    def blank(*shape: int) -> torch.Tensor:
        x = torch.empty(shape, device=runtime.device, dtype=runtime.dtype)
        return x if isinstance(backend, PlainBackend) else channels_last(x, runtime.dtype)

    def counted(work: Callable[[], object]) -> Counts:
        launches, moved = card.launches, card.bytes
        work()
        return card.launches - launches, card.bytes - moved

    text = Text(torch.zeros(77, FULL.text_width))
    denoise = backend.denoiser(runtime, torch.tensor([500]), text, 0.85)
    x = blank(batch, 4, window, window)
    hints = backend.hint(blank(batch, 3, 8 * window, 8 * window))
    vae = backend.vae(runtime, lambda: None)
    image, latent = blank(1, 3, 1024, 1024), blank(1, 4, 128, 128)
    return [
        counted(lambda: denoise(x, 0, None)),
        counted(lambda: denoise(x, 0, hints)),
        counted(lambda: (vae.encode(image), vae.decode(latent))),
    ]


def main() -> None:
    """Print a row for each way of drawing a 1024² tile."""
    hush()
    print("| Kernels; GB moved | Inversion step | Sampling step | VAE | Tile | Stock over it |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Simulation(CARD).installed() as card:
        style: Any = load_style(write_models(Path(folder), FULL, hollow=True))
        files, tiles = locate_networks(style, quiet), []

        def row(name: str, counts: list[Counts], steps: tuple[int, int] = (20, 20)) -> None:
            tiles.append([sum(n * c[i] for n, c in zip((*steps, 1), counts)) for i in (0, 1)])
            cells = [f"{kernels:,}; {size / 1e9:,.1f}" for kernels, size in (*counts, tiles[-1])]
            ratios = "; ".join(f"{stock / own:.2f}×" for stock, own in zip(tiles[0], tiles[-1]))
            print(f"| {name} | {' | '.join(cells)} | {ratios} |", flush=True)

        with card.thread(), torch.no_grad():
            runtime = replace(choose_runtime("cuda"), graphs=False)
            row("Stock diffusers", count(card, stock_backend(files, runtime), runtime, 4, 96))
            tuned = Networks(files, runtime, quiet).tuned
            row("`paper`, no Triton", count(card, tuned, replace(runtime, kernels=False), 4, 96))
            row("`paper`", count(card, tuned, runtime, 4, 96))
            row("`fast`", fast := count(card, tuned, runtime, 1, 128), (10, 10))
            row("`fast`, few-step LoRA", fast, (10, 4))


if __name__ == "__main__":
    main()
