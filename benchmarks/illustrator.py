"""Times `storybook` from file to file, and `fine` beside the same models through transformers.

python -m geotoon.benchmarks.illustrator [--no-fine] [RASTER...]
"""

from __future__ import annotations

import argparse
import tempfile
import time
from pathlib import Path
from typing import Callable

import numpy as np
import rasterio

from ..api import recognise_file, stylize_file
from ..stylize.pipeline import understanding

SAMPLE = Path(__file__).resolve().parents[1] / "sample" / "amsterdam.tif"


def seconds(work: Callable[[], object], repeats: int, remember: bool = False) -> float:
    """The best of some runs. Unless it is to be remembered, each recognises the scene afresh."""
    times = []
    for _ in range(repeats):
        if not remember:
            understanding.ODDS.clear()
            understanding.SCENES.clear()
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def mirrored_sample(folder: Path, metres: float, side: int = 2048) -> Path:
    """The bundled canal at some pixel size, mirrored to fill a square."""
    with rasterio.open(SAMPLE) as sample:
        shape = tuple(round(size * sample.res[0] / metres) for size in sample.shape)
        rgb = sample.read(out_shape=shape, resampling=rasterio.enums.Resampling.average)
        transform = sample.transform * rasterio.Affine.scale(metres / sample.res[0])
        place = {"crs": sample.crs, "transform": transform, "width": side, "height": side}
    rgb = np.pad(rgb, ((0, 0), (0, side), (0, side)), "symmetric")[:, :side, :side]
    path = folder / f"canal at {metres} m.tif"
    with rasterio.open(path, "w", "GTiff", count=3, dtype="uint8", tiled=True, **place) as file:
        file.write(rgb)
    return path


def stock_fine(source: Path, output: Path) -> float:
    """`fine` with the same windows and boxes, but each model called as transformers' docs do."""
    import torch

    from ..stylize.analysis.recognisers.fine import sam

    def decode(tracer, features, boxes, view):
        prompts = torch.from_numpy(boxes).float()[None].to(tracer._model.device)
        found = tracer._model(
            image_embeddings=features[:3], input_boxes=prompts, multimask_output=False
        )
        masks = torch.nn.functional.interpolate(
            found.pred_masks[0].float(), scale_factor=2.0, mode="bilinear"
        )
        return np.zeros((len(boxes), 2), int), masks[:, 0].cpu().numpy()

    ours, sam.Tracer._decode = sam.Tracer._decode, decode
    try:
        return seconds(lambda: recognise_file(source, output, "fine", overwrite=True), 1)
    finally:
        sam.Tracer._decode = ours


def report(source: Path, output: Path, fine: bool) -> None:
    """Print one row."""
    with rasterio.open(source) as dataset:
        megapixels = dataset.width * dataset.height / 1e6

    def draw(style: str) -> Callable[[], object]:
        return lambda: stylize_file(source, output, style, overwrite=True)

    times = [
        seconds(draw("comic"), 2),
        seconds(draw("storybook"), 2),
        seconds(draw("storybook"), 1, True),
    ]
    if fine:
        recognise_file(SAMPLE, output, "fine", overwrite=True)
        times += [seconds(lambda: recognise_file(source, output, "fine", overwrite=True), 1)]
        times += [stock_fine(source, output)]
    print(
        f"| {source.stem} | {megapixels:.1f} |",
        *(f"{t / megapixels:.2f} |" for t in times),
        flush=True,
    )


def main() -> None:
    """Print a table of seconds a megapixel."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rasters", nargs="*", type=Path)
    parser.add_argument("--no-fine", action="store_true")
    options = parser.parse_args()
    print("| Seconds a megapixel | MP | comic | storybook | scene reused | fine | fine, stock |")
    with tempfile.TemporaryDirectory() as folder:
        made = (mirrored_sample(Path(folder), metres) for metres in (0.2, 0.5))
        for source in options.rasters or made:
            report(source, Path(folder, "out.tif"), not options.no_fine)


if __name__ == "__main__":
    main()
