"""Scores every ink style and `cv2.stylization` on the same scenes, as a Markdown table.

Run it as `python -m geotoon.benchmarks.scores FOLDER...`. Each scene is scored at its own
resolution, on at most 2048 × 2048 pixels from its middle.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import cv2
from PIL import Image

from ..api import stylize_file
from ..files import read_picture
from ..scores import Score, evaluate
from ..scores.pairs import pictures_in
from ..stylize.styles import builtin_styles, load_style
from .ink import BASELINE, stylization

SIDE = 2048


def crop_scenes(folders: list[Path], target: Path) -> list[Path]:
    """Save the middle of each scene as a PNG."""
    target.mkdir()
    for folder in folders:
        for name, path in pictures_in(folder).items():
            pixels = read_picture(path)
            top, left = (max(side - SIDE, 0) // 2 for side in pixels.shape[:2])
            middle = pixels[top : top + SIDE, left : left + SIDE]
            Image.fromarray(middle).save(target / f"{name}.png", compress_level=1)
    return sorted(target.iterdir())


def draw(method: str, scene: Path, target: Path) -> None:
    """Draw one scene in an ink style or with the baseline."""
    target.mkdir(exist_ok=True)
    if method == BASELINE:
        cartoon = stylization(read_picture(scene))
        Image.fromarray(cartoon).save(target / scene.name, compress_level=1)
    else:
        stylize_file(scene, target / f"{scene.stem}.tif", style=method)


def print_table(results: dict[str, dict[str, Score]]) -> None:
    """One row for each method, then the reason for each measure that is missing."""
    first = next(iter(results.values()))
    names = [name for name, score in first.items() if score.value is not None]
    rows = {f"`{m}`": [scores[name].value for name in names] for m, scores in results.items()}
    rows["the sources"] = [first[name].source for name in names]
    print("| | " + " | ".join(first[name].label for name in names) + " |")
    print("|---" * (len(names) + 1) + "|")
    for label, values in rows.items():
        cells = ("" if value is None else f"{value:.{2 if value < 10 else 0}f}" for value in values)
        print(f"| {label} | " + " | ".join(cells) + " |")
    for score in first.values():
        if score.value is None:
            print(f"\n{score.label} is unavailable: {score.unavailable}.")


def main() -> None:
    """Draw and score the scenes of the folders on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    folders = parser.parse_args().folders
    styles = [name for name in builtin_styles() if load_style(name).engine == "ink"]
    with tempfile.TemporaryDirectory() as scratch:
        sources, results = Path(scratch, "sources"), {}
        scenes = crop_scenes(folders, sources)
        for method in (*styles, BASELINE):
            for scene in scenes:
                draw(method, scene, Path(scratch, method))
            results[method] = evaluate(sources, Path(scratch, method))
    print(f"{len(scenes)} scenes, OpenCV {cv2.__version__}\n")
    print_table(results)


if __name__ == "__main__":
    main()
