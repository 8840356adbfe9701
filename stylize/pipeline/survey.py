"""Measures a whole job, or a set of them, from tiles that are spread over it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..analysis.measurements import Measurements, measure, unmeasured
from ..errors import SourceError
from ..progress import Report, quiet
from ..raster.pixels import Pixels
from .source import Mosaic, Source

SAMPLES = 16


def survey(source: Source, mosaic: Mosaic, report: Report = quiet) -> Measurements:
    """Measure one picture."""
    if not source.has_imagery:
        return unmeasured(source.ground.metres, source.aspect)
    return measure_as(source, sample(mosaic, SAMPLES, report))


def measure_as(source: Source, samples: Sequence[Pixels]) -> Measurements:
    """Measure tiles whose pixels have the size of a source's."""
    measured = measure(
        samples, source.ground.metres, source.aspect, max(source.width, source.height)
    )
    return replace(measured, value_range=source.value_range)


def sample(mosaic: Mosaic, count: int, report: Report = quiet) -> list[Pixels]:
    """Up to `count` tiles that are not empty."""
    samples: list[Pixels] = []
    for window in mosaic.tiles.scattered():
        report("Reading", len(samples) / min(count, len(mosaic.tiles)))
        pixels = mosaic.tile(window)
        if pixels[..., 3].any():
            samples.append(pixels)
        if len(samples) == count:
            break
    if not samples:
        raise SourceError("There is nothing to draw: every pixel in the area is nodata.")
    return samples
