"""Calls QGIS's GDAL: its errors, its options and its progress."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Callable

from osgeo import gdal

from ..stylize.errors import Cancelled
from ..stylize.progress import Report


@contextmanager
def gdal_errors() -> Iterator[list[str]]:
    """Collect GDAL's errors on this thread, whether or not another plugin made them exceptions."""
    errors: list[str] = []

    def note(level: int, number: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            errors.append(message)

    gdal.PushErrorHandler(note)
    try:
        yield errors
    except RuntimeError as error:
        errors.append(str(error))
    except AttributeError:
        # Without exceptions, a call that fails returns None, and the next line uses that.
        if not errors:
            raise
    finally:
        gdal.PopErrorHandler()


@contextmanager
def gdal_faults(**options: str) -> Iterator[None]:
    """Run GDAL with some configuration options, and raise its first error as an `OSError`."""
    for name, value in options.items():
        gdal.SetThreadLocalConfigOption(name, value)
    try:
        with gdal_errors() as errors:
            yield
    finally:
        for name in options:
            gdal.SetThreadLocalConfigOption(name, None)
    if errors:
        raise OSError(errors[0])


def as_options(options: Mapping[str, object]) -> list[str]:
    """Options as older GDAL takes them."""
    return [f"{name}={value}" for name, value in options.items()]


def file_tags(path: str) -> dict[str, str]:
    """The metadata of a raster, or nothing if GDAL cannot open it."""
    with gdal_errors():
        if (dataset := gdal.Open(path)) is not None:
            return dataset.GetMetadata()
    return {}


@contextmanager
def reporting(report: Report) -> Iterator[Callable[..., int]]:
    """A progress callback for GDAL, which cannot pass an exception through."""

    def tell(fraction: float, *_: object) -> int:
        with suppress(Cancelled):
            report("Saving", fraction)
            return 1
        return 0

    try:
        yield tell
    finally:
        report("Saving", 1.0)
