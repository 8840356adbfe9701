"""Describe this installation, and check it by drawing one tile."""

from __future__ import annotations

import argparse
import platform
import time
from pathlib import Path

import numpy as np

from ..execution.local import describe_installation
from ..execution.opener import open_engine
from ..stylize.engines.contract import EngineRequest
from ..stylize.engines.registry import abilities
from ..stylize.errors import EngineError
from ..stylize.pipeline.loop import Drawing, draw_in_memory
from ..stylize.pipeline.source import ArraySource
from ..stylize.raster.grid import TILE
from ..stylize.raster.pixels import Pixels
from ..stylize.styles import DEFAULT_STYLE, Style
from ..stylize.version import VERSION
from .options import add_style_options, chosen_style
from .progress_bar import progress_bar

SAMPLE = Path(__file__).parents[1] / "sample" / "yellowstone.tif"
LEAST_LIKENESS = 0.6
LEAST_CHANGE = 1.0
CELL = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_style_options(parser, DEFAULT_STYLE)


def run(args: argparse.Namespace) -> None:
    """Print the findings. A tile that comes out wrong is a fault."""
    import rasterio

    style = chosen_style(args)
    print(f"GeoToon {VERSION} on Python {platform.python_version()}, {platform.platform()}")
    gdal = rasterio.__gdal_version__
    print(f"NumPy {np.__version__}, rasterio {rasterio.__version__}, GDAL {gdal}")
    try:
        found = describe_installation()
    except EngineError as error:
        print(f"Diffusion is not available. {error}")
        found = {}
    on_record = found.pop("self_checks", [])
    for name, value in found.items():
        print(f"Diffusion, {name}: {value}")
    if found and abilities(style).needs_worker:
        check_diffusion(style, args.device)
    else:
        print_self_checks(on_record)
        check_one_tile(style, args.device)
        print("To check a diffusion style, name it with --style; its models will be downloaded.")
    print("All is well.")


def check_diffusion(style: Style, device: str) -> None:
    """Draw a tile after a new self-check, since a driver or a compiler may have changed."""
    from ..stylize.engines.diffusion import forget_verdicts

    forget_verdicts()
    try:
        check_one_tile(style, device)
    finally:
        print_self_checks(describe_installation()["self_checks"])


def print_self_checks(findings: list[str]) -> None:
    """Print how the tuned backend compared with the plain one."""
    for finding in findings:
        print(f"Self-check on {finding}")


def check_one_tile(style: Style, device: str) -> None:
    """Draw a tile of the sample. It must differ from the photo and still show the same scene."""
    from ..files import read_picture

    photo = read_picture(SAMPLE)[:TILE, :TILE]
    with progress_bar() as report:
        drawing = Drawing(ArraySource(photo), EngineRequest(style, device), open_engine, report)
        started = time.perf_counter()
        cartoon = draw_in_memory(drawing)
    seconds = time.perf_counter() - started
    change = np.abs(cartoon[..., :3].astype(int) - photo[..., :3]).mean()
    given, drawn = _coarse_greys(photo), _coarse_greys(cartoon)
    likeness = np.corrcoef(given, drawn)[0, 1] if drawn.std() else 0.0
    print(
        f"One tile of {style.name}, by the {style.engine} engine on {drawing.info.device}: "
        f"{seconds:.2f} s, likeness {likeness:.2f}, mean change {change:.0f} of 255"
    )
    if likeness < LEAST_LIKENESS:
        raise EngineError("The tile does not resemble its source; check the style's models.")
    if change < LEAST_CHANGE:
        raise EngineError("The tile came back unchanged; check the style's strength and LoRAs.")


def _coarse_greys(tile: Pixels) -> np.ndarray:
    """The mean of each cell, which a style changes less than it does the pixels."""
    return tile[..., :3].reshape(TILE // CELL, CELL, TILE // CELL, -1).mean(axis=(1, 3)).ravel()
